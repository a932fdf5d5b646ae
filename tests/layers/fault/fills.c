/* Faults in clEnqueueFillImage. */
#include "fault.h"
#include "image.h"

#include <math.h>
#include <string.h>

static cl_icd_dispatch next;

union channel {
    cl_float f;
    cl_int i;
    cl_uint ui;
};

static float srgb_decoded(float stored)
{
    return stored <= 0.04045f ? stored / 12.92f : powf((stored + 0.055f) / 1.055f, 2.4f);
}

static float srgb_encoded(float value)
{
    return value < 0.0031308f ? value * 12.92f : 1.055f * powf(value, 1 / 2.4f) - 0.055f;
}

static union channel damage_channel(cl_image_format format, union channel c, bool is_alpha)
{
    cl_channel_type type = format.image_channel_data_type;
    bool is_srgb = format.image_channel_order == CL_sRGBA || format.image_channel_order == CL_sBGRA;

    if (PLANTED(fill_truncates) && type == CL_UNORM_INT8 && !is_srgb && c.f > 0 && c.f < 1)
        c.f = truncf(c.f * 255) / 255;
    if (PLANTED(fill_srgb_not_encoded) && is_srgb && !is_alpha)
        c.f = srgb_decoded(c.f);
    if (PLANTED(fill_srgb_alpha_encoded) && is_srgb && is_alpha)
        c.f = srgb_encoded(c.f);
    if (PLANTED(fill_wraps) && type == CL_SIGNED_INT8)
        c.i = (cl_char)c.i;
    if (PLANTED(fill_wraps) && type == CL_SIGNED_INT16)
        c.i = (cl_short)c.i;
    if (PLANTED(fill_lowest_int_as_zero) && type == CL_SIGNED_INT8 && c.i == CL_INT_MIN)
        c.i = 0;
    if (PLANTED(fill_negative_zero_lost) && type == CL_FLOAT && c.f == 0)
        c.ui = 0;
    if (PLANTED(fill_half_infinity_finite) && type == CL_HALF_FLOAT && isinf(c.f))
        c.f = copysignf(65504, c.f);
    if (PLANTED(fill_lowest_int_off_by_one) && type == CL_SIGNED_INT32 && c.i == CL_INT_MIN)
        c.i++;
    return c;
}

static void damage_color(cl_image_format format, union channel color[4])
{
    for (int i = 0; i < 4; i++)
        color[i] = damage_channel(format, color[i], i == 3);
    if (PLANTED(fill_swaps_red_and_blue) && format.image_channel_order == CL_BGRA) {
        union channel red = color[0];
        color[0] = color[2];
        color[2] = red;
    }
    if (PLANTED(fill_of_opaque_black_loses_alpha) && !color[0].ui && !color[1].ui && !color[2].ui && color[3].f == 1)
        color[3].f = 0;
    if (PLANTED(fill_alpha_takes_green) && format.image_channel_order == CL_RA)
        color[3] = color[1];
}

static cl_int CL_API_CALL fill_image(cl_command_queue queue, cl_mem handle, const void *given,
                                     const size_t *origin, const size_t *region, EVENT_PARAMS)
{
    struct image image = describe(handle);
    struct box box = box_at(origin, region);
    if (!fits(&image, box) || !given)
        return next.clEnqueueFillImage(queue, handle, given, origin, region, EVENT_ARGS);

    union channel color[4] = {0};
    memcpy(color, given, image.format.image_channel_order == CL_DEPTH ? sizeof *color : sizeof color);
    damage_color(image.format, color);

    if (PLANTED(fill_one_row_more) && !reaches_end(&image, box, 1))
        box.region[1]++;
    if (PLANTED(fill_ignores_layer) && image.type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        box.origin[2] = 0;
    if (PLANTED(fill_skips_odd_column) && box.origin[0] % 2 && box.region[0] % 2 && box.region[0] > 1)
        box.region[0]--;
    if (PLANTED(long_buffer_fill_capped) && image.type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        box.region[0] = smaller(box.region[0], 65536);
    if (PLANTED(fill_skips_whole_tile) && image.pixel_bytes == 8 && image.size[0] % 256 == 0
        && image.size[0] < 4096
        && box.region[0] == image.size[0])
        box.region[0]--;
    if (PLANTED(fill_height_capped))
        box.region[1] = smaller(box.region[1], 8192);
    return next.clEnqueueFillImage(queue, handle, color, box.origin, box.region, EVENT_ARGS);
}

void install_fills(cl_icd_dispatch *layer)
{
    next = *layer;
    layer->clEnqueueFillImage = fill_image;
}
