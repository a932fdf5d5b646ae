#include "handles.h"

#include <string.h>

static cl_icd_dispatch next;
static struct table records;

struct record {
    struct entry entry;
    unsigned references;
    struct handle handle;
};

struct handle look_up(const void *handle)
{
    LOCKED;
    struct record *record = find_entry(&records, handle);
    return record ? record->handle : (struct handle){0};
}

void *handle_in(const void *value, size_t bytes)
{
    void *handle = NULL;
    if (value && bytes >= sizeof handle)
        memcpy(&handle, value, sizeof handle);
    return handle;
}

cl_mem_flags flags_of(cl_mem object)
{
    cl_mem_flags flags = 0;
    driver->clGetMemObjectInfo(object, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    return flags;
}

/* Returns the handle, which may be NULL. */
static void *remember(void *handle, enum kind kind, enum creator creator, void *host_ptr)
{
    static uint64_t count;
    LOCKED;
    if (handle) {
        struct record *record = add_entry(&records, handle, sizeof *record);
        record->references = 1;
        record->handle = (struct handle){kind, creator, ++count, host_ptr};
    }
    return handle;
}

static void count_reference(const void *handle, int change)
{
    LOCKED;
    struct record *record = find_entry(&records, handle);
    if (record && !(record->references += (unsigned)change))
        remove_entry(&records, record);
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t bytes, void *host_ptr,
                                        cl_int *error_out)
{
    return remember(next.clCreateBuffer(context, flags, bytes, host_ptr, error_out), BUFFER, PLAIN, host_ptr);
}

static cl_mem CL_API_CALL create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                            const void *info, cl_int *error_out)
{
    return remember(next.clCreateSubBuffer(parent, flags, type, info, error_out), BUFFER, PLAIN, NULL);
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                                       const cl_image_desc *desc, void *host_ptr, cl_int *error_out)
{
    return remember(next.clCreateImage(context, flags, format, desc, host_ptr, error_out), IMAGE,
                    present_creator(), host_ptr);
}

static cl_sampler CL_API_CALL create_sampler(cl_context context, cl_bool normalized,
                                             cl_addressing_mode addressing, cl_filter_mode filter,
                                             cl_int *error_out)
{
    return remember(next.clCreateSampler(context, normalized, addressing, filter, error_out), SAMPLER, PLAIN, NULL);
}

static cl_sampler CL_API_CALL create_sampler_with_properties(cl_context context,
                                                             const cl_sampler_properties *properties,
                                                             cl_int *error_out)
{
    return remember(next.clCreateSamplerWithProperties(context, properties, error_out), SAMPLER,
                    WITH_PROPERTIES, NULL);
}

#define COUNTING(name, type, change)                    \
    static cl_int CL_API_CALL counting_##name(type handle) \
    {                                                   \
        count_reference(handle, change);                \
        return next.name(handle);                       \
    }
COUNTING(clRetainMemObject, cl_mem, 1)
COUNTING(clReleaseMemObject, cl_mem, -1)
COUNTING(clRetainSampler, cl_sampler, 1)
COUNTING(clReleaseSampler, cl_sampler, -1)

void install_handles(cl_icd_dispatch *layer)
{
    if (next.clCreateBuffer)
        return;
    next = *layer;
    layer->clCreateBuffer = create_buffer;
    layer->clCreateSubBuffer = create_sub_buffer;
    layer->clCreateImage = create_image;
    layer->clCreateSampler = create_sampler;
    layer->clCreateSamplerWithProperties = create_sampler_with_properties;
    layer->clRetainMemObject = counting_clRetainMemObject;
    layer->clReleaseMemObject = counting_clReleaseMemObject;
    layer->clRetainSampler = counting_clRetainSampler;
    layer->clReleaseSampler = counting_clReleaseSampler;
}
