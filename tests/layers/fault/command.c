#include "command.h"
#include "kernels.h"
#include "recordings.h"

#include <stdlib.h>
#include <string.h>

static stage *first_stage = issue;

/* The finished table, so that a blocking command's wait meets the groups that watch waits. */
static const cl_icd_dispatch *whole_layer;

stage *add_stage(stage *first)
{
    stage *second = first_stage;
    first_stage = first;
    return second;
}

void redirect(struct command *command, struct use *use, cl_mem substitute)
{
    if (command->kernel)
        use->substitute = substitute;
    else if (use->routes & (ANY_WRITE | BY_READ_UNMAP))
        command->to.handle = substitute;
    else
        command->from.handle = substitute;
}

cl_int pass_after(stage *next_stage, struct command *command, cl_event event)
{
    const cl_event *given = command->wait_list;
    cl_event *list = allocate((command->wait_count + 1) * sizeof *list);
    if (given)
        memcpy(list, given, command->wait_count * sizeof *list);
    list[command->wait_count++] = event;
    command->wait_list = list;
    cl_int error = next_stage(command);
    command->wait_count--;
    command->wait_list = given;
    free(list);
    return error;
}

size_t color_bytes(cl_mem image)
{
    LOCKED;
    struct object *object = find_object(image);
    return object && object->image.format.image_channel_order != CL_DEPTH ? sizeof(cl_float4) : sizeof(cl_float);
}

static void add_use(struct command *command, struct object *object, unsigned routes, cl_uint argument)
{
    if (object && command->use_count < MAX_USES)
        command->uses[command->use_count++] = (struct use){object, routes, argument, NULL};
}

static void find_kernel_uses(struct command *command)
{
    struct kernel *kernel = find_kernel(command->kernel);
    for (cl_uint i = 0; kernel && i < kernel->argument_count; i++) {
        struct object *object = bound_object(kernel->arguments[i].present);
        unsigned routes = kernel->arguments[i].routes;
        add_use(command, object, object && object->flags & CL_MEM_READ_ONLY ? BY_KERNEL_READ : routes, i);
    }
}

static void find_migration_uses(struct command *command)
{
    unsigned routes = command->flags & CL_MIGRATE_MEM_OBJECT_HOST ? BY_MIGRATION_TO_HOST : BY_MIGRATION_TO_DEVICE;
    if (command->flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)
        routes = BY_DISCARD;
    for (cl_uint i = 0; command->migrated && i < command->migrated_count; i++)
        add_use(command, find_object(command->migrated[i]), routes, 0);
}

static void find_unmap_use(struct command *command)
{
    struct object *object = find_object(command->to.handle);
    struct mapping *mapping = object ? object->mappings : NULL;
    while (mapping && mapping->pointer != command->host)
        mapping = mapping->older;
    if ((command->mapping = mapping))
        add_use(command, object, mapping->flags == CL_MAP_READ ? BY_READ_UNMAP : BY_WRITE_UNMAP, 0);
}

static unsigned source_routes(const struct command *command)
{
    if (command->type != CL_COMMAND_MAP_BUFFER && command->type != CL_COMMAND_MAP_IMAGE)
        return command->to.handle ? BY_COPY_FROM : BY_DOWNLOAD;
    if (command->flags & CL_MAP_WRITE_INVALIDATE_REGION)
        return BY_INVALIDATING_MAP;
    return command->flags == CL_MAP_READ ? BY_READ_MAP : BY_WRITE_MAP;
}

static unsigned target_routes(const struct command *command, const struct object *object)
{
    if (command->pattern)
        return BY_FILL | (memcmp(command->region, object->image.size, sizeof object->image.size) ? 0 : BY_CLEAR);
    bool is_rect = command->type == CL_COMMAND_WRITE_BUFFER_RECT || command->type == CL_COMMAND_COPY_BUFFER_RECT;
    return (command->from.handle ? BY_COPY_TO : BY_UPLOAD) | (is_rect ? BY_RECT_WRITE : 0);
}

/* The bounds of buffers are left to the driver. */
static bool is_in_bounds(const struct object *object, struct place place, const size_t *region)
{
    return !object
        || (place.origin && region
            && (object->shape & ANY_BUFFER || fits(&object->image, box_at(place.origin, region))));
}

void find_uses(struct command *command)
{
    struct object *from = find_object(command->from.handle), *to = find_object(command->to.handle);
    if (command->type == CL_COMMAND_NDRANGE_KERNEL) {
        find_kernel_uses(command);
    } else if (command->type == CL_COMMAND_MIGRATE_MEM_OBJECTS) {
        find_migration_uses(command);
    } else if (command->type == CL_COMMAND_UNMAP_MEM_OBJECT) {
        find_unmap_use(command);
    } else if (is_in_bounds(from, command->from, command->region) && is_in_bounds(to, command->to, command->region)) {
        add_use(command, from, source_routes(command), 0);
        add_use(command, to, to ? target_routes(command, to) : 0, 0);
    }
}

static bool has_valid_wait_list(const struct command *command, const struct queue *queue)
{
    if (!command->wait_count != !command->wait_list)
        return false;
    for (cl_uint i = 0; i < command->wait_count; i++) {
        cl_context context = NULL;
        if (command->wait_list[i])
            driver->clGetEventInfo(command->wait_list[i], CL_EVENT_CONTEXT, sizeof context, &context, NULL);
        if (context != queue->context)
            return false;
    }
    return true;
}

static void update_mappings(struct command *command, bool is_map)
{
    struct mapping *mapping = command->mapping, **link = &command->uses[0].object->mappings;
    if (is_map) {
        mapping->pointer = command->host;
        mapping->older = *link;
        *link = mapping;
        return;
    }
    while (*link != mapping)
        link = &(*link)->older;
    *link = mapping->older;
    free_mapping(mapping);
}

static cl_int run_stages(struct command *command, bool is_event_wanted)
{
    LOCKED;
    struct queue *queue = find_queue(command->queue);
    if (!queue || !has_valid_wait_list(command, queue))
        return issue(command);

    cl_command_type type = command->type;
    bool is_map = type == CL_COMMAND_MAP_BUFFER || type == CL_COMMAND_MAP_IMAGE;
    cl_event gate = command->gate = gate_before(queue, command->wait_count, command->wait_list);
    find_uses(command);
    if (is_map && command->use_count) {
        command->mapping = allocate(sizeof *command->mapping);
        command->mapping->flags = command->flags;
    }

    cl_int error = first_stage(command);
    if (error != CL_SUCCESS) {
        if (is_map && command->mapping)
            free_mapping(command->mapping);
        return error;
    }

    for EACH_USE(use, command) {
        use->object->all_routes |= use->routes;
        use->object->last_routes = use->routes;
    }
    if (command->mapping)
        update_mappings(command, is_map);
    if (is_event_wanted)
        remember_event(command->event, type, gate, *command->timed);
    if (!queue->is_out_of_order)
        keep_event(&queue->gate, gate);
    return CL_SUCCESS;
}

cl_int submit(struct command *command, cl_event *event_out)
{
    cl_event timed = NULL;
    command->timed = &timed;
    cl_int error = run_stages(command, event_out);
    command->timed = NULL;
    keep_event(&timed, NULL);
    if (error != CL_SUCCESS)
        return error;
    if (command->blocking)
        error = whole_layer->clWaitForEvents(1, &command->event);
    if (error == CL_SUCCESS && event_out)
        *event_out = command->event;
    else
        whole_layer->clReleaseEvent(command->event);
    return error;
}

void install_commands(cl_icd_dispatch *layer)
{
    whole_layer = layer;
    install_objects(layer);
    install_kernels(layer);
    install_queues(layer);
    install_enqueues(layer);
    install_recordings(layer);
}
