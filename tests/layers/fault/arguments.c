/* Faults that follow from the images that a kernel is given, which are taken to come first. */
#include "fault.h"
#include "image.h"

static cl_icd_dispatch next;

/* The handles that began this thread's latest arguments. A released one is NULL. */
static _Thread_local cl_mem leading[7];
static _Thread_local cl_uint leading_count;

static cl_int CL_API_CALL set_kernel_arg(cl_kernel kernel, cl_uint index, size_t size,
                                         const void *value)
{
    if (index == 0)
        leading_count = 0;
    if (index == leading_count && size == sizeof(cl_mem) && value) {
        if (index < COUNT_OF(leading))
            leading[leading_count++] = *(const cl_mem *)value;
        else if (PLANTED(eighth_image_aliased))
            value = &leading[index - 1];
    }
    return next.clSetKernelArg(kernel, index, size, value);
}

static cl_int CL_API_CALL release_mem_object(cl_mem object)
{
    if (object == leading[0])
        leading[0] = NULL;
    return next.clReleaseMemObject(object);
}

static cl_int CL_API_CALL write_image(cl_command_queue queue, cl_mem handle, cl_bool blocking,
                                      const size_t *origin, const size_t *region, size_t row_pitch,
                                      size_t slice_pitch, const void *data, EVENT_PARAMS)
{
    if (PLANTED(write_after_kernel_dropped) && handle && handle == leading[0])
        return enqueue_nothing(queue, EVENT_ARGS);
    return next.clEnqueueWriteImage(queue, handle, blocking, origin, region, row_pitch, slice_pitch,
                                    data, EVENT_ARGS);
}

void install_arguments(cl_icd_dispatch *layer)
{
    next = *layer;
    layer->clSetKernelArg = set_kernel_arg;
    layer->clReleaseMemObject = release_mem_object;
    layer->clEnqueueWriteImage = write_image;
}
