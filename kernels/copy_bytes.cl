/* How a kernel of a sequence reads or writes a buffer. `run` holds the two offsets and the count. */
kernel void test(global const uchar *from, global uchar *to, uint4 run)
{
    size_t index = get_global_id(0);
    if (index < run.z)
        to[run.y + index] = from[run.x + index];
}
