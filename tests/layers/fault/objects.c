#include "objects.h"
#include "creators.h"

#include <stdlib.h>

#define KERNEL_ACCESS_FLAGS (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)

static struct table objects;
static struct object *newest;
static uint64_t ticks;

struct object *find_object(cl_mem handle)
{
    return find_entry(&objects, handle);
}

struct object *newest_object(void)
{
    return newest;
}

void free_mapping(struct mapping *mapping)
{
    if (mapping->substitute)
        driver->clReleaseMemObject(mapping->substitute);
    if (mapping->before)
        driver->clReleaseMemObject(mapping->before);
    if (mapping->staging)
        drop_staging(mapping->staging);
    free(mapping);
}

void forget_copy(struct memo *memo)
{
    if (memo->copy)
        driver->clReleaseMemObject(memo->copy);
    memo->copy = NULL;
}

static void forget_if_unused(struct object *object)
{
    if (object->references || object->holds)
        return;
    for (size_t i = 0; i < COUNT_OF(object->memos); i++) {
        forget_copy(&object->memos[i]);
        free(object->memos[i].data);
    }
    for (struct mapping *mapping; (mapping = object->mappings); free_mapping(mapping))
        object->mappings = mapping->older;
    if (newest == object)
        newest = NULL;

    struct object *parent = object->parent;
    for (struct object *alias = object->root; alias; alias = alias->next_alias)
        if (alias->next_alias == object)
            alias->next_alias = object->next_alias;
    remove_entry(&objects, object);
    if (parent) {
        parent->holds--;
        forget_if_unused(parent);
    }
}

void hold_object(struct object *object)
{
    object->holds++;
    driver->clRetainMemObject(object->handle);
}

void drop_object(struct object *object)
{
    cl_mem handle = object->handle;
    object->holds--;
    forget_if_unused(object);
    driver->clReleaseMemObject(handle);
}

size_t object_bytes(const struct object *object)
{
    return tight_bytes(&object->image, box_at((size_t[3]){0}, object->image.size));
}

bool can_replace(const struct object *other, const struct object *object)
{
    const struct image *a = &other->image, *b = &object->image;
    return other->context == object->context && a->type == b->type
        && has_format(a->format, b->format.image_channel_order, b->format.image_channel_data_type)
        && fits(a, box_at((size_t[3]){0}, b->size));
}

static cl_mem create_image_like(const struct object *object, cl_mem buffer, size_t row_pitch, void *data)
{
    const struct image *image = &object->image;
    cl_image_desc desc = {
        .image_type = image->type,
        .image_width = image->size[0],
        .image_height = image->size[1],
        .image_depth = image->size[2],
        .image_array_size = image->size[image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : 2],
        .image_row_pitch = row_pitch,
        .buffer = buffer,
    };
    cl_mem_flags flags = (object->flags & KERNEL_ACCESS_FLAGS) | (data ? CL_MEM_COPY_HOST_PTR : 0);
    return driver->clCreateImage(object->context, flags, &image->format, &desc, data, NULL);
}

cl_mem create_image_over(const struct object *object, cl_mem buffer, size_t row_pitch)
{
    return create_image_like(object, buffer, row_pitch, NULL);
}

cl_mem create_twin(const struct object *object, void *data)
{
    if (!(object->shape & (ANY_BUFFER | BUFFER_IMAGE_1D)))
        return create_image_like(object, NULL, 0, data);
    cl_mem buffer = driver->clCreateBuffer(object->context, data ? CL_MEM_COPY_HOST_PTR : 0,
                                           object_bytes(object), data, NULL);
    if (!buffer || object->shape & ANY_BUFFER)
        return buffer;
    cl_mem image = create_image_over(object, buffer, 0);
    driver->clReleaseMemObject(buffer);
    return image;
}

void write_garbage(void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        ((unsigned char *)data)[i] = (unsigned char)(1 + (165 + i * 37) % 251);
}

cl_mem create_garbage_buffer(cl_context context, size_t bytes)
{
    void *data = allocate(bytes);
    write_garbage(data, bytes);
    cl_mem buffer = driver->clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, data, NULL);
    free(data);
    return buffer;
}

cl_mem create_garbage_twin(const struct object *object)
{
    void *data = allocate(object_bytes(object));
    write_garbage(data, object_bytes(object));
    cl_mem twin = create_twin(object, data);
    free(data);
    return twin;
}

static enum shape shape_of(cl_mem_object_type type, const struct object *parent)
{
    if (type == CL_MEM_OBJECT_BUFFER)
        return parent ? SUB_BUFFER : PLAIN_BUFFER;
    if (!parent)
        return PLAIN_IMAGE;
    if (parent->shape & ANY_IMAGE)
        return VIEW;
    return type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? BUFFER_IMAGE_1D : BUFFER_IMAGE_2D;
}

/* Returns the handle, which may be NULL. The child of an unknown object stays unknown. */
static cl_mem remember(cl_mem handle, cl_mem parent_handle)
{
    LOCKED;
    struct object *parent = find_object(parent_handle);
    if (!handle || (parent_handle && !parent))
        return handle;

    struct object *object = newest = add_entry(&objects, handle, sizeof *object);
    object->handle = handle;
    object->references = 1;
    object->created_at = ++ticks;
    driver->clGetMemObjectInfo(handle, CL_MEM_CONTEXT, sizeof object->context, &object->context, NULL);
    driver->clGetMemObjectInfo(handle, CL_MEM_FLAGS, sizeof object->flags, &object->flags, NULL);
    object->image = describe(handle);
    object->shape = shape_of(object->image.type, parent);
    if (object->shape & ANY_BUFFER) {
        object->image = (struct image){handle, CL_MEM_OBJECT_BUFFER, .pixel_bytes = 1, .size = {0, 1, 1}};
        driver->clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof(size_t), &object->image.size[0], NULL);
        driver->clGetMemObjectInfo(handle, CL_MEM_OFFSET, sizeof object->offset, &object->offset, NULL);
    }

    object->parent = parent;
    object->root = parent ? parent->root : object;
    if (parent) {
        parent->holds++;
        object->next_alias = object->root->next_alias;
        object->root->next_alias = object;
    }
    return handle;
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t bytes,
                                        void *host_ptr, cl_int *error_out)
{
    return remember(driver->clCreateBuffer(context, flags, bytes, host_ptr, error_out), NULL);
}

static cl_mem CL_API_CALL create_sub_buffer(cl_mem parent, cl_mem_flags flags,
                                            cl_buffer_create_type type, const void *info,
                                            cl_int *error_out)
{
    return remember(driver->clCreateSubBuffer(parent, flags, type, info, error_out), parent);
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags,
                                       const cl_image_format *format, const cl_image_desc *desc,
                                       void *host_ptr, cl_int *error_out)
{
    cl_mem image = create_image_as_asked(context, flags, format, desc, host_ptr, error_out);
    return image && desc->num_mip_levels <= 1 ? remember(image, desc->buffer) : image;
}

static cl_int CL_API_CALL retain_mem_object(cl_mem handle)
{
    LOCKED;
    struct object *object = find_object(handle);
    if (object) {
        object->references++;
        object->released_at = 0;
    }
    return driver->clRetainMemObject(handle);
}

/* The record goes first, because the driver may give the handle to another thread at once. */
static cl_int CL_API_CALL release_mem_object(cl_mem handle)
{
    {
        LOCKED;
        struct object *object = find_object(handle);
        if (object && object->references && !--object->references) {
            object->released_at = ++ticks;
            forget_if_unused(object);
        }
    }
    return driver->clReleaseMemObject(handle);
}

void install_objects(cl_icd_dispatch *layer)
{
    layer->clCreateBuffer = create_buffer;
    layer->clCreateSubBuffer = create_sub_buffer;
    layer->clCreateImage = create_image;
    layer->clRetainMemObject = retain_mem_object;
    layer->clReleaseMemObject = release_mem_object;
}
