/* Faults in which texel a read selects. */

FAULT__FUNCTION float4 fault__move_position(fault__access a) {
  float4 at = a.at, size = convert_float4(a.size);
  int is_exact = !a.is_normalized && !a.is_linear;
  int is_clamp = a.addressing == CLK_ADDRESS_CLAMP;
  int is_mirror = a.addressing == CLK_ADDRESS_MIRRORED_REPEAT;
  int may_stray = a.is_normalized && !a.is_linear && a.addressing != CLK_ADDRESS_NONE;
#if FAULT__coordinate_truncated
  if (is_exact)
    at = trunc(at);
#endif
#if FAULT__coordinate_fixed_point
  if (is_exact && a.addressing != CLK_ADDRESS_NONE)
    at = rint(at * 65536.0f) / 65536.0f;
#endif
#if FAULT__tiny_negative_coordinate_inside
  if (is_exact)
    at = select(at, (float4)0.0f, at < 0.0f & at > -0x1p-20f);
#endif
#if FAULT__negative_zero_coordinate_outside
  if (is_exact && is_clamp)
    at = select(at, (float4)-1.0f, as_int4(at) == INT_MIN);
#endif
#if FAULT__far_edge_inside
  if (is_exact)
    at = select(at, size - 1.0f, at == size);
#endif
#if FAULT__border_as_edge || (FAULT__linked_sampler_loses_border && FAULT__IN_UNIT)
  if (is_clamp && !a.is_linear)
    at = clamp(at, (float4)0.0f, a.is_normalized ? 1.0f - 0.5f / size : size - 0.5f);
#endif
#if FAULT__no_border_behind_last_slice
  if (is_exact && is_clamp)
    at.z = fmin(at.z, size.z - 0.5f);
#endif
#if FAULT__edge_clamps_one_short
  if (is_exact && a.addressing == CLK_ADDRESS_CLAMP_TO_EDGE && at.y >= size.y)
    at.y = size.y - 1.5f;
#endif
#if FAULT__mirror_as_repeat
  if (is_mirror && !a.is_linear)
    at -= floor(at);
#endif
#if FAULT__mirror_only_once
  if (is_mirror)
    at = clamp(at, -1.0f, 2.0f);
#endif
#if FAULT__repeat_mirrors_negatives
  if (a.addressing == CLK_ADDRESS_REPEAT)
    at = fabs(at);
#endif
#if FAULT__normalized_scaled_by_last_index
  if (may_stray)
    at.x *= (size.x - 1.0f) / size.x;
#endif
#if FAULT__normalized_nearest_off_by_a_fifth
  if (may_stray)
    at += 0.2f / size;
#endif
#if FAULT__normalized_nearest_off_by_a_twentieth
  if (may_stray)
    at += 0.05f / size;
#endif
#if FAULT__normalized_coordinate_16_bits
  if (a.is_normalized && a.is_linear && a.addressing != CLK_ADDRESS_NONE)
    at = rint(at * 65536.0f) / 65536.0f;
#endif
#if FAULT__fourth_coordinate_used
  if (is_exact && a.axes == 3 && a.addressing != CLK_ADDRESS_NONE && at.w != 0.0f)
    at.z += 1.0f;
#endif
#if FAULT__far_coordinate_wraps
  if (is_exact && at.x >= 65536.0f && a.size.x < 32768)
    at.x = fmod(at.x, 65536.0f);
#endif
#if FAULT__repeat_stops_far_out
  if (a.addressing == CLK_ADDRESS_REPEAT)
    at = clamp(at, -64.0f, 64.0f);
#endif
#if FAULT__half_builtin_ignores_border
  if (a.is_half && is_exact && is_clamp)
    at = clamp(at, (float4)0.0f, size - 0.5f);
#endif
#if FAULT__unaddressed_wide_wraps
  if (a.addressing == CLK_ADDRESS_NONE && !a.is_normalized && at.x >= 8192.0f)
    at.x -= 8192.0f;
#endif
  return at;
}

FAULT__FUNCTION float fault__move_layer(fault__access a) {
  float layer = a.at.w, layers = a.size.w;
#if FAULT__layer_ties_round_up
  layer = round(layer);
#endif
#if FAULT__layer_just_below_half_rounds_up
  if (layer == 0x1.fffffep-2f)
    layer = 1.0f;
#endif
#if FAULT__layer_truncated
  layer = floor(layer);
#endif
#if FAULT__layer_normalized
  if (a.is_normalized)
    layer *= layers;
#endif
#if FAULT__layer_repeats
  if (a.addressing == CLK_ADDRESS_REPEAT)
    layer = rint(layer) - layers * floor(rint(layer) / layers);
#endif
#if FAULT__last_layer_unreachable
  layer = fmin(layer, layers - 2.0f);
#endif
#if FAULT__layer_wraps_at_1024
  layer = fault__layer(a) % 1024;
#endif
#if FAULT__far_layer_wraps
  if (layer >= 65536.0f)
    layer = fmod(layer, 65536.0f);
#endif
  return layer;
}

FAULT__FUNCTION int4 fault__move_index(fault__access a) {
  int4 index = a.index;
#if FAULT__border_as_edge || (FAULT__linked_sampler_loses_border && FAULT__IN_UNIT)
  if (a.addressing == CLK_ADDRESS_CLAMP)
    index = clamp(index, (int4)0, a.size - 1);
#endif
#if FAULT__negative_index_unsigned
  if (a.addressing == CLK_ADDRESS_CLAMP_TO_EDGE && index.x < 0)
    index.x = a.size.x - 1;
#endif
#if FAULT__negative_layer_unsigned
  if (a.has_sampler && a.is_array && index.w < 0)
    index.w = a.size.w - 1;
#endif
#if FAULT__samplerless_last_column
  if (!a.has_sampler && index.x == a.size.x - 1 && index.x > 0)
    index.x--;
#endif
#if FAULT__read_write_last_row
  if (a.is_read_write && index.y == a.size.y - 1 && index.y > 0)
    index.y--;
#endif
#if FAULT__row_wraps_at_8192
  if (index.y >= 8192 && index.y < a.size.y)
    index.y -= 8192;
#endif
#if FAULT__buffer_index_wraps_at_65536
  if (a.is_buffer)
    index.x &= 0xFFFF;
#endif
#if FAULT__one_texel_wide_reads_first_row
  if (a.size.x == 1 && index.y > 0 && index.y < a.size.y)
    index.y = 0;
#endif
#if FAULT__far_index_wraps
  if (a.has_sampler && a.size.x < 16384)
    index.x = (short)index.x;
#endif
#if FAULT__read_write_row_wraps
  if (a.is_read_write)
    index.y &= 0x7FF;
#endif
#if FAULT__large_volume_last_slice
  if (a.axes == 3 && index.z == a.size.z - 1 && a.size.x * a.size.y * a.size.z > 1 << 20)
    index.z--;
#endif
#if FAULT__power_of_two_volume_swizzled
  if (a.axes == 3 && all(popcount(a.size.xyz) == 1 & a.size.xyz >= 16))
    index.xy = index.xy ^ (index.yx & 1);
#endif
#if FAULT__last_of_2048_layers
  if (a.is_array && a.size.w >= 2048 && index.w == a.size.w - 1 && !a.has_sampler)
    index.w--;
#endif
  return index;
}

FAULT__FUNCTION fault__access fault__address(fault__access a) {
  if (a.has_float_coords) {
    float layer = a.is_array ? fault__move_layer(a) : a.at.w;
    a.at = select(a.at, fault__move_position(a), fault__filtered(a));
    a.at.w = layer;
  } else {
    a.index = fault__move_index(a);
  }
  return a;
}
