#include "image.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

#define FLOAT_SIGN 0x80000000u
#define FLOAT_INFINITY 0x7F800000u
#define FLOAT_QUIET 0x00400000u

static size_t image_number(cl_mem handle, cl_image_info name)
{
    size_t value = 0;
    driver->clGetImageInfo(handle, name, sizeof value, &value, NULL);
    return value;
}

struct image describe(cl_mem handle)
{
    struct image image = {.handle = handle};
    if (driver->clGetMemObjectInfo(handle, CL_MEM_TYPE, sizeof image.type, &image.type, NULL)
        || driver->clGetImageInfo(handle, CL_IMAGE_FORMAT, sizeof image.format, &image.format, NULL))
        return image;

    image.pixel_bytes = image_number(handle, CL_IMAGE_ELEMENT_SIZE);
    image.size[0] = image_number(handle, CL_IMAGE_WIDTH);
    image.size[1] = larger(1, image_number(handle, CL_IMAGE_HEIGHT));
    image.size[2] = larger(1, image_number(handle, CL_IMAGE_DEPTH));
    if (image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        image.size[1] = image_number(handle, CL_IMAGE_ARRAY_SIZE);
    if (image.type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        image.size[2] = image_number(handle, CL_IMAGE_ARRAY_SIZE);
    return image;
}

cl_device_id first_device(cl_context context)
{
    cl_device_id devices[64] = {NULL};
    driver->clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL);
    return devices[0];
}

cl_mem create_like(cl_context context, const struct image *image, cl_image_format format)
{
    bool is_1d_array = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    cl_image_desc desc = {image->type, image->size[0], image->size[1], image->size[2],
                          .image_array_size = image->size[is_1d_array ? 1 : 2]};
    return driver->clCreateImage(context, CL_MEM_READ_WRITE, &format, &desc, NULL, NULL);
}

cl_mem buffer_under(cl_mem object)
{
    cl_mem parent = NULL;
    driver->clGetMemObjectInfo(object, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL);
    return parent;
}

bool uses_host_memory(cl_mem object)
{
    cl_mem_flags flags = 0;
    cl_mem parent = buffer_under(object);
    driver->clGetMemObjectInfo(object, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    return flags & CL_MEM_USE_HOST_PTR || (parent && uses_host_memory(parent));
}

struct box box_at(const size_t *origin, const size_t *region)
{
    struct box box = {{0}, {0}};
    if (origin && region) {
        memcpy(box.origin, origin, sizeof box.origin);
        memcpy(box.region, region, sizeof box.region);
    }
    return box;
}

bool fits(const struct image *image, struct box box)
{
    for (int axis = 0; axis < 3; axis++)
        if (!box.region[axis] || box.region[axis] > image->size[axis]
            || box.origin[axis] > image->size[axis] - box.region[axis])
            return false;
    return true;
}

bool reaches_end(const struct image *image, struct box box, int axis)
{
    return box.origin[axis] + box.region[axis] == image->size[axis];
}

struct box last_pixel_of(struct box box)
{
    for (int axis = 0; axis < 3; axis++) {
        box.origin[axis] += box.region[axis] - 1;
        box.region[axis] = 1;
    }
    return box;
}

size_t tight_bytes(const struct image *image, struct box box)
{
    return image->pixel_bytes * box.region[0] * box.region[1] * box.region[2];
}

struct block host_block(const struct image *image, const size_t *region, size_t row_pitch,
                        size_t slice_pitch, void *data)
{
    size_t row = row_pitch ? row_pitch : region[0] * image->pixel_bytes;
    if (image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY && slice_pitch)
        row = slice_pitch;
    return (struct block){data, {region[0], region[1], region[2]},
                          {image->pixel_bytes, row, slice_pitch ? slice_pitch : row * region[1]}};
}

unsigned char *pixel_at(struct block block, size_t x, size_t y, size_t z)
{
    return block.data + x * block.step[0] + y * block.step[1] + z * block.step[2];
}

unsigned char *last_pixel(struct block block)
{
    return pixel_at(block, block.region[0] - 1, block.region[1] - 1, block.region[2] - 1);
}

void edit_block(const struct image *image, struct block block, pixel_edit *edit)
{
    for (size_t z = 0; z < block.region[2]; z++)
        for (size_t y = 0; y < block.region[1]; y++)
            for (size_t x = 0; x < block.region[0]; x++)
                edit(image, pixel_at(block, x, y, z));
}

void copy_block(struct block to, struct block from)
{
    for (size_t z = 0; z < to.region[2]; z++)
        for (size_t y = 0; y < to.region[1]; y++)
            memcpy(pixel_at(to, 0, y, z), pixel_at(from, 0, y, z), to.region[0] * to.step[0]);
}

void edit_image(cl_command_queue queue, const struct image *image, struct box box, pixel_edit *edit)
{
    void *data = resize(NULL, tight_bytes(image, box));
    driver->clFinish(queue);
    if (driver->clEnqueueReadImage(queue, image->handle, CL_TRUE, box.origin, box.region, 0, 0,
                                   data, 0, NULL, NULL) == CL_SUCCESS) {
        edit_block(image, host_block(image, box.region, 0, 0, data), edit);
        driver->clEnqueueWriteImage(queue, image->handle, CL_TRUE, box.origin, box.region, 0, 0,
                                    data, 0, NULL, NULL);
        driver->clFinish(queue);
    }
    free(data);
}

void flip_lowest_bit(const struct image *image, unsigned char *pixel)
{
    (void)image;
    pixel[0] ^= 1;
}

static void edit_floats(const struct image *image, unsigned char *pixel, uint32_t (*edit)(uint32_t))
{
    if (image->format.image_channel_data_type != CL_FLOAT)
        return;
    for (uint32_t at = 0, bits; at < image->pixel_bytes; at += sizeof bits) {
        memcpy(&bits, pixel + at, sizeof bits);
        bits = edit(bits);
        memcpy(pixel + at, &bits, sizeof bits);
    }
}

static uint32_t flushed(uint32_t bits) { return bits & FLOAT_INFINITY ? bits : bits & FLOAT_SIGN; }

static uint32_t with_other_payload(uint32_t bits)
{
    return (bits & ~FLOAT_SIGN) > FLOAT_INFINITY ? (bits | FLOAT_QUIET) ^ 1 : bits;
}

void flush_subnormals(const struct image *image, unsigned char *pixel)
{
    edit_floats(image, pixel, flushed);
}

void change_nan_payloads(const struct image *image, unsigned char *pixel)
{
    edit_floats(image, pixel, with_other_payload);
}

cl_int enqueue_nothing(cl_command_queue queue, EVENT_PARAMS)
{
    cl_event marker;
    cl_int error = driver->clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, &marker);
    if (error == CL_SUCCESS && event)
        *event = marker;
    else if (error == CL_SUCCESS)
        driver->clReleaseEvent(marker);
    return error;
}
