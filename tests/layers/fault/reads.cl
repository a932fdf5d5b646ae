/* Faults in the colour that a read returns, and the wrappers of read_image*. */

/* Faults that are the same for every class of colour. */
#define FAULT__READ_CHANNELS(color_t) \
  FAULT__FUNCTION color_t fault__read_channels(fault__access a, color_t c) { \
    if (FAULT__missing_alpha_zero && (a.order == CLK_R || a.order == CLK_RG)) \
      c.w = 0; \
    if (FAULT__missing_blue_copies_green && a.order == CLK_RG) \
      c.z = c.y; \
    if (FAULT__border_alpha_inverted && fault__is_border(a)) \
      c.w = !fault__lacks_alpha(a); \
    if (FAULT__read_swaps_red_and_blue && a.order == CLK_BGRA) \
      c = c.zyxw; \
    if (FAULT__kernel_swaps_cancel && a.order == CLK_RGBA) \
      c = c.zyxw; \
    return c; \
  }
FAULT__READ_CHANNELS(float4)
FAULT__READ_CHANNELS(int4)
FAULT__READ_CHANNELS(uint4)

FAULT__FUNCTION float4 fault__read_normalized(fault__access a, float4 c) {
  float4 code = rint(c * fault__largest_code(a));
  int4 is_inner = c != 0.0f & fabs(c) != 1.0f;
#if FAULT__normalized_read_one_ulp_off
  if (!a.is_half)
    c = select(c, fault__add_ulps(fault__value_of(a, code), 1), is_inner);
#endif
#if FAULT__normalized_read_two_ulp_off
  if (!a.is_half)
    c = select(c, fault__add_ulps(fault__value_of(a, code), 2), is_inner);
#endif
#if FAULT__unorm_read_one_not_exact
  if (fault__is_unorm(a))
    c.x = c.x == 1.0f ? 0x1.fffffep-1f : c.x;
#endif
#if FAULT__snorm_read_zero_not_exact
  if (fault__is_snorm(a) && !fault__is_border(a))
    c.x = c.x == 0.0f ? FLT_MIN : c.x;
#endif
#if FAULT__snorm_read_minus_one_not_exact
  c = select(c, (float4)-0x1.000002p0f, c == -1.0f);
#endif
#if FAULT__unorm16_read_one_code_wrong
  if (a.type == CLK_UNORM_INT16)
    c = select(c, fault__value_of(a, code - 1.0f), code == 42435.0f);
#endif
#if FAULT__unorm16_read_divides_by_65536
  if (a.type == CLK_UNORM_INT16)
    c = select(c, code / 65536.0f, is_inner);
#endif
#if FAULT__half_builtin_read_three_ulp_off
  if (a.is_half)
    c = select(c, fault__add_ulps(c, 3 << 13), is_inner);
#endif
  return c;
}

FAULT__FUNCTION float4 fault__read_srgb(float4 c) {
#if FAULT__srgb_not_decoded
  c = fault__srgb_stored(c);
#endif
#if FAULT__srgb_read_gamma_2_2
  c.xyz = powr(fault__srgb_stored(c).xyz, (float3)2.2f);
#endif
#if FAULT__srgb_read_no_linear_segment
  float4 curve = powr((fault__srgb_stored(c) + 0.055f) / 1.055f, (float4)2.4f);
  c.xyz = select(c, curve, c > 0.0f & c < 0.003f).xyz;
#endif
#if FAULT__srgb_alpha_decoded
  c.w = fault__srgb_decode(c.wwww).x;
#endif
#if FAULT__srgb_alpha_slightly_off
  c.w = c.w > 0.0f && c.w < 1.0f ? c.w + 0x1p-12f : c.w;
#endif
  return c;
}

FAULT__FUNCTION float4 fault__read_half(float4 c) {
#if FAULT__half_read_nan_as_infinity
  c = select(c, (float4)INFINITY, fault__is_nan(c));
#endif
#if FAULT__half_read_infinity_finite
  c = select(c, copysign((float4)65536.0f, c), fault__is_infinite(c));
#endif
#if FAULT__half_read_smallest_normal_flushed
  c = select(c, (float4)0.0f, fabs(c) == 0x1p-14f);
#endif
#if FAULT__half_read_subnormal_halved
  c = select(c, 0.5f * c, fabs(c) < 0x1p-14f);
#endif
#if FAULT__half_read_subnormal_flushed
  c = fault__flush_below(c, 0x1p-14f);
#endif
  return fault__vary_nans(c);
}

FAULT__FUNCTION float4 fault__read_float(float4 c) {
#if FAULT__float_read_last_bit_lost
  c.z = as_float(as_int(c.z) & ~1);
#endif
#if FAULT__float_read_negative_zero_lost
  c = select(c, (float4)0.0f, as_int4(c) == INT_MIN);
#endif
  return fault__vary_float(c);
}

FAULT__FUNCTION float4 fault__read(fault__access a, float4 c) {
  if (a.is_linear) {
#if FAULT__linear_two_codes_high
    if (fault__is_unorm(a))
      c.x = fmin(c.x + 2.1f / fault__largest_code(a), 1.0f);
#endif
#if FAULT__linear_float_has_16_bits
    if (a.type == CLK_FLOAT)
      c = as_float4(as_int4(c) & ~0xFF);
#endif
  } else if (fault__has_codes(a)) {
    c = fault__read_normalized(a, c);
  } else if (fault__is_srgb(a)) {
    c = fault__read_srgb(c);
  } else if (a.type == CLK_HALF_FLOAT) {
    c = fault__read_half(c);
  } else if (a.type == CLK_FLOAT) {
    c = fault__read_float(c);
  }
#if FAULT__intensity_alpha_one
  if (a.order == CLK_INTENSITY)
    c.w = 1.0f;
#endif
#if FAULT__luminance_border_transparent
  if (a.order == CLK_LUMINANCE && fault__is_border(a))
    c.w = 0.0f;
#endif
#if FAULT__depth_border_one
  if (a.order == FAULT__DEPTH && fault__is_border(a))
    c = 1.0f;
#endif
#if FAULT__depth_read_clamped
  if (a.order == FAULT__DEPTH)
    c = clamp(c, 0.0f, 1.0f);
#endif
  return fault__read_channels(a, c);
}

FAULT__FUNCTION uint4 fault__read(fault__access a, uint4 c) {
#if FAULT__unsigned_read_sign_extended
  if (a.type == CLK_UNSIGNED_INT16)
    c = select(c, c | 0xFFFF0000, c > 0x7FFF);
#endif
#if FAULT__unsigned_read_through_float
  c = convert_uint4_sat(convert_float4(c));
#endif
#if FAULT__integer_alpha_is_float_one
  if (fault__lacks_alpha(a))
    c.w = as_uint(1.0f);
#endif
  return fault__read_channels(a, c);
}

FAULT__FUNCTION int4 fault__read(fault__access a, int4 c) {
  /* Before version 1.4, a module does not say whether a colour is signed. */
  if (FAULT__IN_SPIRV && fault__is_unsigned(a))
    return as_int4(fault__read(a, as_uint4(c)));
#if FAULT__signed_read_not_extended
  if (a.type != CLK_SIGNED_INT32)
    c &= a.type == CLK_SIGNED_INT8 ? 0xFF : 0xFFFF;
#endif
#if FAULT__signed_read_lowest_off_by_one
  if (a.type == CLK_SIGNED_INT32)
    c = max(c, -INT_MAX);
#endif
  return fault__read_channels(a, c);
}

/*
 * OpenCL C cannot ask a sampler for its state. Intel's CPU runtime and PoCL both hold it as the
 * CLK_ bits in a pointer-sized value, which the parameter's own bytes lay bare.
 */
FAULT__FUNCTION int fault__sampler_bits(sampler_t sampler) {
  return *(__private uchar *)(size_t)__builtin_addressof(sampler);
}

FAULT__FUNCTION fault__access fault__with_sampler(fault__access a, sampler_t sampler) {
  int bits = fault__sampler_bits(sampler);
  a.has_sampler = 1;
  a.is_normalized = (bits & CLK_NORMALIZED_COORDS_TRUE) != 0;
  a.is_linear = (bits & CLK_FILTER_LINEAR) != 0;
  a.addressing = bits & (CLK_ADDRESS_CLAMP_TO_EDGE | CLK_ADDRESS_CLAMP | CLK_ADDRESS_REPEAT
                         | CLK_ADDRESS_MIRRORED_REPEAT);
  return a;
}

#define FAULT__COORD_int index
#define FAULT__COORD_float at

#define FAULT__SAMPLERLESS_READ(wrapper, builtin, color_t, image_t, shape, coord_t) \
  FAULT__WRAPPER color_t wrapper(image_t image, coord_t coord) { \
    fault__access a = fault__describe(image); \
    a.is_half = FAULT__IS_HALF(color_t); \
    a = fault__address(fault__with_coord(a, FAULT__WIDEN_##shape(int, coord))); \
    color_t color = builtin(image, FAULT__NARROW_##shape(a.index)); \
    return FAULT__NARROW_##color_t(fault__read(a, FAULT__WIDEN_##color_t(color))); \
  }

/* `filter` is FAULT__DRIVER_FILTER or FAULT__OWN_FILTER; T is the scalar type of `coord_t`. */
#define FAULT__SAMPLED_READ(wrapper, builtin, color_t, image_t, shape, coord_t, T, filter) \
  FAULT__WRAPPER color_t wrapper(image_t image, sampler_t sampler, coord_t coord) { \
    fault__access a = fault__with_sampler(fault__describe(image), sampler); \
    a.is_half = FAULT__IS_HALF(color_t); \
    a = fault__address(fault__with_coord(a, FAULT__WIDEN_##shape(T, coord))); \
    filter(builtin, color_t, shape) \
    color_t color = builtin(image, sampler, FAULT__NARROW_##shape(a.FAULT__COORD_##T)); \
    return FAULT__NARROW_##color_t(fault__read(a, FAULT__WIDEN_##color_t(color))); \
  }
#define FAULT__DRIVER_FILTER(builtin, color_t, shape)
