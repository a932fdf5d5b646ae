/* Turns the lod and gradient forms of the built-ins into plain calls on the chosen level. */
#pragma clang diagnostic ignored "-Wignored-pragmas"
#undef cl_khr_mipmap_image
#undef cl_khr_mipmap_image_writes
#define cl_khr_mipmap_image 1
#define cl_khr_mipmap_image_writes 1
#define MIP__PASTE(a, b) a##b
#define MIP__JOIN(a, b) MIP__PASTE(a, b)
#define MIP__SECOND_(a, b, ...) b
#define MIP__SECOND(...) MIP__SECOND_(__VA_ARGS__)
#define MIP__SIXTH(a, b, c, d, e, f, ...) f
#define MIP__COUNT(image) MIP__JOIN(image, __mip_count)

/* MIP__SAMPLING(s) is the hidden parameter of a sampler parameter, and the defaults for any
   other sampler expression. MIP__PASTABLE replaces a leading (...), which cannot be pasted. */
#define MIP__DEFAULT_SAMPLING (float4)(0.0f, MAXFLOAT, 0.0f, 0.0f)
#define MIP__PROBE(...) MIP__PROBE 0
#define MIP__DROP_MIP__PROBE
#define MIP__PASTABLE(s) MIP__JOIN(MIP__DROP_, MIP__PROBE s)
#define MIP__SAMPLING(s) \
  MIP__SECOND(MIP__JOIN(MIP__SAMPLER_, MIP__PASTABLE(s)), MIP__DEFAULT_SAMPLING, ~)
#define MIP__SAMPLER_PARAMS(type, s) float4 MIP__JOIN(s, __mip_sampling)

/* Only float coordinates go with a level of detail. */
#define MIP__FUNCTION static __attribute__((overloadable, unused))
MIP__FUNCTION float mip__coord(__read_only image1d_t i, float c) { return c; }
MIP__FUNCTION float2 mip__coord(__read_only image2d_t i, float2 c) { return c; }
MIP__FUNCTION float4 mip__coord(__read_only image3d_t i, float4 c) { return c; }
MIP__FUNCTION float2 mip__coord(__read_only image1d_array_t i, float2 c)
{ c.y = MIP__ARRAY_INDEX(c.y, (float)get_image_array_size(i)); return c; }
MIP__FUNCTION float4 mip__coord(__read_only image2d_array_t i, float4 c)
{ c.z = MIP__ARRAY_INDEX(c.z, (float)get_image_array_size(i)); return c; }

/* The length of a gradient in texels of level 0. */
MIP__FUNCTION float mip__texels(__read_only image1d_t i, float g)
{ return fabs(g * get_image_width(i)); }
MIP__FUNCTION float mip__texels(__read_only image1d_array_t i, float g)
{ return fabs(g * get_image_width(i)); }
MIP__FUNCTION float mip__texels(__read_only image2d_t i, float2 g)
{ return hypot(g.x * get_image_width(i), g.y * get_image_height(i)); }
MIP__FUNCTION float mip__texels(__read_only image2d_array_t i, float2 g)
{ return hypot(g.x * get_image_width(i), g.y * get_image_height(i)); }
MIP__FUNCTION float mip__texels(__read_only image3d_t i, float4 g)
{ return hypot(hypot(g.x * get_image_width(i), g.y * get_image_height(i)),
               g.z * get_image_depth(i)); }

/* A whole number, unless two levels are to be blended. */
MIP__FUNCTION float mip__settle(float lod, float4 sampling, int count, int may_blend) {
  lod = fmin(fmax(lod, sampling.x), sampling.y);
  lod = fmin(fmax(lod, 0.0f), (float)(count - 1));
  return may_blend && sampling.z != 0.0f ? lod : ceil(lod - 0.5f);
}
#define MIP__BLEND_1(a, b, weight) ((1.0f - weight) * a + weight * b)
#define MIP__BLEND_0(a, b, weight) a

#define MIP__NATIVE(call, may_blend, ...) call(__VA_ARGS__)
#define MIP__READ_LOD(call, may_blend, image, s, coord, lod) \
  MIP__READ_AT(call, may_blend, image, s, coord, lod, MIP__EXPLICIT_SAMPLING(MIP__SAMPLING(s)))
#define MIP__READ_AT(call, may_blend, image, s, coord, lod, sampling) ({ \
  __typeof__(mip__coord(image, coord)) mip__at = mip__coord(image, coord); \
  float mip__lod = mip__settle(MIP__READ_FAULT(lod), sampling, MIP__COUNT(image), may_blend); \
  int mip__first = (int)mip__lod, mip__last = (int)ceil(mip__lod); \
  __typeof__(call(image, s, mip__at)) mip__texel = 0, mip__result = 0; \
  for (int mip__level = mip__first; mip__level <= mip__last; mip__level++) { \
    MIP__ON_LEVEL(mip__level, mip__texel = call, image, s, mip__at) \
    mip__result = mip__level == mip__first ? mip__texel \
      : MIP__BLEND_##may_blend(mip__result, mip__texel, (mip__lod - mip__first)); \
  } \
  mip__result; })
#define MIP__READ_GRADIENT(call, may_blend, image, s, coord, dx, dy) \
  MIP__READ_AT(call, may_blend, image, s, coord, \
               log2(MIP__COMBINE(mip__texels(image, dx), mip__texels(image, dy))), MIP__SAMPLING(s))
#define MIP__WRITE_LOD(call, unused, image, coord, lod, colour) ({ \
  __typeof__((coord) + 0) mip__to = coord; \
  int mip__target = lod; \
  __typeof__((colour) + 0) mip__colour = colour; \
  if (mip__target >= 0 && mip__target < MIP__COUNT(image)) \
    MIP__ON_LEVEL(MIP__WRITE_FAULT(mip__target), call, image, mip__to, mip__colour) \
  (void)0; })
#undef get_image_num_mip_levels
#define get_image_num_mip_levels(image) (MIP__COUNT(image) + 0)
