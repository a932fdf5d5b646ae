/*
 * What a fault may know about one call of an image built-in. Every image type looks the same
 * here: a coordinate is (x, y, z, layer), and a colour has four 32-bit channels.
 * FAULT__name is 1 if that fault is planted, and 0 if not.
 */
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Weverything"
#define FAULT__FUNCTION static __attribute__((overloadable, unused))

/* How the program is made. The layer's options set one of these to 1. */
#ifndef FAULT__IN_BINARY
#define FAULT__IN_BINARY 0
#endif
#ifndef FAULT__IN_UNIT
#define FAULT__IN_UNIT 0
#endif
#ifndef FAULT__IN_SPIRV
#define FAULT__IN_SPIRV 0
#endif

/* A module is compiled already, and is linked to the wrappers. */
#if FAULT__IN_SPIRV
#define FAULT__WRAPPER __attribute__((overloadable))
#else
#define FAULT__WRAPPER FAULT__FUNCTION
#endif

/* OpenCL C 1.2 has no names for these. */
#define FAULT__DEPTH 0x10BD
#define FAULT__SRGBA 0x10C1
#define FAULT__SBGRA 0x10C2

typedef struct {
  int4 size;
  /* The coordinate is `at` if `has_float_coords`, and otherwise `index`. */
  float4 at;
  int4 index;
  int order, type, axes, addressing;
  int is_array, is_buffer, is_read_write, is_half;
  int has_sampler, has_float_coords, is_normalized, is_linear;
} fault__access;

FAULT__FUNCTION fault__access fault__with_coord(fault__access a, float4 at) {
  a.has_float_coords = 1;
  a.at = at;
  return a;
}

FAULT__FUNCTION fault__access fault__with_coord(fault__access a, int4 index) {
  a.index = index;
  return a;
}

/* A mask for `select`: the axes that are filtered. */
FAULT__FUNCTION int4 fault__filtered(fault__access a) { return (int4)(0, 1, 2, 3) < a.axes; }

/* The position in texels, before the addressing mode fixes up its index. */
FAULT__FUNCTION float4 fault__position(fault__access a) {
  float4 s = a.at;
  if (a.addressing == CLK_ADDRESS_REPEAT)
    s -= floor(s);
  if (a.addressing == CLK_ADDRESS_MIRRORED_REPEAT)
    s = fabs(s - 2.0f * rint(0.5f * s));
  return a.is_normalized ? s * convert_float4(a.size) : s;
}

FAULT__FUNCTION int fault__layer(fault__access a) {
  int layer = a.has_float_coords ? convert_int_sat_rte(a.at.w) : a.index.w;
  return clamp(layer, 0, a.size.w - 1);
}

FAULT__FUNCTION int fault__is_outside(fault__access a, int4 index) {
  return any(fault__filtered(a) & (index < 0 | index >= a.size));
}

FAULT__FUNCTION int fault__is_border(fault__access a) {
  int4 index = a.has_float_coords ? convert_int4_sat_rtn(fault__position(a)) : a.index;
  return a.addressing == CLK_ADDRESS_CLAMP && !a.is_linear && fault__is_outside(a, index);
}

FAULT__FUNCTION int fault__lacks_alpha(fault__access a) {
  return a.order == CLK_R || a.order == CLK_RG || a.order == CLK_RGB || a.order == CLK_LUMINANCE;
}

FAULT__FUNCTION int fault__is_srgb(fault__access a) {
  return a.order == FAULT__SRGBA || a.order == FAULT__SBGRA;
}

FAULT__FUNCTION int fault__is_unorm(fault__access a) {
  return (a.type == CLK_UNORM_INT8 || a.type == CLK_UNORM_INT16) && !fault__is_srgb(a);
}

FAULT__FUNCTION int fault__is_snorm(fault__access a) {
  return a.type == CLK_SNORM_INT8 || a.type == CLK_SNORM_INT16;
}

FAULT__FUNCTION int fault__is_unsigned(fault__access a) {
  return a.type == CLK_UNSIGNED_INT8 || a.type == CLK_UNSIGNED_INT16 || a.type == CLK_UNSIGNED_INT32;
}

FAULT__FUNCTION int fault__has_codes(fault__access a) {
  return fault__is_unorm(a) || fault__is_snorm(a);
}

FAULT__FUNCTION float fault__largest_code(fault__access a) {
  if (fault__is_snorm(a))
    return a.type == CLK_SNORM_INT8 ? 127.0f : 32767.0f;
  return a.type == CLK_UNORM_INT8 ? 255.0f : 65535.0f;
}

/* The float nearest to code / largest code, however loose the device's division is. */
FAULT__FUNCTION float4 fault__value_of(fault__access a, float4 code) {
  float largest = fault__largest_code(a);
  float4 estimate = code / largest;
  return estimate + fma(-estimate, (float4)largest, code) / largest;
}

FAULT__FUNCTION float4 fault__srgb_decode(float4 c) {
  float4 curve = powr((c + 0.055f) / 1.055f, (float4)2.4f);
  return (float4)(select(curve, c / 12.92f, c <= 0.04045f).xyz, c.w);
}

/* The stored value that decodes to `c`. */
FAULT__FUNCTION float4 fault__srgb_stored(float4 c) {
  float4 curve = 1.055f * powr(c, (float4)(1.0f / 2.4f)) - 0.055f;
  return (float4)(rint(255.0f * select(curve, 12.92f * c, c < 0.0031308f).xyz) / 255.0f, c.w);
}

/* These work on bits, which neither flushing nor fast maths can disturb. */
FAULT__FUNCTION int4 fault__magnitude(float4 c) { return as_int4(c) & 0x7FFFFFFF; }
FAULT__FUNCTION int4 fault__is_nan(float4 c) { return fault__magnitude(c) > 0x7F800000; }
FAULT__FUNCTION int4 fault__is_infinite(float4 c) { return fault__magnitude(c) == 0x7F800000; }
FAULT__FUNCTION float4 fault__add_ulps(float4 c, int ulps) { return as_float4(as_int4(c) + ulps); }

FAULT__FUNCTION float4 fault__flush_below(float4 c, float limit) {
  return select(c, as_float4(as_int4(c) & INT_MIN), fault__magnitude(c) < as_int(limit));
}

FAULT__FUNCTION float4 fault__vary_nans(float4 c) {
#if FAULT__nan_payload_changed
  c = select(c, as_float4((int4)0xFFEAA000), fault__is_nan(c));
#endif
  return c;
}

/* The legal liberties that reads and writes of FLOAT share. */
FAULT__FUNCTION float4 fault__vary_float(float4 c) {
#if FAULT__float_subnormal_flushed
  c = fault__flush_below(c, FLT_MIN);
#endif
  return fault__vary_nans(c);
}

/* Defines fault__describe(image). The last four arguments are the size. */
#define FAULT__DESCRIBE(image_t, access_is_read_write, filtered_axes, array, buffer, ...) \
  FAULT__FUNCTION fault__access fault__describe(image_t image) { \
    fault__access a = {(int4)(__VA_ARGS__), (float4)0.0f, (int4)0, \
                       get_image_channel_order(image), get_image_channel_data_type(image), \
                       filtered_axes, CLK_ADDRESS_NONE, array, buffer, access_is_read_write, \
                       0, 0, 0, 0, 0}; \
    return a; \
  }

/* Between an image type's own coordinate and (x, y, z, layer). T is int or float. */
#define FAULT__WIDEN_1d(T, c) (T##4)(c, 0, 0, 0)
#define FAULT__WIDEN_1d_array(T, c) (T##4)(c.x, 0, 0, c.y)
#define FAULT__WIDEN_2d(T, c) (T##4)(c, 0, 0)
#define FAULT__WIDEN_2d_array(T, c) c.xywz
#define FAULT__WIDEN_3d(T, c) c
#define FAULT__NARROW_1d(c) c.x
#define FAULT__NARROW_1d_array(c) c.xw
#define FAULT__NARROW_2d(c) c.xy
#define FAULT__NARROW_2d_array(c) c.xywz
#define FAULT__NARROW_3d(c) c

/* Between a built-in's own colour and four 32-bit channels. */
#define FAULT__WIDEN_float4(c) c
#define FAULT__WIDEN_int4(c) c
#define FAULT__WIDEN_uint4(c) c
#define FAULT__WIDEN_half4(c) convert_float4(c)
#define FAULT__WIDEN_float(c) (float4)(c)
#define FAULT__NARROW_float4(c) c
#define FAULT__NARROW_int4(c) c
#define FAULT__NARROW_uint4(c) c
#define FAULT__NARROW_half4(c) convert_half4(c)
#define FAULT__NARROW_float(c) c.x
#define FAULT__IS_HALF(color_t) (sizeof(color_t) == 8)
