#include "chain.h"

#include <stdlib.h>

static const size_t corner[3];

struct chain begin_chain(struct command *command, stage *next_stage)
{
    return (struct chain){command, next_stage, NULL, CL_SUCCESS};
}

static cl_int append(struct chain *chain, struct command *link, cl_event also)
{
    struct command *command = chain->command;
    cl_uint given_count = command->wait_count;
    const cl_event *given_list = command->wait_list;

    link->queue = command->queue;
    link->wait_count = chain->last ? 1 : given_count;
    link->wait_list = chain->last ? &chain->last : given_list;
    if (link != command && !also && waits_for_whole_queue(link))
        also = find_queue(command->queue)->nothing;
    cl_int error = also ? pass_after(chain->next_stage, link, also) : chain->next_stage(link);
    command->wait_count = given_count;
    command->wait_list = given_list;

    if (error == CL_SUCCESS) {
        keep_event(&chain->last, NULL);
        chain->last = link->event;
    }
    return error;
}

bool add_command(struct chain *chain)
{
    struct command *command = chain->command;
    chain->error = append(chain, command, NULL);
    if (chain->error == CL_SUCCESS && command->timed && !*command->timed)
        keep_event(command->timed, command->event);
    return chain->error == CL_SUCCESS;
}

void add_link(struct chain *chain, struct command link)
{
    append(chain, &link, NULL);
}

void add_wait(struct chain *chain, cl_event event)
{
    append(chain, &(struct command){.type = CL_COMMAND_MARKER}, event);
}

void add_box_copy(struct chain *chain, const struct object *shape, cl_mem from, cl_mem to, struct box box)
{
    add_link(chain, (struct command){shape->shape & ANY_BUFFER ? CL_COMMAND_COPY_BUFFER : CL_COMMAND_COPY_IMAGE,
                                     .from = IN(from, box.origin), .to = IN(to, box.origin),
                                     .region = box.region});
}

void add_copy(struct chain *chain, const struct object *shape, cl_mem from, cl_mem to)
{
    add_box_copy(chain, shape, from, to, box_at(corner, shape->image.size));
}

cl_mem add_snapshot(struct chain *chain, const struct object *object)
{
    cl_mem twin = create_twin(object, NULL);
    if (twin)
        add_copy(chain, object, object->handle, twin);
    return twin;
}

void add_garbage(struct chain *chain, const struct object *object)
{
    cl_mem garbage = create_garbage_buffer(object->context, object_bytes(object));
    if (!garbage)
        return;
    cl_command_type type = object->shape & ANY_BUFFER ? CL_COMMAND_COPY_BUFFER : CL_COMMAND_COPY_BUFFER_TO_IMAGE;
    add_link(chain, (struct command){type, .from = IN(garbage, corner), .to = IN(object->handle, corner),
                                     .region = object->image.size});
    driver->clReleaseMemObject(garbage);
}

struct host_step {
    void (*function)(void *);
    void *data;
    cl_event done;
};

static void CL_CALLBACK run_host_step(cl_event cause, cl_int status, void *data)
{
    (void)cause;
    struct host_step *step = data;
    if (step->function)
        step->function(step->data);
    driver->clSetUserEventStatus(step->done, status);
    driver->clReleaseEvent(step->done);
    free(step);
}

static void run_after(cl_event cause, struct host_step given)
{
    struct host_step *step = allocate(sizeof *step);
    *step = given;
    if (driver->clSetEventCallback(cause, CL_COMPLETE, run_host_step, step) != CL_SUCCESS)
        run_host_step(cause, CL_COMPLETE, step);
}

void complete_after(cl_event user_event, cl_event cause)
{
    run_after(cause, (struct host_step){.done = user_event});
}

void add_host_step(struct chain *chain, void (*function)(void *), void *data)
{
    if (!chain->last)
        add_wait(chain, NULL);
    cl_event cause = NULL, done = driver->clCreateUserEvent(find_queue(chain->command->queue)->context, NULL);
    keep_event(&cause, chain->last);
    add_wait(chain, done);
    run_after(cause, (struct host_step){function, data, done});
    keep_event(&cause, NULL);
}

cl_int end_chain(struct chain *chain)
{
    if (chain->error == CL_SUCCESS && !chain->last)
        chain->error = append(chain, &(struct command){.type = CL_COMMAND_MARKER}, NULL);
    if (chain->error != CL_SUCCESS)
        keep_event(&chain->last, NULL);
    chain->command->event = chain->last;
    return chain->error;
}

/* Replaces the event of a command that ran too early with one that is also on time. */
static cl_int complete_on_time(stage *next_stage, struct command *command)
{
    cl_event early = command->event;
    struct chain chain = begin_chain(command, next_stage);
    add_wait(&chain, early);
    driver->clReleaseEvent(early);
    return end_chain(&chain);
}

cl_int pass_without(stage *next_stage, struct command *command, event_test *is_ignored)
{
    cl_uint given_count = command->wait_count, count = 0;
    const cl_event *given_list = command->wait_list;
    cl_event *list = allocate(given_count * sizeof *list);
    for (cl_uint i = 0; i < given_count; i++)
        if (!is_ignored(command, i))
            list[count++] = given_list[i];
    bool is_early = count < given_count;
    if (is_early && !count)
        list[count++] = find_queue(command->queue)->nothing;

    command->wait_count = count;
    command->wait_list = count ? list : NULL;
    cl_int error = next_stage(command);
    command->wait_count = given_count;
    command->wait_list = given_list;
    free(list);
    return error == CL_SUCCESS && is_early && !is_marker_or_barrier(command)
        ? complete_on_time(next_stage, command) : error;
}

cl_int pass_out_of_turn(stage *next_stage, struct command *command)
{
    struct command early = *command;
    early.queue = side_queue(find_queue(command->queue));
    early.wait_count = 0;
    early.wait_list = NULL;
    if (!early.queue || issue(&early) != CL_SUCCESS)
        return next_stage(command);
    driver->clFlush(early.queue);
    command->event = early.event;
    return complete_on_time(next_stage, command);
}
