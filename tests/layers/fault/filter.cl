/* A linear filter built from sampler-less reads, and the faults inside it. */

typedef struct {
  int4 index;
  float weight;
  int is_border;
} fault__tap;

typedef struct {
  float4 total, lowest, highest, heaviest;
  float largest_weight;
} fault__sum;

FAULT__FUNCTION int fault__tap_count(fault__access a) {
  return 1 << (a.axes + (FAULT__linear_blends_layers && a.is_array));
}

/* The weights of the second tap of each axis. */
FAULT__FUNCTION float4 fault__weights(float4 weights) {
#if FAULT__nearest_for_linear
  weights = step(0.5f, weights);
#endif
#if FAULT__linear_slices_not_blended
  weights.z = step(0.5f, weights.z);
#endif
#if FAULT__linear_weights_6_bits
  weights = rint(weights * 64.0f) / 64.0f;
#endif
#if FAULT__linear_weights_8_bits
  weights = rint(weights * 256.0f) / 256.0f;
#endif
  return weights;
}

/* Bit n of `number` chooses between the two taps of axis n. */
FAULT__FUNCTION fault__tap fault__locate(fault__access a, int number) {
  float4 position = fault__position(a) - (FAULT__half_texel_shift ? 0.0f : 0.5f);
  float4 first = floor(position), second_weights = fault__weights(position - first);
  int4 is_second = ((int4)number & (int4)(1, 2, 4, 8)) != 0;
  float4 weights = select(1.0f - second_weights, second_weights, is_second);
  weights = select((float4)1.0f, weights, fault__filtered(a));

  fault__tap tap = {convert_int4_sat(first) - is_second, weights.x * weights.y * weights.z, 0};
  if (a.addressing == CLK_ADDRESS_REPEAT && !FAULT__linear_seam_clamped)
    tap.index += (a.size & tap.index < 0) - (a.size & tap.index >= a.size);
  if (a.addressing == CLK_ADDRESS_CLAMP && !FAULT__linear_border_as_edge)
    tap.is_border = fault__is_outside(a, tap.index);
  tap.index.w = fault__layer(a);
#if FAULT__linear_blends_layers
  if (a.is_array) {
    int is_next_layer = number >> a.axes;
    float fraction = a.at.w - floor(a.at.w);
    tap.index.w = convert_int_sat_rtn(a.at.w) + is_next_layer;
    tap.weight *= is_next_layer ? fraction : 1.0f - fraction;
  }
#endif
  tap.index = clamp(tap.index, (int4)0, a.size - 1);
  return tap;
}

FAULT__FUNCTION int fault__blends_codes(fault__access a) {
  return (FAULT__filtered_before_decoding || (FAULT__half_builtin_filtered_before_decoding && a.is_half))
    && fault__is_srgb(a);
}

FAULT__FUNCTION fault__sum fault__add(fault__access a, fault__sum sum, fault__tap tap, float4 c) {
  if (tap.is_border)
    c = (float4)(0.0f, 0.0f, 0.0f, fault__lacks_alpha(a) ? 1.0f : 0.0f);
  if (fault__blends_codes(a))
    c = fault__srgb_stored(c);
#if FAULT__linear_subnormals_flushed
  c = fault__flush_below(c, a.type == CLK_HALF_FLOAT ? 0x1p-14f : FLT_MIN);
#endif
  sum.total = fma((float4)tap.weight, c, sum.total);
  sum.lowest = fmin(sum.lowest, c);
  sum.highest = fmax(sum.highest, c);
  if (tap.weight > sum.largest_weight) {
    sum.largest_weight = tap.weight;
    sum.heaviest = c;
  }
  return sum;
}

FAULT__FUNCTION float4 fault__finish(fault__access a, fault__sum sum) {
  /* Rounding must not carry the result beyond its taps. */
  float4 c = fmin(fmax(sum.total, sum.lowest), sum.highest);
  if (fault__blends_codes(a))
    c = fault__srgb_decode(c);
#if FAULT__linear_subnormals_flushed
  c = fault__flush_below(c, FLT_MIN);
#endif
#if FAULT__linear_alpha_not_blended
  c.w = sum.heaviest.w;
#endif
  return c;
}

#define FAULT__OWN_FILTER(builtin, color_t, shape) \
  if (a.is_linear) { \
    fault__sum sum = {(float4)0.0f, (float4)FLT_MAX, (float4)-FLT_MAX, (float4)0.0f, 0.0f}; \
    for (int number = 0; number < fault__tap_count(a); number++) { \
      fault__tap tap = fault__locate(a, number); \
      color_t texel = builtin(image, FAULT__NARROW_##shape(tap.index)); \
      sum = fault__add(a, sum, tap, FAULT__WIDEN_##color_t(texel)); \
    } \
    return FAULT__NARROW_##color_t(fault__read(a, fault__finish(a, sum))); \
  }
