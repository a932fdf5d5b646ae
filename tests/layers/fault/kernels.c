#include "kernels.h"

#include <string.h>

static struct table kernels;
static uint64_t kernel_count;

struct kernel *find_kernel(cl_kernel handle)
{
    return find_entry(&kernels, handle);
}

struct binding binding_of(cl_mem handle)
{
    struct object *object = find_object(handle);
    return (struct binding){handle, object ? object->created_at : 0};
}

struct object *bound_object(struct binding binding)
{
    struct object *object = find_object(binding.handle);
    return object && object->created_at == binding.object_created_at ? object : NULL;
}

/* A driver without argument information leaves every parameter a possible object, read and written. */
static struct argument describe_parameter(cl_kernel kernel, cl_uint index)
{
    cl_kernel_arg_address_qualifier space = CL_KERNEL_ARG_ADDRESS_GLOBAL;
    cl_kernel_arg_access_qualifier access = CL_KERNEL_ARG_ACCESS_NONE;
    cl_kernel_arg_type_qualifier qualifiers = 0;
    char type[sizeof "sampler_t"] = "";
    driver->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL);
    driver->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access, NULL);
    driver->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers, NULL);
    driver->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL);

    if (!strncmp(type, "sampler_t", sizeof type))
        return (struct argument){.is_sampler = true};
    if (access == CL_KERNEL_ARG_ACCESS_READ_ONLY)
        return (struct argument){.routes = BY_KERNEL_READ};
    if (access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY)
        return (struct argument){.routes = BY_KERNEL_WRITE};
    if (access == CL_KERNEL_ARG_ACCESS_NONE && space == CL_KERNEL_ARG_ADDRESS_PRIVATE)
        return (struct argument){.is_value = true};
    if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
        return (struct argument){0};
    bool is_const = space == CL_KERNEL_ARG_ADDRESS_CONSTANT || qualifiers & CL_KERNEL_ARG_TYPE_CONST;
    return (struct argument){.routes = BY_KERNEL_READ | (is_const ? 0 : BY_KERNEL_WRITE)};
}

/* Returns the handle, which may be NULL. */
static cl_kernel remember(cl_kernel handle, cl_kernel original_handle)
{
    cl_uint count = 0;
    if (!handle || driver->clGetKernelInfo(handle, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL))
        return handle;

    LOCKED;
    struct kernel *original = find_kernel(original_handle);
    struct kernel *kernel = add_entry(&kernels, handle, sizeof *kernel + count * sizeof(struct argument));
    kernel->references = 1;
    kernel->serial = ++kernel_count;
    kernel->is_unlaunched_clone = original;
    kernel->argument_count = count;
    for (cl_uint i = 0; i < count; i++) {
        kernel->arguments[i] = original ? original->arguments[i] : describe_parameter(handle, i);
        kernel->arguments[i].is_inherited = kernel->arguments[i].bytes > 0;
    }
    return handle;
}

static cl_kernel CL_API_CALL create_kernel(cl_program program, const char *name, cl_int *error_out)
{
    return remember(driver->clCreateKernel(program, name, error_out), NULL);
}

static cl_kernel CL_API_CALL clone_kernel(cl_kernel original, cl_int *error_out)
{
    return remember(driver->clCloneKernel(original, error_out), original);
}

static cl_int CL_API_CALL retain_kernel(cl_kernel handle)
{
    LOCKED;
    struct kernel *kernel = find_kernel(handle);
    if (kernel)
        kernel->references++;
    return driver->clRetainKernel(handle);
}

static cl_int CL_API_CALL release_kernel(cl_kernel handle)
{
    {
        LOCKED;
        struct kernel *kernel = find_kernel(handle);
        if (kernel && !--kernel->references)
            remove_entry(&kernels, kernel);
    }
    return driver->clReleaseKernel(handle);
}

static cl_int CL_API_CALL set_kernel_arg(cl_kernel handle, cl_uint index, size_t bytes, const void *value)
{
    LOCKED;
    cl_int error = driver->clSetKernelArg(handle, index, bytes, value);
    struct kernel *kernel = find_kernel(handle);
    if (error != CL_SUCCESS || !kernel || index >= kernel->argument_count)
        return error;

    struct argument *argument = &kernel->arguments[index];
    argument->bytes = bytes;
    argument->is_inherited = false;
    argument->present.handle = NULL;
    if (value && bytes == sizeof argument->present.handle)
        memcpy(&argument->present.handle, value, bytes);
    struct object *object = find_object(argument->present.handle);
    argument->present.object_created_at = object && argument->routes ? object->created_at : 0;
    return CL_SUCCESS;
}

void install_kernels(cl_icd_dispatch *layer)
{
    layer->clCreateKernel = create_kernel;
    layer->clCloneKernel = clone_kernel;
    layer->clRetainKernel = retain_kernel;
    layer->clReleaseKernel = release_kernel;
    layer->clSetKernelArg = set_kernel_arg;
}
