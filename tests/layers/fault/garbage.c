/* Legal variations that put garbage wherever the specification leaves contents undefined. */
#include "chain.h"

#include <stdlib.h>

/* Larger objects are left as the driver makes them. */
#define MAX_GARBAGE_BYTES (16 << 20)

static cl_icd_dispatch next;
static stage *next_stage;

/*
 * A new object is made twice: once as asked, so that the driver checks the call, and again with
 * CL_MEM_COPY_HOST_PTR. This releases the first and returns the garbage, or returns NULL.
 */
static void *garbage_in_place_of(cl_mem handle, cl_mem_flags flags)
{
    LOCKED;
    struct object *object = find_object(handle);
    if (!PLANTED(new_memory_garbage) || !object || object->parent
        || flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) || object_bytes(object) > MAX_GARBAGE_BYTES)
        return NULL;
    void *data = allocate(object_bytes(object));
    write_garbage(data, object_bytes(object));
    next.clReleaseMemObject(handle);
    return data;
}

static cl_mem hide_copy(cl_mem handle, cl_mem_flags flags, void *garbage)
{
    LOCKED;
    struct object *object = find_object(handle);
    if (object) {
        object->flags = flags;
        object->memos[GARBAGE].state = true;
    }
    free(garbage);
    return handle;
}

static cl_mem_flags flags_of(cl_mem handle)
{
    cl_mem_flags flags = 0;
    if (handle)
        next.clGetMemObjectInfo(handle, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    return flags;
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags given, size_t bytes,
                                        void *host_ptr, cl_int *error_out)
{
    cl_mem buffer = next.clCreateBuffer(context, given, bytes, host_ptr, error_out);
    cl_mem_flags flags = flags_of(buffer);
    void *garbage = garbage_in_place_of(buffer, flags);
    if (!garbage)
        return buffer;
    buffer = next.clCreateBuffer(context, given | CL_MEM_COPY_HOST_PTR, bytes, garbage, error_out);
    return hide_copy(buffer, flags, garbage);
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags given,
                                       const cl_image_format *format, const cl_image_desc *desc,
                                       void *host_ptr, cl_int *error_out)
{
    cl_mem image = next.clCreateImage(context, given, format, desc, host_ptr, error_out);
    if (!image || desc->image_row_pitch || desc->image_slice_pitch)
        return image;
    cl_mem_flags flags = flags_of(image);
    void *garbage = garbage_in_place_of(image, flags);
    if (!garbage)
        return image;
    image = next.clCreateImage(context, given | CL_MEM_COPY_HOST_PTR, format, desc, garbage, error_out);
    return hide_copy(image, flags, garbage);
}

static cl_int CL_API_CALL get_mem_object_info(cl_mem handle, cl_mem_info name, size_t capacity,
                                              void *out, size_t *size_out)
{
    LOCKED;
    cl_int error = next.clGetMemObjectInfo(handle, name, capacity, out, size_out);
    struct object *object = find_object(handle);
    if (error != CL_SUCCESS || !out || name != CL_MEM_FLAGS || !object || !object->root->memos[GARBAGE].state)
        return error;
    cl_mem_flags *flags = out;
    *flags = object->parent ? *flags & ~(cl_mem_flags)CL_MEM_COPY_HOST_PTR : object->flags;
    return CL_SUCCESS;
}

static size_t row_pitch_of(const struct object *image)
{
    size_t pitch = 0;
    driver->clGetImageInfo(image->handle, CL_IMAGE_ROW_PITCH, sizeof pitch, &pitch, NULL);
    return pitch;
}

static bool spoils_padding(const struct command *command, const struct use *use)
{
    const struct object *image = use->object;
    if (!PLANTED(row_padding_garbage) || image->shape != BUFFER_IMAGE_2D || !(use->routes & ANY_WRITE))
        return false;
    /* Nothing may write the buffer while another mapping is held. */
    for (const struct object *alias = image->root; alias; alias = alias->next_alias)
        if (alias->mappings && (alias->mappings != command->mapping || alias->mappings->older))
            return false;
    return row_pitch_of(image) > image->image.size[0] * image->image.pixel_bytes;
}

static void add_padding_garbage(struct chain *chain, const struct object *image)
{
    size_t pitch = row_pitch_of(image), row_bytes = image->image.size[0] * image->image.pixel_bytes;
    size_t region[3] = {pitch - row_bytes, image->image.size[1], 1};
    cl_mem garbage = create_garbage_buffer(image->context, region[0] * region[1]);
    if (!garbage)
        return;
    add_link(chain, (struct command){CL_COMMAND_COPY_BUFFER_RECT, .from = AT(garbage, 0),
                                     .to = {image->parent->handle, (size_t[3]){row_bytes}, pitch, 0},
                                     .region = region});
    driver->clReleaseMemObject(garbage);
}

static cl_int run_command(struct command *command)
{
    struct chain chain = begin_chain(command, next_stage);
    if (!add_command(&chain))
        return end_chain(&chain);
    for EACH_USE(use, command) {
        if (PLANTED(discarded_contents_garbage) && use->routes & BY_DISCARD)
            add_garbage(&chain, use->object);
        if (spoils_padding(command, use))
            add_padding_garbage(&chain, use->object);
    }
    return end_chain(&chain);
}

void install_garbage(cl_icd_dispatch *layer)
{
    next = *layer;
    next_stage = add_stage(run_command);
    layer->clCreateBuffer = create_buffer;
    layer->clCreateImage = create_image;
    layer->clGetMemObjectInfo = get_mem_object_info;
}
