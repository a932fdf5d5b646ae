/* Faults in the formats and limits that a device reports. */
#include "fault.h"
#include "image.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch next;

static bool is_hidden(cl_mem_flags flags, cl_mem_object_type type, cl_image_format format)
{
    if (PLANTED(depth_formats_missing) && format.image_channel_order == CL_DEPTH)
        return true;
    if (flags & CL_MEM_KERNEL_READ_AND_WRITE)
        return PLANTED(read_write_format_missing) && has_format(format, CL_R, CL_HALF_FLOAT);
    return PLANTED(required_format_missing) && flags & CL_MEM_WRITE_ONLY
        && type == CL_MEM_OBJECT_IMAGE1D_ARRAY && has_format(format, CL_BGRA, CL_UNORM_INT8);
}

static cl_int CL_API_CALL get_supported_image_formats(cl_context context, cl_mem_flags flags,
                                                      cl_mem_object_type type, cl_uint capacity,
                                                      cl_image_format *out, cl_uint *count_out)
{
    if (PLANTED(format_query_fails) && flags == CL_MEM_WRITE_ONLY && type == CL_MEM_OBJECT_IMAGE3D)
        return CL_INVALID_VALUE;
    cl_uint count = 0, shown = 0;
    cl_int error = next.clGetSupportedImageFormats(context, flags, type, capacity, out, &count);
    if (error != CL_SUCCESS)
        return error;

    cl_image_format *all = resize(NULL, count * sizeof *all);
    if (count)
        error = next.clGetSupportedImageFormats(context, flags, type, count, all, NULL);
    for (cl_uint i = 0; i < count && error == CL_SUCCESS; i++) {
        cl_image_format format = all[PLANTED(formats_reversed) ? count - 1 - i : i];
        if (is_hidden(flags, type, format))
            continue;
        if (out && shown < capacity)
            out[shown] = format;
        shown++;
    }
    free(all);
    if (count_out)
        *count_out = shown;
    return error;
}

static cl_int get_features_without(const char *hidden, cl_device_id device, size_t capacity, void *out,
                                   size_t *size_out)
{
    cl_name_version features[256];
    size_t bytes = 0, shown = 0;
    cl_int error = next.clGetDeviceInfo(device, CL_DEVICE_OPENCL_C_FEATURES, sizeof features, features, &bytes);
    if (error != CL_SUCCESS)
        return error;
    for (size_t i = 0; i < bytes / sizeof *features; i++)
        if (strcmp(features[i].name, hidden))
            features[shown++] = features[i];
    return answer(features, shown * sizeof *features, capacity, out, size_out);
}

static cl_int CL_API_CALL get_device_info(cl_device_id device, cl_device_info name,
                                          size_t capacity, void *out, size_t *size_out)
{
    if (PLANTED(volume_writes_feature_missing) && name == CL_DEVICE_OPENCL_C_FEATURES)
        return get_features_without("__opencl_c_3d_image_writes", device, capacity, out, size_out);
    cl_int error = next.clGetDeviceInfo(device, name, capacity, out, size_out);
    if (error != CL_SUCCESS || !out)
        return error;
    if (PLANTED(volume_writes_extension_missing) && name == CL_DEVICE_EXTENSIONS) {
        char *extension = strstr(out, "cl_khr_3d_image_writes");
        if (extension)
            memset(extension, ' ', strlen("cl_khr_3d_image_writes"));
    }
    if (PLANTED(too_few_layers) && name == CL_DEVICE_IMAGE_MAX_ARRAY_SIZE)
        *(size_t *)out = 2047;
    if (PLANTED(too_few_samplers) && name == CL_DEVICE_MAX_SAMPLERS)
        *(cl_uint *)out = 15;
    if (PLANTED(read_write_feature_without_limit) && name == CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS)
        *(cl_uint *)out = 0;
    if (PLANTED(no_3d_images) && name == CL_DEVICE_IMAGE3D_MAX_WIDTH)
        *(size_t *)out = 0;
    if (PLANTED(full_profile_without_compiler) && name == CL_DEVICE_COMPILER_AVAILABLE)
        *(cl_bool *)out = CL_FALSE;
    if (PLANTED(height_limit_8192) && name == CL_DEVICE_IMAGE2D_MAX_HEIGHT)
        *(size_t *)out = 8192;
    if (PLANTED(no_image_support) && name == CL_DEVICE_IMAGE_SUPPORT)
        *(cl_bool *)out = CL_FALSE;
    return CL_SUCCESS;
}

void install_formats(cl_icd_dispatch *layer)
{
    next = *layer;
    layer->clGetSupportedImageFormats = get_supported_image_formats;
    layer->clGetDeviceInfo = get_device_info;
}
