/* Launches that use something other than the kernel's present arguments. */
#include "command.h"
#include "kernels.h"

#include <stdlib.h>

static stage *next_stage;

static bool has_same_buffers(const struct kernel *kernel)
{
    for (const struct argument *argument = kernel->arguments; argument < kernel->arguments + kernel->argument_count; argument++) {
        const struct object *object = bound_object(argument->present);
        if (object && object->shape & ANY_BUFFER && object != bound_object(argument->launched))
            return false;
    }
    return true;
}

static bool keeps_binding(const struct kernel *kernel, const struct object *earlier, const struct object *object)
{
    if (!earlier || earlier == object || !can_replace(earlier, object))
        return false;
    return (PLANTED(binding_cache_confuses_aliases) && earlier->root == object->root)
        || (PLANTED(relaunch_keeps_images) && has_same_buffers(kernel))
        || (PLANTED(clone_keeps_original_images) && kernel->is_unlaunched_clone && object->shape & ANY_IMAGE);
}

static void zero_inherited_values(cl_kernel handle, const struct kernel *kernel)
{
    for (cl_uint i = 0; i < kernel->argument_count; i++) {
        const struct argument *argument = &kernel->arguments[i];
        if (argument->is_value && argument->is_inherited) {
            void *zeros = allocate(argument->bytes);
            driver->clSetKernelArg(handle, i, argument->bytes, zeros);
            free(zeros);
        }
    }
}

static cl_int run_command(struct command *command)
{
    struct kernel *kernel = find_kernel(command->kernel);
    if (!kernel)
        return next_stage(command);
    if (PLANTED(clone_loses_value_arguments))
        zero_inherited_values(command->kernel, kernel);
    for EACH_USE(use, command) {
        struct argument *argument = &kernel->arguments[use->argument];
        struct object *earlier = bound_object(argument->launched);
        if (keeps_binding(kernel, earlier, use->object))
            redirect(command, use, earlier->handle);
        else
            argument->launched = argument->present;
    }
    kernel->is_unlaunched_clone = false;
    return next_stage(command);
}

void install_bindings(cl_icd_dispatch *layer)
{
    (void)layer;
    next_stage = add_stage(run_command);
}
