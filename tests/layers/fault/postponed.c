/*
 * Faults of a driver that prepares a blocked command only when it is unblocked: by then its arguments
 * may have changed.
 *
 * A command behind a user event of the application's is kept, and two markers take its place. When
 * the application completes that event, the command goes to the side queue, between the markers.
 */
#include "chain.h"
#include "kept.h"

#include <stdlib.h>

static cl_icd_dispatch next;
static stage *next_stage;

static struct postponed {
    struct postponed *next;
    struct kept *kept;
    cl_command_queue side;
    /* The application's event, the first marker, and what the second marker waits for. */
    cl_event gate, turn, done;
    cl_event first_awaited;
} *postponed_commands;

static bool is_postponed(const struct command *command)
{
    switch (command->type) {
    case CL_COMMAND_FILL_IMAGE:
        return PLANTED(fill_color_read_late) || PLANTED(fill_region_read_late);
    case CL_COMMAND_FILL_BUFFER:
        return PLANTED(fill_pattern_read_late);
    case CL_COMMAND_COPY_IMAGE:
        return PLANTED(copy_origin_read_late);
    case CL_COMMAND_COPY_IMAGE_TO_BUFFER:
        return PLANTED(wait_list_read_late);
    case CL_COMMAND_NDRANGE_KERNEL:
        return PLANTED(kernel_arguments_read_late);
    }
    return false;
}

static cl_int postpone(struct command *command)
{
    struct queue *queue = find_queue(command->queue);
    struct kept *kept = command->gate && is_postponed(command) && side_queue(queue) ? keep_command(command) : NULL;
    if (!kept)
        return next_stage(command);

    struct postponed *postponed = allocate(sizeof *postponed), **link = &postponed_commands;
    while (*link)
        link = &(*link)->next;
    *link = postponed;
    postponed->kept = kept;
    driver->clRetainCommandQueue(postponed->side = queue->side);
    keep_event(&postponed->gate, command->gate);
    postponed->done = driver->clCreateUserEvent(queue->context, NULL);
    postponed->first_awaited = command->wait_count ? *command->wait_list : NULL;

    struct chain chain = begin_chain(command, next_stage);
    add_wait(&chain, NULL);
    keep_event(&postponed->turn, chain.last);
    add_wait(&chain, postponed->done);
    return end_chain(&chain);
}

static void read_arguments_again(struct kept *kept, struct command *command)
{
    bool is_image_fill = command->type == CL_COMMAND_FILL_IMAGE;
    if (command->pattern && (is_image_fill ? PLANTED(fill_color_read_late) : PLANTED(fill_pattern_read_late)))
        peek(kept->pattern, kept->given.pattern, command->pattern_bytes);
    if (PLANTED(fill_region_read_late) && is_image_fill)
        peek(kept->region, kept->given.region, sizeof kept->region);
    if (PLANTED(copy_origin_read_late) && command->type == CL_COMMAND_COPY_IMAGE)
        peek(kept->from_origin, kept->given.from.origin, sizeof kept->from_origin);
    if (PLANTED(kernel_arguments_read_late) && command->kernel)
        take_present_arguments(kept, command);
}

/* A driver's own checks cannot be relied on for sizes near SIZE_MAX. */
static bool is_in_bounds(struct command *command)
{
    for EACH_USE(use, command) {
        const size_t *origin = use->routes & ANY_WRITE ? command->to.origin : command->from.origin;
        if (!command->kernel && use->object->shape & ANY_IMAGE
            && !fits(&use->object->image, box_at(origin, command->region)))
            return false;
    }
    return true;
}

/* A command whose arguments have become invalid does nothing. */
static void start(struct postponed *postponed, bool waits_for_turn)
{
    struct command command = postponed->kept->command;
    command.queue = postponed->side;
    command.wait_count = waits_for_turn;
    command.wait_list = waits_for_turn ? &postponed->turn : NULL;
    read_arguments_again(postponed->kept, &command);

    bool is_issued = is_in_bounds(&command) && issue(&command) == CL_SUCCESS;
    complete_after(postponed->done, is_issued ? command.event : postponed->turn);
    driver->clFlush(postponed->side);

    if (is_issued)
        driver->clReleaseEvent(command.event);
    keep_event(&postponed->gate, NULL);
    keep_event(&postponed->turn, NULL);
    driver->clReleaseCommandQueue(postponed->side);
    free_kept(postponed->kept);
    free(postponed);
}

static bool has_lost_wait_list(const struct postponed *postponed)
{
    cl_event first = postponed->first_awaited;
    if (PLANTED(wait_list_read_late) && first && postponed->kept->given.type == CL_COMMAND_COPY_IMAGE_TO_BUFFER)
        peek(&first, postponed->kept->given.wait_list, sizeof first);
    return first != postponed->first_awaited;
}

/* One of the two is NULL. */
static void start_commands(cl_event opened, cl_command_queue flushed)
{
    LOCKED;
    for (struct postponed **link = &postponed_commands, *postponed; (postponed = *link);) {
        if (opened ? postponed->gate == opened
                   : postponed->kept->given.queue == flushed && has_lost_wait_list(postponed)) {
            *link = postponed->next;
            start(postponed, opened);
        } else {
            link = &postponed->next;
        }
    }
}

/* Locked throughout, or another thread could postpone a command that nothing would start. */
static cl_int CL_API_CALL set_user_event_status(cl_event event, cl_int status)
{
    LOCKED;
    start_commands(event, NULL);
    return next.clSetUserEventStatus(event, status);
}

static cl_int CL_API_CALL flush(cl_command_queue queue)
{
    start_commands(NULL, queue);
    return next.clFlush(queue);
}

void install_postponed(cl_icd_dispatch *layer)
{
    next = *layer;
    next_stage = add_stage(postpone);
    layer->clSetUserEventStatus = set_user_event_status;
    layer->clFlush = flush;
}
