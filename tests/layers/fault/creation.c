/* Faults in creating an image: the errors, and what becomes of host pointers and pitches. */
#include "creators.h"
#include "fault.h"
#include "image.h"

#define PAGE_BYTES 4096
#define HOST_ACCESS_FLAGS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)

static cl_icd_dispatch next;

static size_t limit(cl_context context, cl_device_info name)
{
    size_t value = 0;
    driver->clGetDeviceInfo(first_device(context), name, sizeof value, &value, NULL);
    return value;
}

static cl_int refusal(cl_context context, cl_image_format format, const cl_image_desc *desc)
{
    if (PLANTED(largest_depth_refused) && desc->image_type == CL_MEM_OBJECT_IMAGE3D
        && desc->image_depth == limit(context, CL_DEVICE_IMAGE3D_MAX_DEPTH))
        return CL_INVALID_IMAGE_SIZE;
    if (PLANTED(single_layer_refused) && desc->image_type == CL_MEM_OBJECT_IMAGE2D_ARRAY
        && desc->image_array_size == 1)
        return CL_INVALID_IMAGE_DESCRIPTOR;
    if (PLANTED(listed_format_refused) && desc->image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY
        && has_format(format, CL_RGBA, CL_SNORM_INT16))
        return CL_IMAGE_FORMAT_NOT_SUPPORTED;
    return CL_SUCCESS;
}

static void damage_description(cl_context context, cl_mem_flags flags, cl_image_desc *desc)
{
    if (PLANTED(oversize_accepted) && desc->image_type == CL_MEM_OBJECT_IMAGE2D
        && desc->image_width == limit(context, CL_DEVICE_IMAGE2D_MAX_WIDTH) + 1)
        desc->image_width--;
    if (PLANTED(copy_host_ptr_ignores_row_pitch) && flags & CL_MEM_COPY_HOST_PTR
        && desc->image_type == CL_MEM_OBJECT_IMAGE2D)
        desc->image_row_pitch = 0;
    if (PLANTED(use_host_ptr_ignores_slice_pitch) && flags & CL_MEM_USE_HOST_PTR
        && desc->image_type == CL_MEM_OBJECT_IMAGE3D)
        desc->image_slice_pitch = 0;
    if (PLANTED(legacy_volume_ignores_slice_pitch) && present_creator() == LEGACY)
        desc->image_slice_pitch = 0;
    if (PLANTED(host_layers_one_row_apart) && desc->image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        desc->image_slice_pitch = 0;
}

/* The smallest aligned row pitch of a 2D image over a buffer. */
static size_t least_buffer_pitch(cl_context context, cl_mem image)
{
    struct image shape = describe(image);
    size_t alignment = larger(1, limit(context, CL_DEVICE_IMAGE_PITCH_ALIGNMENT));
    return (shape.size[0] + alignment - 1) / alignment * alignment * shape.pixel_bytes;
}

/* Waits for the change on a queue of its own, since creation has none. */
static void flip_last_pixel(cl_context context, cl_mem handle)
{
    cl_command_queue queue = driver->clCreateCommandQueue(context, first_device(context), 0, NULL);
    if (!queue)
        return;
    struct image image = describe(handle);
    edit_image(queue, &image, last_pixel_of(box_at((size_t[3]){0}, image.size)), flip_lowest_bit);
    driver->clReleaseCommandQueue(queue);
}

static bool damages_first_texels(cl_mem_flags flags, const void *host_ptr)
{
    bool is_aligned = (uintptr_t)host_ptr % PAGE_BYTES == 0;
    return (PLANTED(alloc_and_copy_flips_bit) && flags & CL_MEM_ALLOC_HOST_PTR
            && flags & CL_MEM_COPY_HOST_PTR)
        || (PLANTED(unaligned_host_ptr_flips_bit) && flags & CL_MEM_USE_HOST_PTR && !is_aligned)
        || (PLANTED(aligned_host_ptr_flips_bit) && flags & CL_MEM_USE_HOST_PTR && is_aligned);
}

/* Of a pitch that the driver has refused. */
static bool accepts_buffer_pitch(cl_context context, const cl_image_format *format, const cl_image_desc *desc)
{
    if (!PLANTED(buffer_image_pitch_alignment_unchecked))
        return PLANTED(buffer_image_bad_pitch_accepted);
    cl_image_desc one_pixel = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 1, .image_height = 1};
    cl_mem probe = driver->clCreateImage(context, CL_MEM_READ_ONLY, format, &one_pixel, NULL, NULL);
    if (!probe)
        return false;
    size_t pixel_bytes = describe(probe).pixel_bytes;
    driver->clReleaseMemObject(probe);
    return desc->image_row_pitch % pixel_bytes == 0 && desc->image_row_pitch >= desc->image_width * pixel_bytes;
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags,
                                       const cl_image_format *format, const cl_image_desc *given,
                                       void *host_ptr, cl_int *error_out)
{
    if (!format || !given)
        return next.clCreateImage(context, flags, format, given, host_ptr, error_out);
    cl_int error = refusal(context, *format, given);
    if (error != CL_SUCCESS)
        return fail(error, error_out);

    cl_image_desc desc = *given;
    damage_description(context, flags, &desc);
    if (PLANTED(host_access_flags_ignored))
        flags &= ~(cl_mem_flags)HOST_ACCESS_FLAGS;
    cl_mem image = next.clCreateImage(context, flags, format, &desc, host_ptr, &error);

    if (PLANTED(bad_pitch_accepted) && !image && host_ptr && desc.image_row_pitch) {
        /* The host block may be too small for any legal pitch, so it is left unread. */
        desc.image_row_pitch = desc.image_slice_pitch = 0;
        flags &= ~(cl_mem_flags)(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
        image = next.clCreateImage(context, flags, format, &desc, NULL, &error);
    }
    if (!image && desc.buffer && desc.image_row_pitch && accepts_buffer_pitch(context, format, &desc)) {
        /* The buffer may be too small for any legal pitch, so the image gets memory of its own. */
        desc.image_row_pitch = 0;
        desc.buffer = NULL;
        image = next.clCreateImage(context, flags, format, &desc, NULL, &error);
    }
    if (PLANTED(buffer_image_ignores_row_pitch) && image && desc.buffer
        && desc.image_type == CL_MEM_OBJECT_IMAGE2D) {
        desc.image_row_pitch = least_buffer_pitch(context, image);
        next.clReleaseMemObject(image);
        image = next.clCreateImage(context, flags, format, &desc, host_ptr, &error);
    }
    if (PLANTED(oversize_wrong_error) && error == CL_INVALID_IMAGE_SIZE)
        error = CL_INVALID_VALUE;
    if (PLANTED(oversize_descriptor_error) && error == CL_INVALID_IMAGE_SIZE)
        error = CL_INVALID_IMAGE_DESCRIPTOR;
    if (image && damages_first_texels(flags, host_ptr))
        flip_last_pixel(context, image);
    if (error_out)
        *error_out = error;
    return image;
}

void install_creation(cl_icd_dispatch *layer)
{
    next = *layer;
    layer->clCreateImage = create_image;
}
