/*
 * Faults between two neighbours in a batch: the commands that a queue collects until it is flushed.
 * The first has already gone to the driver, so the layer undoes or repeats it beside the second.
 */
#include "chain.h"
#include "kernels.h"

static cl_icd_dispatch next;
static stage *next_stage;

/* The latest transfer or fill of a batch: a queue's data. It has no type if there is none. */
struct neighbour {
    cl_command_type type;
    struct binding from, to;
    struct box from_box, to_box;
    bool has_padded_rows;
};

static bool has_padded_rows(const struct command *command)
{
    return command->type == CL_COMMAND_WRITE_IMAGE && command->use_count
        && command->from.row_pitch > command->region[0] * command->uses[0].object->image.pixel_bytes;
}

static struct neighbour describe_neighbour(const struct command *command)
{
    if (!command->region || !command->use_count)
        return (struct neighbour){0};
    return (struct neighbour){command->type, binding_of(command->from.handle), binding_of(command->to.handle),
                              box_at(command->from.origin, command->region),
                              box_at(command->to.origin, command->region), has_padded_rows(command)};
}

static void overwrite_earlier_upload(struct chain *chain, const struct neighbour *earlier)
{
    const struct command *command = chain->command;
    const struct object *target = bound_object(earlier->to);
    if (!target || !earlier->has_padded_rows || !has_padded_rows(command))
        return;
    const struct image *image = &command->uses[0].object->image;
    if (image->type != target->image.type || image->pixel_bytes != target->image.pixel_bytes)
        return;
    size_t region[3];
    for (int axis = 0; axis < 3; axis++)
        region[axis] = smaller(command->region[axis], earlier->to_box.region[axis]);
    add_link(chain, (struct command){CL_COMMAND_WRITE_IMAGE, .from = command->from, .host = command->host,
                                     .to = IN(target->handle, earlier->to_box.origin), .region = region});
}

/* A memo's copy has the image from before its latest fill. */
static void drop_covered_fill(struct chain *chain, const struct neighbour *earlier, struct object *object)
{
    const struct command *command = chain->command;
    const size_t *size = object->image.size;
    struct memo *memo = &object->memos[BATCHES];
    if (memo->copy && earlier->type == CL_COMMAND_FILL_IMAGE && bound_object(earlier->to) == object
        && command->type == CL_COMMAND_WRITE_IMAGE && command->region[0] == size[0] && command->region[1] == size[1])
        add_copy(chain, object, memo->copy, object->handle);
    forget_copy(memo);
    if (command->type == CL_COMMAND_FILL_IMAGE && size[2] > 1)
        memo->copy = add_snapshot(chain, object);
}

static void repeat_overtaken_copy(struct chain *chain, const struct neighbour *earlier, const struct use *write)
{
    const struct object *source = bound_object(earlier->from), *target = bound_object(earlier->to);
    if (source && target && source->shape & BUFFER_IMAGE && source->parent == write->object
        && write->routes & (BY_UPLOAD | BY_FILL))
        add_link(chain, (struct command){earlier->type, .from = IN(source->handle, earlier->from_box.origin),
                                         .to = IN(target->handle, earlier->to_box.origin),
                                         .region = earlier->from_box.region});
}

static cl_int run_command(struct command *command)
{
    struct neighbour *earlier = queue_data(find_queue(command->queue), BATCHES, sizeof *earlier);
    struct chain chain = begin_chain(command, next_stage);
    if (PLANTED(padded_uploads_share_staging))
        overwrite_earlier_upload(&chain, earlier);
    for EACH_USE(use, command)
        if (PLANTED(fill_dropped_before_slice_upload))
            drop_covered_fill(&chain, earlier, use->object);
    if (add_command(&chain)) {
        if (PLANTED(buffer_write_overtakes_image_copy) && command->use_count)
            repeat_overtaken_copy(&chain, earlier, command->uses);
        *earlier = describe_neighbour(command);
    }
    return end_chain(&chain);
}

static void end_batch(cl_command_queue handle)
{
    LOCKED;
    struct queue *queue = find_queue(handle);
    if (queue && queue->data[BATCHES])
        *(struct neighbour *)queue->data[BATCHES] = (struct neighbour){0};
}

static cl_int CL_API_CALL flush(cl_command_queue queue)
{
    end_batch(queue);
    return next.clFlush(queue);
}

static cl_int CL_API_CALL finish(cl_command_queue queue)
{
    end_batch(queue);
    return next.clFinish(queue);
}

/* Blocking commands come here too. */
static cl_int CL_API_CALL wait_for_events(cl_uint count, const cl_event *events)
{
    for (cl_uint i = 0; events && i < count; i++)
        if (events[i])
            end_batch(queue_of(events[i]));
    return next.clWaitForEvents(count, events);
}

void install_batches(cl_icd_dispatch *layer)
{
    next = *layer;
    next_stage = add_stage(run_command);
    layer->clFlush = flush;
    layer->clFinish = finish;
    layer->clWaitForEvents = wait_for_events;
}
