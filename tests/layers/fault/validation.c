/* Illegal calls that are accepted, or refused with another error. The driver says which calls are illegal. */
#include "fault.h"
#include "image.h"
#include "parameters.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>

static cl_icd_dispatch next;

/* Without argument information every parameter is NO_OBJECT. */
static enum kind declared_kind(cl_kernel kernel, cl_uint index)
{
    char type[256] = "";
    driver->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL);
    return strchr(type, '*') ? BUFFER : strstr(type, "image") ? IMAGE : strstr(type, "sampler_t") ? SAMPLER : NO_OBJECT;
}

static bool accepts_for_image(cl_int error, size_t bytes, const void *value)
{
    cl_mem given = handle_in(value, bytes);
    enum kind kind = look_up(given).kind;
    if (bytes != sizeof given)
        return PLANTED(long_image_argument_accepted) && bytes > sizeof given;
    if (kind != IMAGE)
        return (PLANTED(buffer_for_image_accepted) && kind == BUFFER) || (PLANTED(null_image_accepted) && value && !given);
    if (error == CL_INVALID_ARG_VALUE)
        return PLANTED(read_only_image_accepted_for_writes) && flags_of(given) & CL_MEM_READ_ONLY;
    return PLANTED(other_image_type_accepted);
}

/* Lets a launch succeed. The image lives until this thread needs another. */
static void set_stand_in(cl_kernel kernel, cl_uint index, cl_mem given)
{
    static _Thread_local cl_mem stand_in;
    cl_context context = NULL;
    struct image image = describe(given);
    driver->clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof context, &context, NULL);
    if (stand_in)
        driver->clReleaseMemObject(stand_in);
    stand_in = create_like(context, &image, image.format);
    next.clSetKernelArg(kernel, index, sizeof stand_in, &stand_in);
}

static cl_int CL_API_CALL set_kernel_arg(cl_kernel kernel, cl_uint index, size_t bytes, const void *value)
{
    cl_int error = next.clSetKernelArg(kernel, index, bytes, value);
    enum kind declared = error == CL_SUCCESS ? NO_OBJECT : declared_kind(kernel, index);
    if (declared == IMAGE && accepts_for_image(error, bytes, value)) {
        if (error == CL_INVALID_ARG_VALUE)
            set_stand_in(kernel, index, handle_in(value, bytes));
        return CL_SUCCESS;
    }
    if (PLANTED(image_for_buffer_accepted) && declared == BUFFER && look_up(handle_in(value, bytes)).kind == IMAGE)
        return CL_SUCCESS;
    if (PLANTED(short_sampler_argument_accepted) && declared == SAMPLER && bytes < sizeof(cl_sampler))
        return CL_SUCCESS;
    if (PLANTED(missing_sampler_value_crashes) && declared == SAMPLER && !value) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    if (PLANTED(null_sampler_wrong_error) && error == CL_INVALID_SAMPLER && value)
        return CL_INVALID_MEM_OBJECT;
    if (PLANTED(short_image_argument_wrong_error) && declared == IMAGE && bytes < sizeof(cl_mem))
        return CL_INVALID_VALUE;
    if (PLANTED(missing_value_is_invalid_arg_value) && (declared == IMAGE || declared == SAMPLER) && !value)
        return CL_INVALID_ARG_VALUE;
    return error;
}

static cl_int check_arguments(cl_command_queue queue, struct parameters *list)
{
    (void)queue;
    for (cl_uint i = 0; i < list->count; i++) {
        enum kind unset = list->at[i].present.bytes ? NO_OBJECT : declared_kind(list->kernel, i);
        if (PLANTED(unset_image_wrong_error) && unset == IMAGE)
            return CL_INVALID_MEM_OBJECT;
        if (PLANTED(unset_sampler_accepted) && unset == SAMPLER)
            substitute_sampler(list, &list->at[i], driver->clCreateSampler(context_of(list), CL_FALSE,
                                                                           CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, NULL));
    }
    return CL_SUCCESS;
}

static cl_int CL_API_CALL read_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                                     const size_t *region, size_t row_pitch, size_t slice_pitch, void *data,
                                     EVENT_PARAMS)
{
    cl_int error = next.clEnqueueReadImage(queue, image, blocking, origin, region, row_pitch, slice_pitch, data,
                                           EVENT_ARGS);
    if (PLANTED(buffer_image_host_access_unchecked) && error == CL_INVALID_OPERATION
        && describe(image).type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return enqueue_nothing(queue, EVENT_ARGS);
    return error;
}

static cl_int CL_API_CALL copy_image(cl_command_queue queue, cl_mem source, cl_mem target,
                                     const size_t *source_origin, const size_t *target_origin,
                                     const size_t *region, EVENT_PARAMS)
{
    cl_int error = next.clEnqueueCopyImage(queue, source, target, source_origin, target_origin, region, EVENT_ARGS);
    if (PLANTED(volume_copy_overlap_accepted) && error == CL_MEM_COPY_OVERLAP
        && describe(source).type == CL_MEM_OBJECT_IMAGE3D)
        return enqueue_nothing(queue, EVENT_ARGS);
    return error;
}

void install_validation(cl_icd_dispatch *layer)
{
    add_launch_hook(layer, check_arguments);
    next = *layer;
    layer->clSetKernelArg = set_kernel_arg;
    layer->clEnqueueReadImage = read_image;
    layer->clEnqueueCopyImage = copy_image;
}
