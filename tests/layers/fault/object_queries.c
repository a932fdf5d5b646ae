/* Faults in clGetMemObjectInfo for images, and in the references that images hold on their context. */
#include "fault.h"
#include "handles.h"
#include "image.h"

#include <stdatomic.h>

#define ALLOCATION_BYTES 65536

static cl_icd_dispatch next;

/* Of all contexts together. */
static atomic_uint held_references;

static void damage_answer(const struct image *image, struct handle handle, cl_mem_info name, void *out)
{
    switch (name) {
    case CL_MEM_TYPE:
        if (PLANTED(query_legacy_volume_is_2d) && handle.creator == LEGACY)
            *(cl_mem_object_type *)out = CL_MEM_OBJECT_IMAGE2D;
        break;
    case CL_MEM_FLAGS:
        if (PLANTED(query_flags_lose_host_access))
            *(cl_mem_flags *)out &= ~(cl_mem_flags)(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS);
        break;
    case CL_MEM_SIZE:
        if (PLANTED(query_size_of_one_layer) && image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
            *(size_t *)out /= image->size[2];
        if (PLANTED(query_size_of_allocation) && !buffer_under(image->handle) && !uses_host_memory(image->handle))
            *(size_t *)out += -*(size_t *)out % ALLOCATION_BYTES;
        break;
    case CL_MEM_HOST_PTR:
        if (PLANTED(query_host_pointer_of_copy) && handle.host_ptr)
            *(void **)out = handle.host_ptr;
        break;
    }
}

static cl_int CL_API_CALL get_mem_object_info(cl_mem object, cl_mem_info name, size_t capacity, void *out,
                                              size_t *size_out)
{
    struct handle handle = look_up(object);
    if (handle.kind != IMAGE)
        return next.clGetMemObjectInfo(object, name, capacity, out, size_out);
    if (PLANTED(query_svm_pointer_unwritten) && name == CL_MEM_USES_SVM_POINTER)
        return next.clGetMemObjectInfo(object, name, 0, NULL, size_out);
    if (PLANTED(query_offset_has_32_bits) && name == CL_MEM_OFFSET)
        return answer(&(cl_uint){0}, sizeof(cl_uint), capacity, out, size_out);
    if (PLANTED(query_empty_properties_dropped) && name == CL_MEM_PROPERTIES)
        return answer("", 0, capacity, out, size_out);
    if (PLANTED(query_properties_needs_list) && name == CL_MEM_PROPERTIES && handle.creator != WITH_PROPERTIES)
        return CL_INVALID_VALUE;

    cl_int error = next.clGetMemObjectInfo(object, name, capacity, out, size_out);
    if (error == CL_SUCCESS && out) {
        struct image image = describe(object);
        damage_answer(&image, handle, name, out);
    }
    return error;
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                                       const cl_image_desc *desc, void *host_ptr, cl_int *error_out)
{
    cl_mem image = next.clCreateImage(context, flags, format, desc, host_ptr, error_out);
    held_references += image && (PLANTED(context_counts_images) || PLANTED(context_reference_leaked));
    return image;
}

static cl_int CL_API_CALL release_mem_object(cl_mem object)
{
    struct handle before = look_up(object);
    cl_int error = next.clReleaseMemObject(object);
    held_references -= PLANTED(context_counts_images) && before.kind == IMAGE && look_up(object).serial != before.serial;
    return error;
}

static cl_int CL_API_CALL get_context_info(cl_context context, cl_context_info name, size_t capacity, void *out,
                                           size_t *size_out)
{
    cl_int error = next.clGetContextInfo(context, name, capacity, out, size_out);
    if (error == CL_SUCCESS && out && name == CL_CONTEXT_REFERENCE_COUNT)
        *(cl_uint *)out += held_references;
    return error;
}

void install_object_queries(cl_icd_dispatch *layer)
{
    install_handles(layer);
    next = *layer;
    layer->clGetMemObjectInfo = get_mem_object_info;
    layer->clCreateImage = create_image;
    layer->clReleaseMemObject = release_mem_object;
    layer->clGetContextInfo = get_context_info;
}
