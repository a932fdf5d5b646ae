/* Faults in clGetImageInfo. */
#include "fault.h"
#include "image.h"

static cl_icd_dispatch next;

static size_t damage_row_pitch(const struct image *image, size_t pitch)
{
    if (PLANTED(query_row_pitch_tight))
        return image->size[0] * image->pixel_bytes;
    if (PLANTED(query_row_pitch_larger) && image->type == CL_MEM_OBJECT_IMAGE2D)
        return pitch + 16 * image->pixel_bytes;
    return PLANTED(query_row_pitch_garbage) ? (size_t)0xDEADBEEFDEAD : pitch;
}

static size_t damage_slice_pitch(const struct image *image, size_t pitch)
{
    if (PLANTED(query_slice_pitch_not_zero) && image->type == CL_MEM_OBJECT_IMAGE2D)
        return image->size[0] * image->size[1] * image->pixel_bytes;
    if (PLANTED(query_slice_pitch_zero) && image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        return 0;
    return pitch;
}

static void damage_answer(const struct image *image, cl_image_info name, void *out)
{
    size_t *size = out;
    switch (name) {
    case CL_IMAGE_ROW_PITCH:
        *size = damage_row_pitch(image, *size);
        break;
    case CL_IMAGE_SLICE_PITCH:
        *size = damage_slice_pitch(image, *size);
        break;
    case CL_IMAGE_HEIGHT:
        if (PLANTED(query_height_not_zero) && image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
            *size = 1;
        break;
    case CL_IMAGE_DEPTH:
        if (PLANTED(query_depth_is_layers) && image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
            *size = image->size[2];
        break;
    case CL_IMAGE_ARRAY_SIZE:
        if (PLANTED(query_array_size_not_zero))
            *size = larger(*size, 1);
        break;
    case CL_IMAGE_ELEMENT_SIZE:
        if (PLANTED(query_element_size_of_float) && image->format.image_channel_data_type == CL_HALF_FLOAT)
            *size *= 2;
        break;
    case CL_IMAGE_FORMAT:
        if (PLANTED(query_format_bgra_as_rgba) && image->format.image_channel_order == CL_BGRA)
            ((cl_image_format *)out)->image_channel_order = CL_RGBA;
        break;
    case CL_IMAGE_BUFFER:
        if (PLANTED(query_buffer_null))
            *(cl_mem *)out = NULL;
        break;
    case CL_IMAGE_NUM_MIP_LEVELS:
        if (PLANTED(query_one_mip_level) && !*(cl_uint *)out)
            *(cl_uint *)out = 1;
        break;
    case CL_IMAGE_NUM_SAMPLES:
        if (PLANTED(query_one_sample))
            *(cl_uint *)out = 1;
        break;
    }
}

static cl_int CL_API_CALL get_image_info(cl_mem handle, cl_image_info name, size_t capacity,
                                         void *out, size_t *size_out)
{
    cl_int error = next.clGetImageInfo(handle, name, capacity, out, size_out);
    if (error == CL_SUCCESS && out) {
        struct image image = describe(handle);
        damage_answer(&image, name, out);
    }
    return error;
}

void install_queries(cl_icd_dispatch *layer)
{
    next = *layer;
    layer->clGetImageInfo = get_image_info;
}
