/* Faults in the get_image_* built-ins, and their wrappers. */

FAULT__FUNCTION int fault__width(fault__access a) {
  if (FAULT__kernel_width_16_bits)
    return a.size.x & 0xFFFF;
  return a.size.x + (FAULT__kernel_width_even && a.is_array && a.size.x % 2);
}

FAULT__FUNCTION int fault__height(fault__access a) {
  return FAULT__kernel_height_is_layers && a.is_array ? a.size.w : a.size.y;
}

FAULT__FUNCTION int fault__depth(fault__access a) {
  return FAULT__kernel_depth_one_as_zero && a.size.z == 1 ? 0 : a.size.z;
}

FAULT__FUNCTION int fault__array_size(fault__access a) {
  return FAULT__kernel_array_size_11_bits ? a.size.w & 0x7FF : a.size.w;
}

/* A module has one instruction for every side, which comes back as get_image_dim. */
FAULT__FUNCTION int3 fault__sides(fault__access a) {
  return FAULT__IN_SPIRV ? (int3)(fault__width(a), fault__height(a), fault__depth(a)) : a.size.xyz;
}

FAULT__FUNCTION int4 fault__dim_3d(fault__access a) {
  return (int4)(fault__sides(a), FAULT__kernel_dim_ends_in_one);
}

FAULT__FUNCTION int2 fault__dim_2d(fault__access a) { return fault__sides(a).xy; }

FAULT__FUNCTION int fault__channel_order(fault__access a) {
  if (FAULT__spirv_order_not_rebased && FAULT__IN_SPIRV)
    return a.order + CLK_R;
  return FAULT__kernel_order_bgra_as_rgba && a.order == CLK_BGRA ? CLK_RGBA : a.order;
}

FAULT__FUNCTION int fault__channel_data_type(fault__access a) {
  return FAULT__kernel_type_half_as_float && a.type == CLK_HALF_FLOAT ? CLK_FLOAT : a.type;
}

#define FAULT__QUERY(wrapper, result_t, answer, image_t) \
  FAULT__WRAPPER result_t wrapper(image_t image) { return answer(fault__describe(image)); }
