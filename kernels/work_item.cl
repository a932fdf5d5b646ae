/* This work-item's place in the launch, x fastest, or -1 if it only rounds up a work-group. */
int sample_index(int4 grid)
{
    int x = get_global_id(0) - get_global_offset(0);
    int y = get_global_id(1) - get_global_offset(1);
    int z = get_global_id(2) - get_global_offset(2);
    return x < grid.x && y < grid.y && z < grid.z ? (z * grid.y + y) * grid.x + x : -1;
}
