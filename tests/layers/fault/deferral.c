/* A legal variation: nothing in a queue starts until the queue is flushed. */
#include "command.h"

static cl_icd_dispatch next;
static stage *next_stage;

static cl_int defer(struct command *command)
{
    if (waits_for_whole_queue(command))
        return next_stage(command);
    struct queue *queue = find_queue(command->queue);
    if (!queue->kept[DEFERRAL])
        queue->kept[DEFERRAL] = driver->clCreateUserEvent(queue->context, NULL);
    return pass_after(next_stage, command, queue->kept[DEFERRAL]);
}

static void start_commands(cl_command_queue handle)
{
    LOCKED;
    struct queue *queue = find_queue(handle);
    if (queue && queue->kept[DEFERRAL]) {
        driver->clSetUserEventStatus(queue->kept[DEFERRAL], CL_COMPLETE);
        keep_event(&queue->kept[DEFERRAL], NULL);
    }
}

static cl_int CL_API_CALL flush(cl_command_queue queue)
{
    start_commands(queue);
    return next.clFlush(queue);
}

static cl_int CL_API_CALL finish(cl_command_queue queue)
{
    start_commands(queue);
    return next.clFinish(queue);
}

static cl_int CL_API_CALL release_queue(cl_command_queue queue)
{
    start_commands(queue);
    return next.clReleaseCommandQueue(queue);
}

/* Blocking commands come here too. */
static cl_int CL_API_CALL wait_for_events(cl_uint count, const cl_event *events)
{
    for (cl_uint i = 0; events && i < count; i++)
        if (events[i])
            start_commands(queue_of(events[i]));
    return next.clWaitForEvents(count, events);
}

void install_deferral(cl_icd_dispatch *layer)
{
    next = *layer;
    next_stage = add_stage(defer);
    layer->clFlush = flush;
    layer->clFinish = finish;
    layer->clReleaseCommandQueue = release_queue;
    layer->clWaitForEvents = wait_for_events;
}
