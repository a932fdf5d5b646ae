/* Creations and releases that affect another object. They have no queue, so the next command does the damage. */
#include "chain.h"
#include "kernels.h"

#include <string.h>

static cl_icd_dispatch next;
static stage *next_stage;

/* A memo's state: what is yet to happen to the object. */
enum { NOTHING, GETS_HOST_DATA, GETS_COLOR, GETS_GARBAGE };

/* The thread's latest fill of a whole image, until the image is used again or the queue is finished. */
static _Thread_local struct clear {
    cl_command_queue queue;
    cl_context context;
    struct binding target;
    struct image image;
    cl_float4 color;
} latest_clear;

static cl_mem CL_API_CALL create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                            const void *info, cl_int *error_out)
{
    cl_mem handle = next.clCreateSubBuffer(parent, flags, type, info, error_out);
    LOCKED;
    struct object *object = find_object(handle);
    if (object && object->parent->memos[LIFETIMES].copy)
        object->memos[LIFETIMES].state = GETS_HOST_DATA;
    return handle;
}

static bool takes_cleared_memory(const struct object *object)
{
    const struct image *old = &latest_clear.image, *image = &object->image;
    return latest_clear.queue && !bound_object(latest_clear.target) && object->shape == PLAIN_IMAGE
        && !(object->flags & CL_MEM_USE_HOST_PTR) && object->context == latest_clear.context
        && image->type == old->type && !memcmp(image->size, old->size, sizeof old->size)
        && has_format(image->format, old->format.image_channel_order, old->format.image_channel_data_type);
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                                       const cl_image_desc *desc, void *host_ptr, cl_int *error_out)
{
    cl_mem handle = next.clCreateImage(context, flags, format, desc, host_ptr, error_out);
    LOCKED;
    struct object *object = find_object(handle);
    if (object && takes_cleared_memory(object)) {
        struct memo *memo = &object->memos[LIFETIMES];
        memo->state = GETS_COLOR;
        memo->data = memcpy(allocate(sizeof latest_clear.color), &latest_clear.color, sizeof latest_clear.color);
        latest_clear.queue = NULL;
    }
    return handle;
}

static cl_int CL_API_CALL release_mem_object(cl_mem handle)
{
    {
        LOCKED;
        struct object *object = find_object(handle);
        if (PLANTED(buffer_freed_with_1d_image) && object && object->shape == BUFFER_IMAGE_1D
            && object->references == 1)
            object->parent->memos[LIFETIMES].state = GETS_GARBAGE;
    }
    return next.clReleaseMemObject(handle);
}

static void forget_clear(cl_command_queue queue)
{
    LOCKED;
    if (latest_clear.queue == queue)
        latest_clear.queue = NULL;
}

static cl_int CL_API_CALL finish(cl_command_queue queue)
{
    forget_clear(queue);
    return next.clFinish(queue);
}

static cl_int CL_API_CALL release_queue(cl_command_queue queue)
{
    forget_clear(queue);
    return next.clReleaseCommandQueue(queue);
}

static void note_clear(const struct command *command, const struct use *use)
{
    const struct object *object = use->object;
    if (bound_object(latest_clear.target) == object)
        latest_clear.queue = NULL;
    if (use->routes & BY_CLEAR && object->shape == PLAIN_IMAGE && !(object->flags & CL_MEM_USE_HOST_PTR)) {
        latest_clear = (struct clear){command->queue, object->context, binding_of(object->handle), object->image, {{0}}};
        memcpy(&latest_clear.color, command->pattern, command->pattern_bytes);
    }
}

/* A buffer's memo has its host data, from just before the first write. */
static void note_host_data(struct chain *chain, const struct use *use)
{
    struct object *root = use->object->root;
    struct memo *memo = &root->memos[LIFETIMES];
    if (root->shape == PLAIN_BUFFER && root->flags & CL_MEM_COPY_HOST_PTR && !memo->copy
        && use->routes & (ANY_WRITE | ANY_WRITE_MAP))
        memo->copy = add_snapshot(chain, root);
}

static void damage(struct chain *chain, struct object *object, unsigned routes)
{
    struct memo *memo = &object->memos[LIFETIMES];
    struct object *root = object->root;
    if (memo->state == GETS_HOST_DATA)
        add_box_copy(chain, root, root->memos[LIFETIMES].copy, root->handle,
                     byte_range(object->offset, object_bytes(object)));
    if (memo->state == GETS_GARBAGE)
        add_garbage(chain, object);
    if (memo->state == GETS_COLOR && routes == BY_KERNEL_READ)
        add_link(chain, (struct command){CL_COMMAND_FILL_IMAGE, .to = AT(object->handle, 0),
                                         .region = object->image.size, .pattern = memo->data});
    if (memo->state != GETS_COLOR || routes & (BY_KERNEL_READ | BY_KERNEL_WRITE | BY_FILL))
        memo->state = NOTHING;
}

static cl_int run_command(struct command *command)
{
    if (command->type == CL_COMMAND_UNMAP_MEM_OBJECT)
        return next_stage(command);
    struct chain chain = begin_chain(command, next_stage);
    for EACH_USE(use, command) {
        for (struct object *object = use->object; object; object = object->parent)
            damage(&chain, object, use->routes);
        if (PLANTED(late_sub_buffer_uploads_host_data))
            note_host_data(&chain, use);
        if (PLANTED(new_image_inherits_clear))
            note_clear(command, use);
    }
    add_command(&chain);
    return end_chain(&chain);
}

void install_lifetimes(cl_icd_dispatch *layer)
{
    next = *layer;
    next_stage = add_stage(run_command);
    layer->clCreateSubBuffer = create_sub_buffer;
    layer->clCreateImage = create_image;
    layer->clReleaseMemObject = release_mem_object;
    layer->clFinish = finish;
    layer->clReleaseCommandQueue = release_queue;
}
