/* Faults in copies between images, and between images and buffers. */
#include "fault.h"
#include "handles.h"
#include "image.h"

#include <string.h>

static cl_icd_dispatch next;

static cl_int copy_error(cl_int error, cl_command_queue queue, EVENT_PARAMS)
{
    if (PLANTED(copy_overlap_accepted) && error == CL_MEM_COPY_OVERLAP)
        return enqueue_nothing(queue, EVENT_ARGS);
    if (PLANTED(copy_mismatch_wrong_error) && error == CL_IMAGE_FORMAT_MISMATCH)
        return CL_INVALID_VALUE;
    return error;
}

/* Whether this thread's last copy between images was the same, whatever has been written since. */
static bool is_repeated(cl_mem source, cl_mem target, struct box from, struct box to)
{
    static _Thread_local struct copy {
        uint64_t source, target;
        struct box from, to;
    } last;
    struct copy before = last;
    last = (struct copy){look_up(source).serial, look_up(target).serial, from, to};
    return !memcmp(&before, &last, sizeof last);
}

static cl_int CL_API_CALL copy_image(cl_command_queue queue, cl_mem source_handle,
                                     cl_mem target_handle, const size_t *source_origin,
                                     const size_t *target_origin, const size_t *region,
                                     EVENT_PARAMS)
{
    struct image source = describe(source_handle), target = describe(target_handle);
    struct box from = box_at(source_origin, region), to = box_at(target_origin, region);
    if (!fits(&source, from) || !fits(&target, to))
        return next.clEnqueueCopyImage(queue, source_handle, target_handle, source_origin,
                                       target_origin, region, EVENT_ARGS);

    if (PLANTED(copy_ignores_source_layer) && source.type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        from.origin[2] = 0;
    if (PLANTED(copy_between_types_ignores_z) && source.type != target.type)
        to.origin[2] = 0;
    if (PLANTED(copy_uses_source_x_twice) && from.origin[0] + to.region[0] <= target.size[0])
        to.origin[0] = from.origin[0];
    if (PLANTED(copy_skips_last_slice) && to.region[2] > 1 && reaches_end(&target, to, 2))
        to.region[2]--;
    if (PLANTED(copy_one_column_more) && !reaches_end(&source, from, 0) && !reaches_end(&target, to, 0))
        to.region[0]++;
    if (PLANTED(long_buffer_copy_capped) && source.type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        to.region[0] = smaller(to.region[0], 65536);
    if (PLANTED(copy_between_types_capped) && source.type != target.type)
        to.region[0] = smaller(to.region[0], 1024);
    if (PLANTED(copy_width_capped))
        to.region[0] = smaller(to.region[0], 8192);
    if (PLANTED(repeated_copy_dropped) && is_repeated(source_handle, target_handle, from, to))
        return enqueue_nothing(queue, EVENT_ARGS);
    if (PLANTED(copy_of_one_column_dropped) && to.region[0] == 1)
        return enqueue_nothing(queue, EVENT_ARGS);

    cl_int error = next.clEnqueueCopyImage(queue, source_handle, target_handle, from.origin,
                                           to.origin, to.region, EVENT_ARGS);
    if (error != CL_SUCCESS)
        return copy_error(error, queue, EVENT_ARGS);
    if (PLANTED(copy_flushes_subnormals))
        edit_image(queue, &target, to, flush_subnormals);
    if (PLANTED(copy_changes_nans))
        edit_image(queue, &target, to, change_nan_payloads);
    return CL_SUCCESS;
}

/* Does nothing at an offset beyond the buffer. */
static void flip_buffer_byte(cl_command_queue queue, cl_mem buffer, size_t offset)
{
    unsigned char byte;
    if (driver->clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, 1, &byte, 0, NULL, NULL))
        return;
    byte ^= 0xFF;
    driver->clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, 1, &byte, 0, NULL, NULL);
}

static cl_int CL_API_CALL copy_image_to_buffer(cl_command_queue queue, cl_mem handle, cl_mem buffer,
                                               const size_t *origin, const size_t *region,
                                               size_t offset, EVENT_PARAMS)
{
    struct image image = describe(handle);
    struct box box = box_at(origin, region);
    if (!fits(&image, box))
        return next.clEnqueueCopyImageToBuffer(queue, handle, buffer, origin, region, offset,
                                               EVENT_ARGS);

    if (PLANTED(buffer_offsets_cancel))
        offset = 0;
    if (PLANTED(to_buffer_height_capped) && box.region[1] > 8192)
        box.region[1] = 8192;
    if (PLANTED(to_buffer_host_memory_ignores_x) && uses_host_memory(handle))
        box.origin[0] = 0;
    if (PLANTED(to_buffer_ignores_y))
        box.origin[1] = 0;
    cl_int error = next.clEnqueueCopyImageToBuffer(queue, handle, buffer, box.origin, box.region,
                                                   offset, EVENT_ARGS);
    if (error == CL_SUCCESS && PLANTED(to_buffer_one_byte_past))
        flip_buffer_byte(queue, buffer, offset + tight_bytes(&image, box));
    return error;
}

static cl_int CL_API_CALL copy_buffer_to_image(cl_command_queue queue, cl_mem buffer, cl_mem handle,
                                               size_t offset, const size_t *origin,
                                               const size_t *region, EVENT_PARAMS)
{
    struct image image = describe(handle);
    struct box box = box_at(origin, region);
    if (!fits(&image, box))
        return next.clEnqueueCopyBufferToImage(queue, buffer, handle, offset, origin, region,
                                               EVENT_ARGS);

    if (PLANTED(buffer_offsets_cancel))
        offset = 0;
    if (PLANTED(from_buffer_aligns_offset))
        offset -= offset % 16;
    if (PLANTED(from_buffer_skips_last_layer) && image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY
        && box.region[1] > 1)
        box.region[1]--;
    return next.clEnqueueCopyBufferToImage(queue, buffer, handle, offset, box.origin, box.region,
                                           EVENT_ARGS);
}

void install_copies(cl_icd_dispatch *layer)
{
    if (PLANTED(repeated_copy_dropped))
        install_handles(layer);
    next = *layer;
    layer->clEnqueueCopyImage = copy_image;
    layer->clEnqueueCopyImageToBuffer = copy_image_to_buffer;
    layer->clEnqueueCopyBufferToImage = copy_buffer_to_image;
}
