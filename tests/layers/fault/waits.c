/* Commands that do not wait for all that they should. */
#include "chain.h"

#include <stdatomic.h>
#include <unistd.h>

static cl_icd_dispatch next;
static stage *next_stage;

/* For `gates_wait_for_early_commands`: the latest command that lost a wait, and whether the next one has. */
static cl_event early_command;
static bool has_dropped;

static bool is_copy(const struct command *command)
{
    return command->from.handle && command->to.handle;
}

static bool is_download(cl_command_type type)
{
    return type == CL_COMMAND_READ_BUFFER || type == CL_COMMAND_READ_BUFFER_RECT || type == CL_COMMAND_READ_IMAGE;
}

static bool is_ignored(const struct command *command, cl_uint index)
{
    cl_event event = command->wait_list[index];
    cl_command_type type = command->type, producer = command_of(event);
    bool is_own = queue_of(event) == command->queue, is_foreign = !is_own && producer != CL_COMMAND_USER;

    return (PLANTED(copy_to_image_ignores_wait_list) && type == CL_COMMAND_COPY_BUFFER_TO_IMAGE)
        || (PLANTED(image_fill_ignores_wait_list) && type == CL_COMMAND_FILL_IMAGE && is_foreign)
        || (PLANTED(rect_read_ignores_wait_list) && type == CL_COMMAND_READ_BUFFER_RECT)
        || (PLANTED(kernel_ignores_other_queues) && command->kernel && is_foreign)
        || (PLANTED(read_waits_for_first_event_only) && is_download(type) && index > 0)
        || (PLANTED(copy_waits_for_last_event_only) && is_copy(command) && index + 1 < command->wait_count)
        || (PLANTED(copy_ignores_user_event) && is_copy(command) && producer == CL_COMMAND_USER)
        || (PLANTED(image_copy_ignores_other_queues) && type == CL_COMMAND_COPY_IMAGE && is_foreign)
        || (PLANTED(own_queue_event_ignored) && is_copy(command) && is_own)
        || (PLANTED(read_event_ignored) && is_download(producer) && !is_marker_or_barrier(command))
        || (PLANTED(marker_event_ignored) && producer == CL_COMMAND_MARKER && is_foreign)
        || (PLANTED(marker_ignores_wait_list) && type == CL_COMMAND_MARKER && is_foreign)
        || (PLANTED(barrier_ignores_other_queues) && type == CL_COMMAND_BARRIER && is_foreign);
}

/* With `dropped_wait_sometimes_holds`, a command that would not wait does so now and then. */
static bool is_dropped(const struct command *command, cl_uint index)
{
    enum { PERIOD = 25 };
    static atomic_uint count;
    bool drops = is_ignored(command, index) && !(PLANTED(dropped_wait_sometimes_holds) && ++count % PERIOD == 0);
    has_dropped |= drops;
    return drops;
}

static cl_int note_early_command(struct command *command)
{
    cl_int error = next_stage(command);
    if (error == CL_SUCCESS && has_dropped && PLANTED(gates_wait_for_early_commands))
        keep_event(&early_command, command->event);
    has_dropped = false;
    return error;
}

static bool has_pending_early_command(void)
{
    LOCKED;
    return is_pending(early_command);
}

/* The wait has a limit, since the command may be behind this user event by another route. */
static cl_int CL_API_CALL set_user_event_status(cl_event event, cl_int status)
{
    for (int milliseconds = 0; milliseconds < 50 && has_pending_early_command(); milliseconds++)
        usleep(1000);
    return next.clSetUserEventStatus(event, status);
}

/* Only while the queue is stalled, and only past the commands of the queue itself. */
static bool overtakes(const struct command *command, const struct queue *queue)
{
    if (!is_pending(queue->gate) || command->wait_count || !command->use_count)
        return false;
    unsigned last_routes = command->uses[0].object->last_routes;
    return (PLANTED(write_overtakes_queued_reader) && command->uses[0].routes & BY_UPLOAD && last_routes & ANY_READ)
        || (PLANTED(read_overtakes_queued_fill) && is_download(command->type) && last_routes & BY_FILL);
}

static cl_int run_command(struct command *command)
{
    struct queue *queue = find_queue(command->queue);
    cl_event *latest = &queue->kept[WAITS];
    if (overtakes(command, queue))
        return pass_out_of_turn(next_stage, command);
    if (PLANTED(barrier_is_only_a_marker) && command->type == CL_COMMAND_BARRIER)
        command->type = CL_COMMAND_MARKER;

    bool waits_for_latest = *latest && queue->is_out_of_order && waits_for_whole_queue(command);
    cl_int error = waits_for_latest ? pass_after(next_stage, command, *latest)
                                    : pass_without(note_early_command, command, is_dropped);
    if (error == CL_SUCCESS && PLANTED(empty_list_means_last_command))
        keep_event(latest, command->event);
    return error;
}

void install_waits(cl_icd_dispatch *layer)
{
    next = *layer;
    if (PLANTED(gates_wait_for_early_commands))
        layer->clSetUserEventStatus = set_user_event_status;
    next_stage = add_stage(run_command);
}
