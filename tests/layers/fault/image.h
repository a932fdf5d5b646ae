/* Images, regions and host memory, as the host-side faults see them. */
#pragma once

#include "common/layer.h"

#include <stdint.h>

struct image {
    cl_mem handle;
    cl_mem_object_type type;
    cl_image_format format;
    size_t pixel_bytes;
    /* In the order of an origin: a 1D array's layers are [1]. Unused parts are 1. */
    size_t size[3];
};

/* The origin and region of a command. */
struct box {
    size_t origin[3], region[3];
};

/* A region's pixels in host memory: pixel (x, y, z) lies at the sum of index times step. */
struct block {
    unsigned char *data;
    size_t region[3], step[3];
};

typedef void pixel_edit(const struct image *image, unsigned char *pixel);

static inline bool has_format(cl_image_format format, cl_channel_order order, cl_channel_type type)
{
    return format.image_channel_order == order && format.image_channel_data_type == type;
}

static inline struct box byte_range(size_t offset, size_t bytes)
{
    return (struct box){{offset, 0, 0}, {bytes, 1, 1}};
}

/* A handle that is not an image has a size that no box fits. */
struct image describe(cl_mem handle);

cl_device_id first_device(cl_context context);

/* An image of the same type and size, with undefined texels. NULL for a 1D buffer image. */
cl_mem create_like(cl_context context, const struct image *image, cl_image_format format);

/* NULL unless the object was made from a buffer. */
cl_mem buffer_under(cl_mem object);

/* Whether the image, or the buffer under it, was created with CL_MEM_USE_HOST_PTR. */
bool uses_host_memory(cl_mem object);

/* A missing origin or region yields a box that fits no image. */
struct box box_at(const size_t *origin, const size_t *region);
bool fits(const struct image *image, struct box box);
bool reaches_end(const struct image *image, struct box box, int axis);
struct box last_pixel_of(struct box box);
size_t tight_bytes(const struct image *image, struct box box);

/* Pitches of 0 mean tight, as in clEnqueueReadImage. */
struct block host_block(const struct image *image, const size_t *region, size_t row_pitch,
                        size_t slice_pitch, void *data);
unsigned char *pixel_at(struct block block, size_t x, size_t y, size_t z);
unsigned char *last_pixel(struct block block);
void edit_block(const struct image *image, struct block block, pixel_edit *edit);

/* Copies the region of `to`. */
void copy_block(struct block to, struct block from);

/* Waits for the queue, then changes the pixels in place. Needs host access to the image. */
void edit_image(cl_command_queue queue, const struct image *image, struct box box, pixel_edit *edit);

/* Edits that several groups share. The last two change only FLOAT images. */
pixel_edit flip_lowest_bit, flush_subnormals, change_nan_payloads;

/* Stands in for a command that a fault drops. */
cl_int enqueue_nothing(cl_command_queue queue, EVENT_PARAMS);
