#ifndef WRAP_CODE_CL
#define WRAP_CODE_CL
/* Keeps the low `bits` of each code, and extends their sign or not. */
int4 wrap_code(int4 code, int bits, int is_signed)
{
    uint4 high = as_uint4(code) << (32 - bits);
    return is_signed ? as_int4(high) >> (32 - bits) : as_int4(high >> (32 - bits));
}
#endif
