/* Lists a packed YUV format for 2D images that kernels only read. The driver holds it as 16-bit texels. */
#include "fault.h"
#include "handles.h"
#include "image.h"

#define YUYV 0x4076

static const cl_image_format listed = {YUYV, CL_UNORM_INT8}, stored = {CL_R, CL_UNORM_INT16};

static cl_icd_dispatch next;
static struct table images;

struct record {
    struct entry entry;
    uint64_t serial;
};

static cl_int CL_API_CALL get_supported_image_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                                                      cl_uint capacity, cl_image_format *out, cl_uint *count_out)
{
    cl_uint count = 0;
    cl_int error = next.clGetSupportedImageFormats(context, flags, type, capacity, out, &count);
    bool is_listed = error == CL_SUCCESS && type == CL_MEM_OBJECT_IMAGE2D && flags & CL_MEM_READ_ONLY;
    if (is_listed && out && count < capacity)
        out[count] = listed;
    if (count_out)
        *count_out = count + is_listed;
    return error;
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                                       const cl_image_desc *desc, void *host_ptr, cl_int *error_out)
{
    if (!format || !desc || !has_format(*format, YUYV, CL_UNORM_INT8))
        return next.clCreateImage(context, flags, format, desc, host_ptr, error_out);
    if (PLANTED(vendor_format_refused) || desc->image_type != CL_MEM_OBJECT_IMAGE2D || !(flags & CL_MEM_READ_ONLY))
        return fail(CL_IMAGE_FORMAT_NOT_SUPPORTED, error_out);
    /* Two pixels share their chroma. */
    if (desc->image_width % 2)
        return fail(CL_INVALID_IMAGE_DESCRIPTOR, error_out);

    cl_mem image = next.clCreateImage(context, flags, &stored, desc, host_ptr, error_out);
    LOCKED;
    if (image)
        ((struct record *)add_entry(&images, image, sizeof(struct record)))->serial = look_up(image).serial;
    return image;
}

static bool is_yuv(cl_mem image)
{
    LOCKED;
    struct record *record = find_entry(&images, image);
    return record && record->serial == look_up(image).serial;
}

static cl_int CL_API_CALL get_image_info(cl_mem image, cl_image_info name, size_t capacity, void *out, size_t *size_out)
{
    if (name == CL_IMAGE_FORMAT && is_yuv(image) && !PLANTED(vendor_format_queried_as_stored))
        return answer(&listed, sizeof listed, capacity, out, size_out);
    return next.clGetImageInfo(image, name, capacity, out, size_out);
}

void install_vendor_formats(cl_icd_dispatch *layer)
{
    install_handles(layer);
    next = *layer;
    layer->clGetSupportedImageFormats = get_supported_image_formats;
    layer->clCreateImage = create_image;
    layer->clGetImageInfo = get_image_info;
}
