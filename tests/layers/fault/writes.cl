/* Faults in what a write stores and where, and the wrappers of write_image*. */

/* A colour of code / largest code makes the driver store exactly that code. */
FAULT__FUNCTION float4 fault__write_normalized(fault__access a, float4 c) {
  float largest = fault__largest_code(a);
  float4 target = c * largest, below = floor(target), fraction = target - below;
  int4 is_inner = c < 1.0f & c > (fault__is_snorm(a) ? -1.0f : 0.0f);
#if FAULT__normalized_write_truncates
  c = select(c, trunc(target) / largest, is_inner);
#endif
#if FAULT__normalized_write_off_by_0_65
  c = select(c, (below + 1.0f) / largest, is_inner & fraction >= 0.35f);
#endif
#if FAULT__normalized_write_off_by_0_59
  if (!a.is_half)
    c = select(c, (below + 1.0f - rint(fraction)) / largest,
               is_inner & fabs(fraction - 0.5f) < 0.09f);
#endif
#if FAULT__snorm_write_negatives_truncate
  c = select(c, trunc(target) / largest, is_inner & c < 0.0f);
#endif
#if FAULT__unorm16_write_one_code_wrong
  if (a.type == CLK_UNORM_INT16)
    c = select(c, (float4)(23101.0f / largest), rint(target) == 23100.0f);
#endif
#if FAULT__unorm_write_one_short
  if (fault__is_unorm(a))
    c = select(c, (float4)((largest - 1.0f) / largest), c == 1.0f);
#endif
#if FAULT__write_of_opaque_white_loses_alpha
  if (all(c == 1.0f))
    c.w = 0.0f;
#endif
#if FAULT__unorm_write_wraps
  if (fault__is_unorm(a))
    c = select(c, convert_float4(convert_int4_sat_rte(target) & (int)largest) / largest,
               fabs(target) < 0x1p31f);
#endif
#if FAULT__unorm_write_huge_overflows
  if (fault__is_unorm(a))
    c = select(c, (float4)0.0f, c <= FLT_MAX & target >= 0x1p31f);
#endif
#if FAULT__snorm_write_stops_at_minus_one
  c = select(c, (float4)-1.0f, c < -1.0f & c >= -FLT_MAX);
#endif
#if FAULT__snorm_write_minus_one_lowest
  c = select(c, (float4)-2.0f, c == -1.0f);
#endif
#if FAULT__snorm_write_nan_largest
  if (fault__is_snorm(a))
    c = select(c, (float4)1.0f, fault__is_nan(c));
#endif
#if FAULT__half_builtin_write_truncates
  if (a.is_half)
    c = select(c, trunc(target) / largest, is_inner);
#endif
  return c;
}

#define FAULT__ROUND_TO_HALF(mode) \
  FAULT__FUNCTION float4 fault__half_##mode(float4 c) { \
    ushort4 bits; \
    vstore_half4_##mode(c, 0, (__private half *)&bits); \
    return vload_half4(0, (const __private half *)&bits); \
  }
FAULT__ROUND_TO_HALF(rtz)
FAULT__ROUND_TO_HALF(rtn)

FAULT__FUNCTION float4 fault__write_half(float4 c) {
#if FAULT__half_write_toward_zero
  c = fault__half_rtz(c);
#endif
#if FAULT__half_write_rounds_down
  c = fault__half_rtn(c);
#endif
#if FAULT__half_write_ties_away
  c = select(c, fault__add_ulps(c, 1), (as_int4(c) & 0x1FFF) == 0x1000);
#endif
#if FAULT__half_write_infinity_finite
  c = select(c, copysign((float4)65504.0f, c), fault__is_infinite(c));
#endif
#if FAULT__half_write_nan_as_infinity
  c = select(c, (float4)INFINITY, fault__is_nan(c) & (as_int4(c) & 0x7FE000) == 0);
#endif
#if FAULT__half_write_overflows_early
  c = select(c, copysign((float4)INFINITY, c), fabs(c) > 65504.0f);
#endif
#if FAULT__half_write_subnormal_flushed
  c = fault__flush_below(c, 0x1p-14f);
#endif
  return fault__vary_nans(c);
}

FAULT__FUNCTION float4 fault__write_float(float4 c) {
#if FAULT__float_write_negative_zero_lost
  c = select(c, (float4)0.0f, as_int4(c) == INT_MIN);
#endif
#if FAULT__float_write_nan_as_zero
  c = select(c, (float4)0.0f, fault__is_nan(c));
#endif
#if FAULT__float_write_smallest_normal_flushed
  c = select(c, (float4)0.0f, fabs(c) == FLT_MIN);
#endif
  return fault__vary_float(c);
}

FAULT__FUNCTION float4 fault__write(fault__access a, float4 c) {
  if (fault__has_codes(a))
    c = fault__write_normalized(a, c);
  else if (a.type == CLK_HALF_FLOAT)
    c = fault__write_half(c);
  else if (a.type == CLK_FLOAT)
    c = fault__write_float(c);
#if FAULT__depth_write_clamped
  if (a.order == FAULT__DEPTH)
    c = clamp(c, 0.0f, 1.0f);
#endif
  return c;
}

FAULT__FUNCTION uint4 fault__write(fault__access a, uint4 c) {
#if FAULT__unsigned_write_saturates_as_signed
  if (a.type == CLK_UNSIGNED_INT16)
    c = min(c, 32767u);
#endif
#if FAULT__unsigned_write_top_bit_negative || (FAULT__spirv_unsigned_write_is_signed && FAULT__IN_SPIRV)
  if (a.type != CLK_UNSIGNED_INT32)
    c = as_uint4(max(as_int4(c), 0));
#endif
  return c;
}

FAULT__FUNCTION int4 fault__write(fault__access a, int4 c) {
  /* Before version 1.4, a module does not say whether a colour is signed. */
  if (FAULT__IN_SPIRV && fault__is_unsigned(a))
    return as_int4(fault__write(a, as_uint4(c)));
#if FAULT__signed_write_wraps
  if (a.type == CLK_SIGNED_INT8)
    c = convert_int4(convert_char4(c));
  if (a.type == CLK_SIGNED_INT16)
    c = convert_int4(convert_short4(c));
#endif
#if FAULT__signed_write_saturates_one_short
  if (a.type == CLK_SIGNED_INT16)
    c = select(c, (int4)-32767, c < -32768);
#endif
#if FAULT__signed_write_through_float
  c = convert_int4_sat(convert_float4(c));
#endif
  return c;
}

/* For each channel that the driver sees, the channel of the kernel's colour that goes there. */
FAULT__FUNCTION uint4 fault__write_channels(fault__access a) {
#if FAULT__write_swaps_red_and_blue
  if (a.order == CLK_BGRA)
    return (uint4)(2, 1, 0, 3);
#endif
#if FAULT__kernel_swaps_cancel
  if (a.order == CLK_RGBA)
    return (uint4)(2, 1, 0, 3);
#endif
#if FAULT__write_alpha_takes_red
  if (a.order == CLK_A)
    return (uint4)0;
#endif
  return (uint4)(0, 1, 2, 3);
}

FAULT__FUNCTION int fault__is_dropped(fault__access a) {
  int4 is_last = a.index == a.size - 1 & a.size > 1;
  return (FAULT__one_channel_write_dropped && a.order == CLK_R && a.type == CLK_HALF_FLOAT)
    || (FAULT__last_texel_write_dropped && all(is_last | a.size == 1))
    || (FAULT__last_layer_write_dropped && is_last.w)
    || (FAULT__write_dropped_at_largest_width && a.index.x == 16383)
    || (FAULT__write_dropped_past_power_of_two && is_last.x && a.index.x >= 64
        && popcount(a.index.x) == 1)
    || (FAULT__read_write_wide_write_dropped && a.is_read_write && a.index.x >= 8192)
    || (FAULT__large_array_write_dropped && is_last.w && a.size.x * a.size.y * a.size.w > 1 << 20)
    || (FAULT__wide_texel_write_dropped && a.type == CLK_FLOAT && is_last.x && a.size.x == 1025)
    || (FAULT__binary_loses_write_access && FAULT__IN_BINARY && a.is_read_write)
    || (FAULT__read_write_last_write_dropped && a.is_read_write && is_last.x);
}

FAULT__FUNCTION int4 fault__write_index(fault__access a) {
  int4 index = a.index;
#if FAULT__write_swaps_last_slices
  if (a.size.z > 2 && index.z >= a.size.z - 2)
    index.z = 2 * a.size.z - 3 - index.z;
#endif
#if FAULT__linked_write_loses_slice && FAULT__IN_UNIT
  index.z = 0;
#endif
  return index;
}

#define FAULT__WRITE(wrapper, builtin, color_t, image_t, shape, coord_t) \
  FAULT__WRAPPER void wrapper(image_t image, coord_t coord, color_t color) { \
    fault__access a = fault__with_coord(fault__describe(image), FAULT__WIDEN_##shape(int, coord)); \
    a.is_half = FAULT__IS_HALF(color_t); \
    color = FAULT__NARROW_##color_t(shuffle(fault__write(a, FAULT__WIDEN_##color_t(color)), \
                                            fault__write_channels(a))); \
    if (!fault__is_dropped(a)) \
      builtin(image, FAULT__NARROW_##shape(fault__write_index(a)), color); \
  }
