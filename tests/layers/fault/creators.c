#include "creators.h"
#include "fault.h"

static cl_icd_dispatch next;

static _Thread_local struct call {
    enum creator creator;
    const cl_mem_properties *properties;
} call;

enum creator present_creator(void)
{
    return call.creator;
}

cl_mem CL_API_CALL create_image_as_asked(cl_context context, cl_mem_flags flags,
                                         const cl_image_format *format, const cl_image_desc *desc,
                                         void *host_ptr, cl_int *error_out)
{
    if (call.creator == WITH_PROPERTIES)
        return driver->clCreateImageWithProperties(context, call.properties, flags, format, desc,
                                                   host_ptr, error_out);
    if (call.creator == LEGACY && desc->image_type == CL_MEM_OBJECT_IMAGE2D)
        return driver->clCreateImage2D(context, flags, format, desc->image_width, desc->image_height,
                                       desc->image_row_pitch, host_ptr, error_out);
    if (call.creator == LEGACY)
        return driver->clCreateImage3D(context, flags, format, desc->image_width, desc->image_height,
                                       desc->image_depth, desc->image_row_pitch,
                                       desc->image_slice_pitch, host_ptr, error_out);
    return driver->clCreateImage(context, flags, format, desc, host_ptr, error_out);
}

static cl_mem create_by(struct call asked, cl_context context, cl_mem_flags flags,
                        const cl_image_format *format, const cl_image_desc *desc, void *host_ptr,
                        cl_int *error_out)
{
    call = asked;
    cl_mem image = next.clCreateImage(context, flags, format, desc, host_ptr, error_out);
    call = (struct call){PLAIN, NULL};
    return image;
}

static cl_mem CL_API_CALL create_image_with_properties(
    cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
    const cl_image_format *format, const cl_image_desc *desc, void *host_ptr, cl_int *error_out)
{
    return create_by((struct call){WITH_PROPERTIES, properties}, context, flags, format, desc, host_ptr,
                     error_out);
}

static cl_mem CL_API_CALL create_image_2d(cl_context context, cl_mem_flags flags,
                                          const cl_image_format *format, size_t width, size_t height,
                                          size_t row_pitch, void *host_ptr, cl_int *error_out)
{
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, width, height, .image_row_pitch = row_pitch};
    return create_by((struct call){LEGACY, NULL}, context, flags, format, &desc, host_ptr, error_out);
}

static cl_mem CL_API_CALL create_image_3d(cl_context context, cl_mem_flags flags,
                                          const cl_image_format *format, size_t width, size_t height,
                                          size_t depth, size_t row_pitch, size_t slice_pitch,
                                          void *host_ptr, cl_int *error_out)
{
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE3D, width, height, depth, .image_row_pitch = row_pitch,
                          .image_slice_pitch = slice_pitch};
    return create_by((struct call){LEGACY, NULL}, context, flags, format, &desc, host_ptr, error_out);
}

void install_creators(cl_icd_dispatch *layer)
{
    next = *layer;
    layer->clCreateImageWithProperties = create_image_with_properties;
    layer->clCreateImage2D = create_image_2d;
    layer->clCreateImage3D = create_image_3d;
}
