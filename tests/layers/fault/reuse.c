/* Faults of a driver that skips work because it takes an earlier command's state for the present one. */
#include "chain.h"
#include "kept.h"
#include "kernels.h"

#include <string.h>

static stage *next_stage;

/* An object's latest fill: a memo's data. It has no pattern once the driver has seen another write. */
struct fill {
    struct box box;
    size_t pattern_bytes;
    unsigned char pattern[MAX_PATTERN_BYTES];
};

static cl_int fill_unless_repeated(struct command *command)
{
    struct memo *memo = &command->uses[0].object->memos[REUSE];
    struct fill fill = {box_at(command->to.origin, command->region), command->pattern_bytes, {0}};
    memcpy(fill.pattern, command->pattern, command->pattern_bytes);
    if (!memo->data)
        memo->data = allocate(sizeof fill);

    struct chain chain = begin_chain(command, next_stage);
    if (memcmp(memo->data, &fill, sizeof fill) && add_command(&chain))
        memcpy(memo->data, &fill, sizeof fill);
    return end_chain(&chain);
}

static cl_int watch_fills(struct command *command)
{
    if (command->pattern && command->use_count && command->uses[0].object->shape & ANY_PLAIN
        && command->pattern_bytes <= MAX_PATTERN_BYTES)
        return fill_unless_repeated(command);
    for EACH_USE(use, command) {
        struct fill *fill = use->object->root->memos[REUSE].data;
        if (fill && use->routes & ANY_WRITE && (use->object->parent || !(use->routes & BY_COPY_TO)))
            fill->pattern_bytes = 0;
    }
    return next_stage(command);
}

static cl_uint sampler_state(cl_sampler sampler, cl_sampler_info name)
{
    cl_uint value = 0;
    driver->clGetSamplerInfo(sampler, name, sizeof value, &value, NULL);
    return value;
}

/* A memo's state is the filter in the image's descriptor. Returns a sampler to use instead, or NULL. */
static cl_sampler stale_sampler(struct object *image, cl_sampler given)
{
    unsigned *kept = &image->memos[REUSE].state;
    cl_filter_mode filter = sampler_state(given, CL_SAMPLER_FILTER_MODE);
    cl_addressing_mode addressing = sampler_state(given, CL_SAMPLER_ADDRESSING_MODE);
    /* Without addressing, another filter could read outside the image. */
    if (!*kept || image->last_routes != BY_KERNEL_READ || addressing == CL_ADDRESS_NONE)
        *kept = filter;
    if (*kept == filter)
        return NULL;
    return driver->clCreateSampler(image->context, sampler_state(given, CL_SAMPLER_NORMALIZED_COORDS), addressing,
                                   *kept, NULL);
}

static cl_int watch_samplers(struct command *command)
{
    struct kernel *kernel = find_kernel(command->kernel);
    struct object *image = NULL;
    for EACH_USE(use, command)
        if (!image && use->object->shape & ANY_IMAGE && use->routes == BY_KERNEL_READ)
            image = use->object;
    if (!kernel || !image)
        return next_stage(command);

    cl_uint index = 0;
    while (index < kernel->argument_count && !kernel->arguments[index].is_sampler)
        index++;
    cl_sampler given = index < kernel->argument_count ? kernel->arguments[index].present.handle : NULL;
    if (!given)
        image->memos[REUSE].state = 0;
    cl_sampler stale = given ? stale_sampler(image, given) : NULL;
    if (!stale)
        return next_stage(command);

    driver->clSetKernelArg(command->kernel, index, sizeof stale, &stale);
    cl_int error = next_stage(command);
    driver->clSetKernelArg(command->kernel, index, sizeof given, &given);
    driver->clReleaseSampler(stale);
    return error;
}

void install_reuse(cl_icd_dispatch *layer)
{
    (void)layer;
    next_stage = add_stage(PLANTED(repeated_fill_skipped_after_copy) ? watch_fills : watch_samplers);
}
