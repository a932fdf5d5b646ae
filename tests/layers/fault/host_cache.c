#include "host_cache.h"

#include <stdlib.h>
#include <string.h>

#define PAGE_BYTES 4096
#define MAX_CACHED_BYTES (16 << 20)

static cl_icd_dispatch next;

/* Both start at the same place in their page. */
struct cache {
    unsigned char *host, *own;
    size_t bytes;
    void *allocation;
};

void *in_host_memory(const struct object *object, const void *address)
{
    const struct cache *cache = object->root->memos[STAGING].data;
    uintptr_t offset = cache ? (uintptr_t)address - (uintptr_t)cache->own : 0;
    return cache && offset < cache->bytes ? cache->host + offset : NULL;
}

/*
 * An object is made twice: once as asked, so that the driver checks the call, and again over the
 * cache. This releases the first and returns the cache, or returns NULL.
 */
static struct cache *cache_in_place_of(cl_mem handle, void *host_ptr, size_t row_pitch, size_t slice_pitch)
{
    LOCKED;
    struct object *object = find_object(handle);
    if (!object || object->parent || !(object->flags & CL_MEM_USE_HOST_PTR))
        return NULL;
    bool has_slices = object->image.size[2] > 1 || object->image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    struct block block = host_block(&object->image, object->image.size, row_pitch, has_slices ? slice_pitch : 0, host_ptr);
    size_t bytes = (size_t)(last_pixel(block) - block.data) + block.step[0];
    /* The driver may touch the padding at the end too. */
    size_t padded_bytes = larger(bytes + block.step[1] + block.step[2], slice_pitch);
    if (bytes > MAX_CACHED_BYTES)
        return NULL;

    struct cache *cache = allocate(sizeof *cache);
    unsigned char *start = allocate(padded_bytes + PAGE_BYTES);
    *cache = (struct cache){host_ptr, start + ((uintptr_t)host_ptr - (uintptr_t)start) % PAGE_BYTES, bytes, start};
    memcpy(cache->own, host_ptr, bytes);
    next.clReleaseMemObject(handle);
    return cache;
}

static void CL_CALLBACK free_own_memory(cl_mem handle, void *allocation)
{
    (void)handle;
    free(allocation);
}

static cl_mem attach(cl_mem handle, struct cache *cache)
{
    LOCKED;
    if (handle) {
        find_object(handle)->memos[STAGING].data = cache;
        driver->clSetMemObjectDestructorCallback(handle, free_own_memory, cache->allocation);
    } else {
        free(cache->allocation);
        free(cache);
    }
    return handle;
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t bytes,
                                        void *host_ptr, cl_int *error_out)
{
    cl_mem buffer = next.clCreateBuffer(context, flags, bytes, host_ptr, error_out);
    struct cache *cache = cache_in_place_of(buffer, host_ptr, 0, 0);
    return cache ? attach(next.clCreateBuffer(context, flags, bytes, cache->own, error_out), cache) : buffer;
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags,
                                       const cl_image_format *format, const cl_image_desc *desc,
                                       void *host_ptr, cl_int *error_out)
{
    cl_mem image = next.clCreateImage(context, flags, format, desc, host_ptr, error_out);
    struct cache *cache = image ? cache_in_place_of(image, host_ptr, desc->image_row_pitch, desc->image_slice_pitch) : NULL;
    return cache ? attach(next.clCreateImage(context, flags, format, desc, cache->own, error_out), cache) : image;
}

static cl_int CL_API_CALL get_mem_object_info(cl_mem handle, cl_mem_info name, size_t capacity,
                                              void *out, size_t *size_out)
{
    LOCKED;
    cl_int error = next.clGetMemObjectInfo(handle, name, capacity, out, size_out);
    struct object *object = find_object(handle);
    void **pointer = out;
    if (error == CL_SUCCESS && out && name == CL_MEM_HOST_PTR && object && in_host_memory(object, *pointer))
        *pointer = in_host_memory(object, *pointer);
    return error;
}

void install_host_cache(cl_icd_dispatch *layer)
{
    next = *layer;
    layer->clCreateBuffer = create_buffer;
    layer->clCreateImage = create_image;
    layer->clGetMemObjectInfo = get_mem_object_info;
}
