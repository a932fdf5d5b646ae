/* Faults in clEnqueueWriteImage and clEnqueueReadImage. Invalid requests reach the driver as is. */
#include "fault.h"
#include "image.h"

#define LARGE_TRANSFER_BYTES (1 << 20)

static cl_icd_dispatch next;

static void swap_first_bytes(const struct image *image, unsigned char *pixel)
{
    if (image->pixel_bytes < 2)
        return;
    unsigned char first = pixel[0];
    pixel[0] = pixel[1];
    pixel[1] = first;
}

/* Counts rows from the bottom. The whole image stays where it is. */
static void flip_origin(const struct image *image, struct box *box)
{
    box->origin[1] = image->size[1] - box->region[1] - box->origin[1];
}

static bool has_slices(const struct image *image)
{
    return image->type == CL_MEM_OBJECT_IMAGE3D || image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

static bool is_one_column_over(const struct image *image, struct box box)
{
    struct box narrower = box;
    narrower.region[0]--;
    return !fits(image, box) && fits(image, narrower);
}

static void write_beyond_region(cl_command_queue queue, const struct image *image, struct box box,
                                struct block block)
{
    size_t origin[3] = {box.origin[0] + box.region[0], box.origin[1] + box.region[1] - 1,
                        box.origin[2] + box.region[2] - 1};
    next.clEnqueueWriteImage(queue, image->handle, CL_TRUE, origin, (size_t[3]){1, 1, 1}, 0, 0,
                             last_pixel(block), 0, NULL, NULL);
}

static void damage_written(cl_command_queue queue, const struct image *image, struct box box)
{
    if (PLANTED(transfer_swaps_cancel))
        edit_image(queue, image, box, swap_first_bytes);
    if (PLANTED(host_write_flushes_subnormals))
        edit_image(queue, image, box, flush_subnormals);
    if (PLANTED(host_write_changes_nans))
        edit_image(queue, image, box, change_nan_payloads);
    if (PLANTED(host_write_large_flips_bit) && tight_bytes(image, box) > LARGE_TRANSFER_BYTES)
        edit_image(queue, image, last_pixel_of(box), flip_lowest_bit);
}

static cl_int CL_API_CALL write_image(cl_command_queue queue, cl_mem handle, cl_bool blocking,
                                      const size_t *origin, const size_t *region, size_t row_pitch,
                                      size_t slice_pitch, const void *data, EVENT_PARAMS)
{
    struct image image = describe(handle);
    struct box box = box_at(origin, region);
    if (PLANTED(transfer_overrun_accepted) && is_one_column_over(&image, box))
        return enqueue_nothing(queue, EVENT_ARGS);
    if (!fits(&image, box) || !data)
        return next.clEnqueueWriteImage(queue, handle, blocking, origin, region, row_pitch,
                                        slice_pitch, data, EVENT_ARGS);

    if (PLANTED(transfer_origins_cancel))
        flip_origin(&image, &box);
    if (PLANTED(host_write_ignores_z) && image.type == CL_MEM_OBJECT_IMAGE3D)
        box.origin[2] = 0;
    if (PLANTED(host_write_ignores_slice_pitch) && has_slices(&image))
        slice_pitch = 0;
    if (PLANTED(write_to_host_memory_ignores_y) && uses_host_memory(handle))
        box.origin[1] = 0;
    if (PLANTED(nonblocking_write_ignores_pitch) && !blocking)
        row_pitch = slice_pitch = 0;
    if (PLANTED(host_write_rounds_slice_pitch) && row_pitch)
        slice_pitch -= slice_pitch % row_pitch;
    if (PLANTED(host_write_skips_last_row) && box.region[2] == 1 && box.region[1] > 1
        && box.origin[1] && reaches_end(&image, box, 1))
        box.region[1]--;

    cl_int error = next.clEnqueueWriteImage(queue, handle, blocking, box.origin, box.region,
                                            row_pitch, slice_pitch, data, EVENT_ARGS);
    if (error != CL_SUCCESS)
        return error;
    if (PLANTED(host_write_spills_one_pixel) && !reaches_end(&image, box, 0))
        write_beyond_region(queue, &image, box,
                            host_block(&image, box.region, row_pitch, slice_pitch, (void *)data));
    if (PLANTED(nonblocking_write_flips_bit) && !blocking)
        edit_image(queue, &image, last_pixel_of(box), flip_lowest_bit);
    damage_written(queue, &image, box);
    return CL_SUCCESS;
}

static void damage_read(const struct image *image, struct block block)
{
    size_t row_bytes = block.region[0] * image->pixel_bytes;
    if (PLANTED(transfer_swaps_cancel))
        edit_block(image, block, swap_first_bytes);
    if (PLANTED(host_read_touches_padding) && block.region[1] > 1 && block.step[1] > row_bytes)
        block.data[row_bytes] ^= 0xFF;
    if (PLANTED(host_read_one_byte_past))
        last_pixel(block)[image->pixel_bytes] ^= 0xFF;
}

static cl_int CL_API_CALL read_image(cl_command_queue queue, cl_mem handle, cl_bool blocking,
                                     const size_t *origin, const size_t *region, size_t row_pitch,
                                     size_t slice_pitch, void *data, EVENT_PARAMS)
{
    struct image image = describe(handle);
    struct box box = box_at(origin, region);
    if (PLANTED(transfer_overrun_accepted) && is_one_column_over(&image, box))
        return enqueue_nothing(queue, EVENT_ARGS);
    if (!fits(&image, box) || !data)
        return next.clEnqueueReadImage(queue, handle, blocking, origin, region, row_pitch,
                                       slice_pitch, data, EVENT_ARGS);

    if (PLANTED(transfer_origins_cancel))
        flip_origin(&image, &box);
    if (PLANTED(host_read_ignores_layer) && image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        box.origin[1] = 0;
    if (PLANTED(host_read_ignores_slice_pitch) && has_slices(&image))
        slice_pitch = 0;
    if (PLANTED(large_volume_read_skips_slice) && box.region[2] > 1
        && tight_bytes(&image, box) > 1 << 24)
        box.region[2]--;
    if (PLANTED(host_read_ignores_row_pitch) && image.type == CL_MEM_OBJECT_IMAGE2D)
        row_pitch = 0;

    struct block block = host_block(&image, box.region, row_pitch, slice_pitch, data);
    unsigned char *last_byte = last_pixel(block) + image.pixel_bytes - 1;
    unsigned char old_last_byte = PLANTED(host_read_skips_last_byte) ? *last_byte : 0;
    cl_int error = next.clEnqueueReadImage(queue, handle, CL_TRUE, box.origin, box.region,
                                           row_pitch, slice_pitch, data, EVENT_ARGS);
    if (error != CL_SUCCESS)
        return error;
    if (PLANTED(host_read_skips_last_byte))
        *last_byte = old_last_byte;
    damage_read(&image, block);
    return CL_SUCCESS;
}

void install_transfers(cl_icd_dispatch *layer)
{
    next = *layer;
    layer->clEnqueueWriteImage = write_image;
    layer->clEnqueueReadImage = read_image;
}
