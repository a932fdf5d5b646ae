/*
 * Faults of a driver whose queued commands do not keep their objects alive.
 *
 * Such a command goes to the driver, but does not complete until the host waits for it (holding.h). If
 * its object has been released by then, it first runs again on a queue of its own, with what took its place.
 */
#include "chain.h"
#include "holding.h"
#include "kept.h"

#include <stdlib.h>

static stage *next_stage;

struct queued {
    struct kept *kept;
    cl_context context;
    cl_device_id device;
    /* In order: Intel's CPU runtime can hang if an out-of-order queue is released just after a kernel. */
    cl_command_queue own_queue;
    /* The event of the first run, and what the marker after it waits for. */
    cl_event first_run, done;
};

static bool is_unretained(const struct command *command, const struct use *use)
{
    return (PLANTED(queued_fill_lands_in_new_object) && use->routes & BY_FILL)
        || (PLANTED(queued_kernel_loses_released_image) && use->routes == BY_KERNEL_READ
            && use->object->shape & ANY_IMAGE)
        || (PLANTED(queued_copy_loses_released_source) && use->routes == BY_COPY_FROM
            && command->type != CL_COMMAND_COPY_BUFFER && command->type != CL_COMMAND_COPY_BUFFER_RECT);
}

/* A new reference to what the command finds in place of a released object, or NULL. */
static cl_mem successor_of(const struct use *use)
{
    const struct object *object = use->object, *newest = newest_object();
    if (!(use->routes & BY_FILL))
        return create_garbage_twin(object);
    if (!newest || newest->created_at < object->released_at || !can_replace(newest, object))
        return NULL;
    driver->clRetainMemObject(newest->handle);
    return newest->handle;
}

static void complete(void *data)
{
    struct queued *queued = data;
    struct command command = queued->kept->command;
    command.wait_count = 1;
    command.wait_list = &queued->first_run;

    cl_mem successors[MAX_USES];
    size_t count = 0;
    for EACH_USE(use, &command)
        if (use->object->released_at && is_unretained(&command, use) && (successors[count] = successor_of(use)))
            redirect(&command, use, successors[count++]);
    if (count)
        queued->own_queue = driver->clCreateCommandQueue(queued->context, queued->device, 0, NULL);
    command.queue = queued->own_queue;
    bool runs_again = command.queue && issue(&command) == CL_SUCCESS;
    complete_after(queued->done, runs_again ? command.event : queued->first_run);
    if (runs_again) {
        driver->clFlush(command.queue);
        driver->clReleaseEvent(command.event);
    }

    while (count)
        driver->clReleaseMemObject(successors[--count]);
    keep_event(&queued->first_run, NULL);
    free_kept(queued->kept);
}

static void forget(void *data)
{
    struct queued *queued = data;
    if (queued->own_queue)
        driver->clReleaseCommandQueue(queued->own_queue);
    free(queued);
}

static cl_int run_command(struct command *command)
{
    struct queue *queue = find_queue(command->queue);
    bool is_at_risk = false;
    for EACH_USE(use, command)
        is_at_risk |= is_unretained(command, use);
    if (!is_at_risk)
        return next_stage(command);

    struct chain chain = begin_chain(command, next_stage);
    struct kept *kept = add_command(&chain) ? keep_command(command) : NULL;
    if (kept) {
        struct queued *queued = allocate(sizeof *queued);
        *queued = (struct queued){kept, queue->context, .done = driver->clCreateUserEvent(queue->context, NULL)};
        driver->clGetCommandQueueInfo(queue->handle, CL_QUEUE_DEVICE, sizeof queued->device, &queued->device, NULL);
        keep_event(&queued->first_run, chain.last);
        add_wait(&chain, queued->done);
        watch_command(chain.last, (struct watcher){complete, forget, queued});
    }
    return end_chain(&chain);
}

void install_releases(cl_icd_dispatch *layer)
{
    install_holding(layer);
    next_stage = add_stage(run_command);
}
