#include "parameters.h"

#include <string.h>

static cl_icd_dispatch next;
static struct table kernels;
static launch_hook *hooks[4];
static size_t hook_count;

struct parameters *parameters_of(cl_kernel kernel)
{
    return find_entry(&kernels, kernel);
}

enum kind kind_of(const struct setting *setting)
{
    return look_up(setting->image).serial == setting->object.serial ? setting->object.kind : NO_OBJECT;
}

cl_kernel_arg_access_qualifier access_of(const struct parameters *list, const struct parameter *parameter)
{
    cl_kernel_arg_access_qualifier access;
    if (!driver->clGetKernelArgInfo(list->kernel, (cl_uint)(parameter - list->at),
                                    CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access, NULL))
        return access;
    cl_mem_flags flags = flags_of(parameter->present.image);
    return flags & CL_MEM_READ_ONLY ? CL_KERNEL_ARG_ACCESS_READ_ONLY
        : flags & CL_MEM_WRITE_ONLY ? CL_KERNEL_ARG_ACCESS_WRITE_ONLY
                                    : CL_KERNEL_ARG_ACCESS_READ_WRITE;
}

cl_uint sampler_mode(cl_sampler sampler, cl_sampler_info name)
{
    cl_uint value = 0;
    driver->clGetSamplerInfo(sampler, name, sizeof value, &value, NULL);
    return value;
}

cl_context context_of(const struct parameters *list)
{
    cl_context context = NULL;
    driver->clGetKernelInfo(list->kernel, CL_KERNEL_CONTEXT, sizeof context, &context, NULL);
    return context;
}

void substitute(struct parameters *list, struct parameter *parameter, const struct setting *setting)
{
    next.clSetKernelArg(list->kernel, (cl_uint)(parameter - list->at), setting->bytes,
                        setting->has_value ? setting->value : NULL);
    parameter->is_substituted = true;
}

void substitute_image(struct parameters *list, struct parameter *parameter, cl_mem image)
{
    if ((parameter->own_image = image))
        substitute(list, parameter, &(struct setting){sizeof image, true, .image = image});
}

void substitute_sampler(struct parameters *list, struct parameter *parameter, cl_sampler sampler)
{
    if ((parameter->own_sampler = sampler))
        substitute(list, parameter, &(struct setting){sizeof sampler, true, .sampler = sampler});
}

static void restore(struct parameters *list, struct parameter *parameter)
{
    const struct setting *present = &parameter->present;
    if (parameter->is_substituted && present->bytes && kind_of(present) == present->object.kind)
        substitute(list, parameter, present);
    if (parameter->own_image)
        driver->clReleaseMemObject(parameter->own_image);
    if (parameter->own_sampler)
        driver->clReleaseSampler(parameter->own_sampler);
    parameter->is_substituted = false;
    parameter->own_image = NULL;
    parameter->own_sampler = NULL;
}

static cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const size_t *offset,
                                 const size_t *global, const size_t *local, EVENT_PARAMS)
{
    LOCKED;
    struct parameters *list = parameters_of(kernel);
    cl_int error = CL_SUCCESS;
    for (size_t i = 0; list && i < hook_count && error == CL_SUCCESS; i++)
        error = hooks[i](queue, list);
    if (error == CL_SUCCESS)
        error = next.clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, local, EVENT_ARGS);
    if (!list)
        return error;
    for EACH_PARAMETER(parameter, list) {
        if (!parameter->is_substituted)
            parameter->launched = parameter->present;
        parameter->is_set_since_launch = false;
        restore(list, parameter);
    }
    list->was_launched = true;
    return error;
}

static cl_int CL_API_CALL set_kernel_arg(cl_kernel kernel, cl_uint index, size_t bytes, const void *value)
{
    LOCKED;
    cl_int error = next.clSetKernelArg(kernel, index, bytes, value);
    struct parameters *list = parameters_of(kernel);
    if (error != CL_SUCCESS || !list || index >= list->count)
        return error;

    struct parameter *parameter = &list->at[index];
    parameter->present = (struct setting){bytes, value, look_up(handle_in(value, bytes)), {NULL}};
    if (value)
        memcpy(parameter->present.value, value, smaller(bytes, sizeof parameter->present.value));
    parameter->is_set_since_launch = true;
    parameter->is_inherited = parameter->is_lost = false;
    return CL_SUCCESS;
}

/* Returns the handle, which may be NULL. */
static cl_kernel remember(cl_kernel kernel, cl_kernel cloned)
{
    cl_uint count = 0;
    if (!kernel || driver->clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL))
        return kernel;

    LOCKED;
    struct parameters *original = parameters_of(cloned);
    struct parameters *list = add_entry(&kernels, kernel, sizeof *list + count * sizeof *list->at);
    list->kernel = kernel;
    list->relative = cloned;
    list->references = 1;
    list->count = count;
    for (cl_uint i = 0; original && i < count; i++) {
        list->at[i] = original->at[i];
        list->at[i].is_inherited = list->at[i].present.bytes > 0;
    }
    if (original)
        original->relative = kernel;
    return kernel;
}

static cl_kernel CL_API_CALL create_kernel(cl_program program, const char *name, cl_int *error_out)
{
    return remember(next.clCreateKernel(program, name, error_out), NULL);
}

static cl_kernel CL_API_CALL clone_kernel(cl_kernel original, cl_int *error_out)
{
    return remember(next.clCloneKernel(original, error_out), original);
}

static void count_reference(cl_kernel kernel, int change)
{
    LOCKED;
    struct parameters *list = parameters_of(kernel);
    if (list && !(list->references += (unsigned)change))
        remove_entry(&kernels, list);
}

static cl_int CL_API_CALL retain_kernel(cl_kernel kernel)
{
    count_reference(kernel, 1);
    return next.clRetainKernel(kernel);
}

static cl_int CL_API_CALL release_kernel(cl_kernel kernel)
{
    count_reference(kernel, -1);
    return next.clReleaseKernel(kernel);
}

void add_launch_hook(cl_icd_dispatch *layer, launch_hook *hook)
{
    hooks[hook_count++] = hook;
    if (hook_count > 1)
        return;
    install_handles(layer);
    next = *layer;
    layer->clCreateKernel = create_kernel;
    layer->clCloneKernel = clone_kernel;
    layer->clRetainKernel = retain_kernel;
    layer->clReleaseKernel = release_kernel;
    layer->clSetKernelArg = set_kernel_arg;
    layer->clEnqueueNDRangeKernel = launch;
}
