/* Waits that a driver takes for redundant, because of what it remembers of earlier commands. */
#include "chain.h"

static cl_icd_dispatch next;
static stage *next_stage;

/* The other queue that this one waited for last, or NULL. Only to compare. */
static cl_command_queue *awaited_queue(struct queue *queue)
{
    return queue_data(queue, DEPENDENCIES, sizeof(cl_command_queue));
}

static bool is_awaited_already(const struct command *command, cl_uint index)
{
    cl_command_queue awaited = *awaited_queue(find_queue(command->queue));
    return awaited && queue_of(command->wait_list[index]) == awaited;
}

static cl_int wait_once_per_queue(struct command *command, struct queue *queue)
{
    cl_int error = pass_without(next_stage, command, is_awaited_already);
    for (cl_uint i = 0; error == CL_SUCCESS && i < command->wait_count; i++) {
        cl_command_queue producer = queue_of(command->wait_list[i]);
        if (producer && producer != command->queue)
            *awaited_queue(queue) = producer;
    }
    return error;
}

static cl_int CL_API_CALL finish(cl_command_queue handle)
{
    {
        LOCKED;
        struct queue *queue = find_queue(handle);
        if (queue)
            *awaited_queue(queue) = NULL;
    }
    return next.clFinish(handle);
}

/* The driver gets markers for barriers, and the layer makes each command wait for the latest. */
static cl_int keep_one_barrier(struct command *command, struct queue *queue)
{
    cl_event *latest = &queue->kept[DEPENDENCIES];
    if (command->type != CL_COMMAND_BARRIER)
        return *latest && !waits_for_whole_queue(command) ? pass_after(next_stage, command, *latest)
                                                          : next_stage(command);
    command->type = CL_COMMAND_MARKER;
    cl_int error = next_stage(command);
    if (error == CL_SUCCESS)
        keep_event(latest, command->event);
    return error;
}

static bool migrates_nothing(struct command *command)
{
    if (command->type != CL_COMMAND_MIGRATE_MEM_OBJECTS || command->flags || !command->use_count
        || command->use_count != command->migrated_count)
        return false;
    for EACH_USE(use, command)
        if (!(use->object->last_routes & (BY_KERNEL_READ | BY_KERNEL_WRITE | BY_COPY_FROM | BY_COPY_TO | BY_FILL
                                          | BY_MIGRATION_TO_DEVICE)))
            return false;
    return true;
}

static bool is_any(const struct command *command, cl_uint index)
{
    (void)command;
    (void)index;
    return true;
}

static cl_int run_command(struct command *command)
{
    struct queue *queue = find_queue(command->queue);
    if (PLANTED(idle_migration_drops_wait_list) && command->wait_count && migrates_nothing(command)) {
        command->type = CL_COMMAND_MARKER;
        return pass_without(next_stage, command, is_any);
    }
    if (PLANTED(second_barrier_replaces_first) && queue->is_out_of_order)
        return keep_one_barrier(command, queue);
    if (PLANTED(second_wait_for_queue_ignored) && !queue->is_out_of_order)
        return wait_once_per_queue(command, queue);
    return next_stage(command);
}

void install_dependencies(cl_icd_dispatch *layer)
{
    install_holding(layer);
    next = *layer;
    next_stage = add_stage(run_command);
    layer->clFinish = finish;
}
