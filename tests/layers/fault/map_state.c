/* Faults in what a driver knows of a mapping between its map and its unmap. */
#include "chain.h"

static stage *next_stage;

static bool is_never_written_back(const struct use *map)
{
    return PLANTED(invalidated_buffer_not_written_back) && map->routes == BY_INVALIDATING_MAP
        && map->object->shape & ANY_BUFFER && !(map->object->root->flags & CL_MEM_ALLOC_HOST_PTR);
}

static cl_int map(struct command *command)
{
    const struct use *use = command->uses;
    struct mapping *mapping = command->mapping;
    struct chain chain = begin_chain(command, next_stage);
    mapping->queue = command->queue;
    mapping->box = box_at(command->from.origin, command->region);
    if (is_never_written_back(use)
        || (PLANTED(unmap_on_other_queue_lost) && use->routes & ANY_WRITE_MAP && use->object->shape & ANY_IMAGE))
        mapping->before = add_snapshot(&chain, use->object);
    add_command(&chain);
    return end_chain(&chain);
}

static cl_int unmap(struct command *command)
{
    const struct object *object = command->uses[0].object;
    const struct mapping *mapping = command->mapping;
    struct chain chain = begin_chain(command, next_stage);
    if (add_command(&chain) && mapping->before && (object->shape & ANY_BUFFER || mapping->queue != command->queue))
        add_box_copy(&chain, object, mapping->before, object->handle, mapping->box);
    return end_chain(&chain);
}

static cl_int launch(struct command *command)
{
    cl_mem garbage[MAX_USES] = {NULL};
    for (size_t i = 0; i < command->use_count; i++) {
        struct use *use = &command->uses[i];
        const struct object *object = use->object;
        if (object->shape == PLAIN_IMAGE && use->routes == BY_KERNEL_READ && object->mappings
            && object->mappings->flags == CL_MAP_READ && (garbage[i] = create_garbage_twin(object)))
            redirect(command, use, garbage[i]);
    }
    cl_int error = next_stage(command);
    for (size_t i = 0; i < command->use_count; i++)
        if (garbage[i])
            driver->clReleaseMemObject(garbage[i]);
    return error;
}

static cl_int run_command(struct command *command)
{
    if (command->mapping)
        return command->type == CL_COMMAND_UNMAP_MEM_OBJECT ? unmap(command) : map(command);
    return PLANTED(read_mapped_image_unreadable) && command->kernel ? launch(command) : next_stage(command);
}

void install_map_state(cl_icd_dispatch *layer)
{
    (void)layer;
    next_stage = add_stage(run_command);
}
