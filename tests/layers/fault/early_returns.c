/* Calls that return before their commands are complete. holding.c makes sure that they are not. */
#include "chain.h"
#include "holding.h"
#include "kept.h"

#include <stdlib.h>

static cl_icd_dispatch next;
static stage *next_stage;

struct upload {
    struct block source, copy;
    unsigned char bytes[];
};

static void read_source_again(void *data)
{
    struct upload *upload = data;
    for (size_t z = 0; z < upload->copy.region[2]; z++)
        for (size_t y = 0; y < upload->copy.region[1]; y++)
            peek(pixel_at(upload->copy, 0, y, z), pixel_at(upload->source, 0, y, z), upload->copy.step[1]);
}

static cl_int return_from_upload(struct command *command)
{
    bool is_image = command->type == CL_COMMAND_WRITE_IMAGE;
    if (!command->blocking || !command->use_count || !command->host
        || !(is_image || command->type == CL_COMMAND_WRITE_BUFFER))
        return next_stage(command);
    const struct image *image = &command->uses[0].object->image;
    struct box box = box_at(command->to.origin, command->region);
    bool reads_late = PLANTED(blocking_write_reads_source_late) && is_image && has_held_commands(command->queue);
    if (!fits(image, box) || !(reads_late || PLANTED(blocking_write_returns_early)))
        return next_stage(command);

    struct upload *upload = allocate(sizeof *upload + tight_bytes(image, box));
    upload->source = host_block(image, box.region, command->from.row_pitch, command->from.slice_pitch, command->host);
    upload->copy = host_block(image, box.region, 0, 0, upload->bytes);
    copy_block(upload->copy, upload->source);
    command->host = upload->bytes;
    command->from = (struct place){0};
    command->blocking = false;

    struct chain chain = begin_chain(command, next_stage);
    if (reads_late)
        add_host_step(&chain, read_source_again, upload);
    add_command(&chain);
    add_host_step(&chain, free, upload);
    return end_chain(&chain);
}

static bool is_taken_for_idle(cl_command_queue queue)
{
    LOCKED;
    return PLANTED(finish_after_flush_returns_early) && has_only_flushed_commands(queue);
}

/* A new reference, or NULL if clFinish should wait for all. */
static cl_event only_awaited_event(cl_command_queue handle)
{
    LOCKED;
    struct queue *queue = find_queue(handle);
    cl_event event = NULL;
    if (queue && queue->is_out_of_order && PLANTED(finish_waits_for_last_command_only))
        keep_event(&event, queue->kept[EARLY_RETURN]);
    return event;
}

static cl_int CL_API_CALL finish(cl_command_queue queue)
{
    cl_event last = only_awaited_event(queue);
    if (last) {
        next.clWaitForEvents(1, &last);
        driver->clReleaseEvent(last);
    } else if (!is_taken_for_idle(queue)) {
        return next.clFinish(queue);
    }
    wait_for_host_memory(queue);
    return CL_SUCCESS;
}

static cl_int CL_API_CALL wait_for_events(cl_uint count, const cl_event *events)
{
    if (!PLANTED(wait_covers_one_queue_only) || count < 2 || !events || !queue_of(*events))
        return next.clWaitForEvents(count, events);
    cl_int error = CL_SUCCESS;
    for (cl_uint i = 0; i < count && error == CL_SUCCESS; i++) {
        cl_command_queue queue = queue_of(events[i]);
        if (!queue || queue == queue_of(*events))
            error = next.clWaitForEvents(1, &events[i]);
        else
            wait_for_host_memory(queue);
    }
    return error;
}

static cl_int CL_API_CALL set_event_callback(cl_event event, cl_int status,
                                             void(CL_CALLBACK *callback)(cl_event, cl_int, void *), void *data)
{
    bool reports_error = PLANTED(callback_reports_an_error);
    if (!(reports_error || PLANTED(callback_runs_at_submission)) || !callback || !queue_of(event))
        return next.clSetEventCallback(event, status, callback, data);
    if (reports_error)
        next.clWaitForEvents(1, &event);
    callback(event, reports_error ? CL_INVALID_EVENT : status, data);
    return CL_SUCCESS;
}

static cl_int run_command(struct command *command)
{
    cl_int error = return_from_upload(command);
    if (error == CL_SUCCESS && PLANTED(finish_waits_for_last_command_only))
        keep_event(&find_queue(command->queue)->kept[EARLY_RETURN], command->event);
    return error;
}

void install_early_returns(cl_icd_dispatch *layer)
{
    install_holding(layer);
    next = *layer;
    next_stage = add_stage(run_command);
    layer->clFinish = finish;
    layer->clWaitForEvents = wait_for_events;
    layer->clSetEventCallback = set_event_callback;
}
