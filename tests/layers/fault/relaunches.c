/* Faults in the arguments that a kernel keeps from its last launch, or inherits as a clone. */
#include "fault.h"
#include "parameters.h"

static cl_icd_dispatch next;

/* A bit for the kind of each argument that was set since the last launch. */
static unsigned kinds_set(struct parameters *list)
{
    unsigned kinds = 0;
    for EACH_PARAMETER(parameter, list)
        kinds |= (unsigned)parameter->is_set_since_launch << kind_of(&parameter->present);
    return kinds;
}

static bool keeps_launched(const struct parameter *parameter, unsigned kinds)
{
    enum kind kind = kind_of(&parameter->present);
    if (kind != kind_of(&parameter->launched) || parameter->present.image == parameter->launched.image)
        return false;
    return (PLANTED(replaced_image_alone_ignored) && kind == IMAGE && kinds == 1 << IMAGE)
        || (PLANTED(replaced_sampler_needs_image_set) && kind == SAMPLER && !(kinds & 1 << IMAGE));
}

static bool forgets_sampler(const struct parameters *list, const struct parameter *parameter, unsigned kinds)
{
    return (PLANTED(clone_loses_samplers) && parameter->is_inherited)
        || (PLANTED(replaced_image_resets_sampler) && list->was_launched && kinds & 1 << IMAGE
            && !parameter->is_set_since_launch);
}

static cl_int relaunch(cl_command_queue queue, struct parameters *list)
{
    (void)queue;
    unsigned kinds = kinds_set(list);
    for EACH_PARAMETER(parameter, list) {
        if (PLANTED(clone_loses_local_memory) && parameter->is_inherited && is_local_memory(&parameter->present))
            return CL_INVALID_KERNEL_ARGS;
        if (list->was_launched && keeps_launched(parameter, kinds))
            substitute(list, parameter, &parameter->launched);
        parameter->is_lost |= kind_of(&parameter->present) == SAMPLER && forgets_sampler(list, parameter, kinds);
        if (parameter->is_lost)
            substitute_sampler(list, parameter, driver->clCreateSampler(context_of(list), CL_FALSE,
                                                                        CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL));
    }
    return CL_SUCCESS;
}

static cl_int CL_API_CALL set_kernel_arg(cl_kernel kernel, cl_uint index, size_t bytes, const void *value)
{
    LOCKED;
    struct parameters *list = parameters_of(kernel), *relative = list ? parameters_of(list->relative) : NULL;
    if (PLANTED(clone_shares_images) && relative && relative->relative == kernel
        && look_up(handle_in(value, bytes)).kind == IMAGE)
        next.clSetKernelArg(relative->kernel, index, bytes, value);
    return next.clSetKernelArg(kernel, index, bytes, value);
}

void install_relaunches(cl_icd_dispatch *layer)
{
    add_launch_hook(layer, relaunch);
    next = *layer;
    layer->clSetKernelArg = set_kernel_arg;
}
