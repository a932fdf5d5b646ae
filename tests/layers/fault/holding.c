#include "holding.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* An application may also poll, or wait for a callback. So a timer ends each hold after this many ticks. */
#define TICK_MICROSECONDS 10000
#define HOLD_TICKS 6
#define SLOW_TICKS 3

static cl_icd_dispatch next;
static stage *next_stage;

/* Every command that has not been seen to complete, newest first. */
static struct hold {
    struct hold *older;
    cl_command_queue queue;
    cl_event event;
    /* NULL once the command may run. */
    cl_event latch;
    unsigned ticks;
    bool follows_queue, is_barrier, uses_host_memory, is_flushed;
    bool is_needed, is_free;
    struct watcher watcher;
    /* A user event. Only the timer ends this hold, and not until a while after that is complete. */
    cl_event slow_after;
    /* Only to compare. */
    cl_uint wait_count;
    cl_event wait_list[];
} *holds;

static bool is_exiting;

static void let_go(struct hold *hold)
{
    if (hold->latch)
        driver->clSetUserEventStatus(hold->latch, CL_COMPLETE);
    keep_event(&hold->latch, NULL);
    keep_event(&hold->slow_after, NULL);
    if (hold->watcher.on_needed)
        hold->watcher.on_needed(hold->watcher.data);
    hold->watcher.on_needed = NULL;
    hold->is_free = true;
}

static void prune(void)
{
    LOCKED;
    for (struct hold **link = &holds, *hold; (hold = *link);) {
        if (hold->latch || hold->watcher.on_needed || is_pending(hold->event)) {
            link = &hold->older;
            continue;
        }
        *link = hold->older;
        if (hold->watcher.on_complete)
            hold->watcher.on_complete(hold->watcher.data);
        driver->clReleaseEvent(hold->event);
        free(hold);
    }
}

static bool waits_for(const struct hold *later, const struct hold *earlier)
{
    for (cl_uint i = 0; i < later->wait_count; i++)
        if (later->wait_list[i] == earlier->event)
            return true;
    return later->queue == earlier->queue && (later->follows_queue || earlier->is_barrier);
}

/* Lets go of these events' commands, of all in `queue` unless that is NULL, and of what they wait for. */
static void let_go_for(cl_command_queue queue, cl_uint count, const cl_event *events)
{
    LOCKED;
    for (struct hold *hold = holds; hold; hold = hold->older) {
        hold->is_needed = hold->queue == queue;
        for (cl_uint i = 0; events && i < count; i++)
            hold->is_needed |= events[i] == hold->event;
    }
    for (struct hold *hold = holds; hold; hold = hold->older) {
        if (!hold->is_needed || hold->is_free)
            continue;
        for (struct hold *earlier = hold->older; earlier; earlier = earlier->older)
            earlier->is_needed |= waits_for(hold, earlier);
        if (!hold->slow_after)
            let_go(hold);
    }
}

static void *run_timer(void *unused)
{
    for (;;) {
        usleep(TICK_MICROSECONDS);
        LOCKED;
        if (is_exiting)
            return unused;
        for (struct hold *hold = holds; hold; hold = hold->older) {
            if (is_pending(hold->slow_after))
                hold->ticks = 0;
            else if (++hold->ticks == (hold->slow_after ? SLOW_TICKS : HOLD_TICKS))
                let_go(hold);
        }
        prune();
    }
}

static void stop_timer(void)
{
    LOCKED;
    is_exiting = true;
}

static void start_timer(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_timer, NULL))
        abort();
    pthread_detach(thread);
    atexit(stop_timer);
}

static bool is_held(const struct command *command)
{
    if (waits_for_whole_queue(command))
        return false;
    if (PLANTED(unordered_commands_delayed) || group_planted(EARLY_RETURN))
        return true;
    if (PLANTED(running_command_buffer_freed) && command->recording)
        return true;
    bool is_transfer = command->host && command->type != CL_COMMAND_UNMAP_MEM_OBJECT;
    return is_transfer && (command->to.handle ? PLANTED(writes_read_source_late) : PLANTED(reads_land_late));
}

/* The user event after which the command is slow to start, so that one that fails to wait for it is surely first. */
static cl_event slow_after(const struct command *command)
{
    for (cl_uint i = 0; group_planted(DEPENDENCIES) && i < command->wait_count; i++)
        if (!queue_of(command->wait_list[i]) && is_pending(command->wait_list[i]))
            return command->wait_list[i];
    return NULL;
}

static bool touches_host_memory(struct command *command)
{
    for EACH_USE(use, command)
        if (use->object->root->flags & CL_MEM_USE_HOST_PTR)
            return true;
    return command->host || command->recording;
}

static cl_int hold_command(struct command *command)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_timer);

    struct queue *queue = find_queue(command->queue);
    cl_event gate = slow_after(command);
    cl_event latch = gate || is_held(command) ? driver->clCreateUserEvent(queue->context, NULL) : NULL;
    cl_int error = latch ? pass_after(next_stage, command, latch) : next_stage(command);
    if (error != CL_SUCCESS) {
        let_go(&(struct hold){.latch = latch});
        return error;
    }

    struct hold *hold = allocate(sizeof *hold + command->wait_count * sizeof(cl_event));
    hold->older = holds;
    hold->queue = command->queue;
    keep_event(&hold->event, command->event);
    hold->latch = latch;
    keep_event(&hold->slow_after, gate);
    hold->follows_queue = !queue->is_out_of_order || waits_for_whole_queue(command);
    hold->is_barrier = command->type == CL_COMMAND_BARRIER;
    hold->uses_host_memory = touches_host_memory(command);
    for (; hold->wait_count < command->wait_count; hold->wait_count++)
        hold->wait_list[hold->wait_count] = command->wait_list[hold->wait_count];
    holds = hold;
    return CL_SUCCESS;
}

void watch_command(cl_event event, struct watcher watcher)
{
    for (struct hold *hold = holds; hold; hold = hold->older) {
        if (hold->event == event) {
            hold->watcher = watcher;
            return;
        }
    }
}

bool has_held_commands(cl_command_queue queue)
{
    for (struct hold *hold = holds; hold; hold = hold->older)
        if (hold->queue == queue && hold->latch)
            return true;
    return false;
}

bool has_only_flushed_commands(cl_command_queue queue)
{
    for (struct hold *hold = holds; hold; hold = hold->older)
        if (hold->queue == queue)
            return hold->is_flushed;
    return false;
}

static cl_int CL_API_CALL wait_for_events(cl_uint count, const cl_event *events)
{
    let_go_for(NULL, count, events);
    cl_int error = next.clWaitForEvents(count, events);
    prune();
    return error;
}

void wait_for_host_memory(cl_command_queue queue)
{
    for (;;) {
        cl_event event = NULL;
        {
            LOCKED;
            for (struct hold *hold = holds; hold && !event; hold = hold->older)
                if (hold->queue == queue && hold->uses_host_memory && is_pending(hold->event))
                    keep_event(&event, hold->event);
        }
        if (!event)
            return;
        wait_for_events(1, &event);
        driver->clReleaseEvent(event);
    }
}

static cl_int CL_API_CALL flush(cl_command_queue queue)
{
    LOCKED;
    for (struct hold *hold = holds; hold; hold = hold->older)
        hold->is_flushed |= hold->queue == queue;
    return next.clFlush(queue);
}

static cl_int CL_API_CALL finish(cl_command_queue queue)
{
    let_go_for(queue, 0, NULL);
    cl_int error = next.clFinish(queue);
    prune();
    return error;
}

/* Some drivers finish a queue before they destroy it. */
static cl_int CL_API_CALL release_queue(cl_command_queue queue)
{
    let_go_for(queue, 0, NULL);
    return next.clReleaseCommandQueue(queue);
}

void install_holding(cl_icd_dispatch *layer)
{
    if (next_stage)
        return;
    next = *layer;
    next_stage = add_stage(hold_command);
    layer->clWaitForEvents = wait_for_events;
    layer->clFlush = flush;
    layer->clFinish = finish;
    layer->clReleaseCommandQueue = release_queue;
}
