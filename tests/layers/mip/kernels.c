/* Fills the hidden parameters, and keeps them out of sight. */
#include "mip.h"

#include <stdio.h>
#include <string.h>

#define MAX_NAME 512

static bool parameter_name(cl_kernel kernel, cl_uint index, char name[MAX_NAME])
{
    return driver->clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_NAME, MAX_NAME, name, NULL)
        == CL_SUCCESS;
}

/* The parameters from `visible` up to `total` are the hidden ones. */
struct parameter_counts {
    cl_uint visible, total;
};

static struct parameter_counts count_parameters(cl_kernel kernel)
{
    struct parameter_counts counts = {0, 0};
    char name[MAX_NAME];
    driver->clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof counts.total, &counts.total, NULL);
    counts.visible = counts.total;
    while (counts.visible && parameter_name(kernel, counts.visible - 1, name)
           && strstr(name, HIDDEN_INFIX))
        counts.visible--;
    return counts;
}

static bool is_hidden(struct parameter_counts counts, cl_uint index)
{
    return index >= counts.visible && index < counts.total;
}

static cl_int set_hidden_sampling(cl_kernel kernel, cl_uint index, cl_sampler sampler)
{
    struct mip_sampling sampling = sampling_of(sampler);
    return driver->clSetKernelArg(kernel, index, sizeof sampling, &sampling);
}

/* Sets the level count at `index` and the `slots` - 1 images after it. */
static cl_int set_hidden_levels(cl_kernel kernel, cl_uint index, cl_uint slots, cl_mem image)
{
    struct mip_chain chain = chain_of(image);
    cl_int count = (cl_int)larger(chain.count, 1);
    if (chain.count > slots) {
        fprintf(stderr, "mip_layer: the image has %u levels; this program has room for %u\n",
                chain.count, slots);
        return CL_OUT_OF_RESOURCES;
    }
    cl_int error = driver->clSetKernelArg(kernel, index, sizeof count, &count);
    for (cl_uint slot = 1; slot < slots && error == CL_SUCCESS; slot++)
        error = driver->clSetKernelArg(kernel, index + slot, sizeof(cl_mem),
                                       &chain.level[smaller(slot, (size_t)count - 1)]);
    return error;
}

static cl_int CL_API_CALL set_kernel_arg(cl_kernel kernel, cl_uint index, size_t size,
                                         const void *value)
{
    struct parameter_counts counts = count_parameters(kernel);
    if (is_hidden(counts, index))
        return CL_INVALID_ARG_INDEX;

    char prefix[MAX_NAME + sizeof HIDDEN_INFIX], name[MAX_NAME];
    cl_int error = driver->clSetKernelArg(kernel, index, size, value);
    if (error != CL_SUCCESS || counts.visible == counts.total || !value
        || !parameter_name(kernel, index, prefix))
        return error;

    strcat(prefix, HIDDEN_INFIX);
    cl_uint first = 0, owned = 0;
    for (cl_uint i = counts.visible; i < counts.total; i++) {
        if (!parameter_name(kernel, i, name) || strncmp(name, prefix, strlen(prefix)))
            continue;
        if (!strcmp(name + strlen(prefix), "sampling"))
            return set_hidden_sampling(kernel, i, *(const cl_sampler *)value);
        if (owned++ == 0)
            first = i;
    }
    return owned ? set_hidden_levels(kernel, first, owned, *(const cl_mem *)value) : CL_SUCCESS;
}

static cl_int CL_API_CALL get_kernel_info(cl_kernel kernel, cl_kernel_info name, size_t capacity,
                                          void *out, size_t *size_out)
{
    cl_int error = driver->clGetKernelInfo(kernel, name, capacity, out, size_out);
    if (error == CL_SUCCESS && name == CL_KERNEL_NUM_ARGS && out)
        *(cl_uint *)out = count_parameters(kernel).visible;
    return error;
}

static cl_int CL_API_CALL get_kernel_arg_info(cl_kernel kernel, cl_uint index,
                                              cl_kernel_arg_info name, size_t capacity, void *out,
                                              size_t *size_out)
{
    if (is_hidden(count_parameters(kernel), index))
        return CL_INVALID_ARG_INDEX;
    return driver->clGetKernelArgInfo(kernel, index, name, capacity, out, size_out);
}

void install_kernels(cl_icd_dispatch *layer)
{
    layer->clSetKernelArg = set_kernel_arg;
    layer->clGetKernelInfo = get_kernel_info;
    layer->clGetKernelArgInfo = get_kernel_arg_info;
}
