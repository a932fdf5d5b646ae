#define _GNU_SOURCE
#include "kept.h"
#include "kernels.h"

#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

static void keep_sizes(const size_t **pointer, size_t *store, size_t count)
{
    if (*pointer)
        *pointer = memcpy(store, *pointer, count * sizeof *store);
}

static bool keep_kernel(struct kept *kept)
{
    struct kernel *kernel = find_kernel(kept->given.kernel);
    if (!kernel || kernel->argument_count > MAX_USES || kept->given.axes > 3)
        return false;
    if (!(kept->command.kernel = driver->clCloneKernel(kept->given.kernel, NULL)))
        return false;
    kept->kernel_serial = kernel->serial;
    for (cl_uint i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].is_sampler && kernel->arguments[i].present.handle)
            driver->clRetainSampler(kept->samplers[kept->sampler_count++] = kernel->arguments[i].present.handle);
    return true;
}

static bool is_fill_or_copy(const struct command *command)
{
    if (command->pattern)
        return command->use_count == 1 && command->pattern_bytes <= MAX_PATTERN_BYTES;
    return command->from.handle && command->to.handle && command->use_count == 2;
}

struct kept *keep_command(const struct command *given)
{
    struct kept *kept = allocate(sizeof *kept);
    struct command *command = &kept->command;
    *command = kept->given = *given;
    if (given->kernel ? !keep_kernel(kept) : !is_fill_or_copy(given)) {
        free(kept);
        return NULL;
    }

    command->wait_count = 0;
    command->wait_list = NULL;
    command->gate = NULL;
    command->timed = NULL;
    keep_sizes(&command->from.origin, kept->from_origin, 3);
    keep_sizes(&command->to.origin, kept->to_origin, 3);
    keep_sizes(&command->region, kept->region, 3);
    keep_sizes(&command->global_offset, kept->global_offset, command->axes);
    keep_sizes(&command->global_size, kept->global_size, command->axes);
    keep_sizes(&command->local_size, kept->local_size, command->axes);
    if (command->pattern)
        command->pattern = memcpy(kept->pattern, command->pattern, command->pattern_bytes);
    for EACH_USE(use, command) {
        hold_object(use->object);
        /* Another fault's substitute would not live long enough. */
        redirect(command, use, command->kernel ? NULL : use->object->handle);
    }
    return kept;
}

void free_kept(struct kept *kept)
{
    if (kept->command.kernel)
        driver->clReleaseKernel(kept->command.kernel);
    for (size_t i = 0; i < kept->sampler_count; i++)
        driver->clReleaseSampler(kept->samplers[i]);
    for EACH_USE(use, &kept->command)
        drop_object(use->object);
    free(kept);
}

bool take_present_arguments(const struct kept *kept, struct command *launch)
{
    struct kernel *kernel = find_kernel(kept->given.kernel);
    if (!kernel || kernel->serial != kept->kernel_serial)
        return false;
    bool differs = false;
    for EACH_USE(use, launch) {
        struct object *present = bound_object(kernel->arguments[use->argument].present);
        /* A kernel's input buffers may hold coordinates, which suit only the image that they came with. */
        bool is_input_buffer = use->object->shape & ANY_BUFFER && !(use->routes & BY_KERNEL_WRITE);
        if (present && present != use->object && !is_input_buffer && can_replace(present, use->object)) {
            redirect(launch, use, present->handle);
            differs = true;
        }
    }
    return differs;
}

void peek(void *to, const void *from, size_t bytes)
{
    process_vm_readv(getpid(), &(struct iovec){to, bytes}, 1, &(struct iovec){(void *)from, bytes}, 1, 0);
}
