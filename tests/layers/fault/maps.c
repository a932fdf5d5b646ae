/* Faults in mapping. Most give the application a padded copy of what the driver mapped. */
#include "fault.h"
#include "image.h"
#include "common/text.h"

#include <pthread.h>
#include <stdlib.h>

#define SHADOW_ALIGNMENT 128

static cl_icd_dispatch next;

/* Guards the list of shadows. Never held across a driver call. */
static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;

static struct shadow {
    struct shadow *next;
    void *allocation;
    struct block copy, mapped;
    cl_map_flags flags;
} *shadows;

static bool has_slice_pitch(const struct image *image)
{
    return image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY || image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY
        || image->type == CL_MEM_OBJECT_IMAGE3D;
}

static bool needs_shadow(const struct image *image)
{
    if (uses_host_memory(image->handle))
        return buffer_under(image->handle) ? PLANTED(buffer_map_outside_host_memory)
                                           : PLANTED(map_outside_host_memory);
    return PLANTED(map_last_pixel_wrong) || PLANTED(unmap_skips_last_row)
        || PLANTED(unmap_drops_invalidated) || PLANTED(map_for_writing_not_filled)
        || PLANTED(unmap_drops_read_write);
}

/* Replaces the pitches with those of the copy that it returns. */
static void *add_shadow(const struct image *image, struct box box, cl_map_flags flags,
                        void *pointer, size_t *row_pitch, size_t *slice_pitch)
{
    struct shadow *shadow = resize(NULL, sizeof *shadow);
    shadow->flags = flags;
    shadow->mapped = host_block(image, box.region, *row_pitch, *slice_pitch, pointer);

    bool layers_are_rows = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    *row_pitch = (box.region[0] + 3) * image->pixel_bytes;
    *slice_pitch = has_slice_pitch(image) ? *row_pitch * (layers_are_rows ? 2 : box.region[1] + 1) : 0;
    shadow->copy = host_block(image, box.region, *row_pitch, *slice_pitch, NULL);

    size_t bytes = larger(shadow->copy.step[1] * box.region[1], layers_are_rows ? 0 : *slice_pitch);
    unsigned char *start = shadow->allocation = resize(NULL, bytes * box.region[2] + SHADOW_ALIGNMENT);
    shadow->copy.data = start + -(uintptr_t)start % SHADOW_ALIGNMENT;
    copy_block(shadow->copy, shadow->mapped);
    if (PLANTED(map_for_writing_not_filled) && flags == CL_MAP_WRITE)
        edit_block(image, shadow->copy, flip_lowest_bit);
    if (PLANTED(map_last_pixel_wrong) && flags == CL_MAP_READ)
        flip_lowest_bit(image, last_pixel(shadow->copy));

    pthread_mutex_lock(&registry_lock);
    shadow->next = shadows;
    shadows = shadow;
    pthread_mutex_unlock(&registry_lock);
    return shadow->copy.data;
}

static struct shadow *take_shadow(const void *pointer)
{
    pthread_mutex_lock(&registry_lock);
    struct shadow **link = &shadows;
    while (*link && (*link)->copy.data != pointer)
        link = &(*link)->next;
    struct shadow *shadow = *link;
    if (shadow)
        *link = shadow->next;
    pthread_mutex_unlock(&registry_lock);
    return shadow;
}

static void damage_pitches(const struct image *image, struct box box, size_t *row_pitch,
                           size_t *slice_pitch)
{
    if (PLANTED(map_row_pitch_of_region))
        *row_pitch = box.region[0] * image->pixel_bytes;
    if (PLANTED(map_row_pitch_too_large) && uses_host_memory(image->handle))
        *row_pitch <<= 16;
    if (PLANTED(map_slice_pitch_of_region) && image->type == CL_MEM_OBJECT_IMAGE3D)
        *slice_pitch = *row_pitch * box.region[1];
    if (PLANTED(map_slice_pitch_not_zero) && !has_slice_pitch(image))
        *slice_pitch = *row_pitch * image->size[1];
    if (PLANTED(buffer_map_slice_pitch_not_zero) && image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        *slice_pitch = tight_bytes(image, box);
    if (PLANTED(map_1d_row_pitch_one) && image->type == CL_MEM_OBJECT_IMAGE1D)
        *row_pitch = 1;
}

/* The one row that this thread has mapped at the start of host memory, and where it belongs. */
static _Thread_local struct {
    unsigned char *start, *row;
    size_t bytes;
} displaced;

/* Doing this twice puts both rows back, with any changes to the mapping. */
static void swap_displaced(void)
{
    for (size_t i = 0; i < displaced.bytes; i++) {
        unsigned char byte = displaced.start[i];
        displaced.start[i] = displaced.row[i];
        displaced.row[i] = byte;
    }
}

static void *displace(const struct image *image, struct box box, void *pointer)
{
    driver->clGetMemObjectInfo(image->handle, CL_MEM_HOST_PTR, sizeof displaced.start,
                               &displaced.start, NULL);
    displaced.row = pointer;
    displaced.bytes = tight_bytes(image, box);
    swap_displaced();
    return displaced.start;
}

static void *CL_API_CALL map_image(cl_command_queue queue, cl_mem handle, cl_bool blocking,
                                   cl_map_flags flags, const size_t *origin, const size_t *region,
                                   size_t *row_pitch, size_t *slice_pitch, EVENT_PARAMS,
                                   cl_int *error_out)
{
    struct image image = describe(handle);
    struct box box = box_at(origin, region);
    if (!fits(&image, box) || !row_pitch || (!slice_pitch && has_slice_pitch(&image)))
        return next.clEnqueueMapImage(queue, handle, blocking, flags, origin, region, row_pitch,
                                      slice_pitch, EVENT_ARGS, error_out);

    size_t unwanted_pitch = 0;
    if (!slice_pitch)
        slice_pitch = &unwanted_pitch;
    if (PLANTED(map_origin_13_bits) && box.origin[1] >= 8192)
        box.origin[1] -= 8192;
    if (PLANTED(map_ignores_x) || (PLANTED(map_row_pitch_too_large) && uses_host_memory(handle)))
        box.origin[0] = 0;
    bool shadowed = needs_shadow(&image);
    bool is_displaced = PLANTED(map_at_start_of_host_memory) && uses_host_memory(handle)
        && box.origin[1] && box.region[1] == 1 && box.region[2] == 1;
    void *pointer = next.clEnqueueMapImage(queue, handle, blocking || shadowed || is_displaced, flags,
                                           box.origin, box.region, row_pitch, slice_pitch,
                                           EVENT_ARGS, error_out);
    if (pointer && is_displaced)
        return displace(&image, box, pointer);
    if (pointer && shadowed)
        pointer = add_shadow(&image, box, flags, pointer, row_pitch, slice_pitch);
    if (pointer)
        damage_pitches(&image, box, row_pitch, slice_pitch);
    return pointer;
}

static cl_int CL_API_CALL unmap_mem_object(cl_command_queue queue, cl_mem object, void *pointer,
                                           EVENT_PARAMS)
{
    if (pointer && pointer == displaced.start) {
        swap_displaced();
        pointer = displaced.row;
        displaced.start = NULL;
    }
    struct shadow *shadow = take_shadow(pointer);
    if (shadow) {
        bool is_dropped = PLANTED(unmap_drops_invalidated)
            && shadow->flags & CL_MAP_WRITE_INVALIDATE_REGION;
        is_dropped |= PLANTED(unmap_drops_read_write) && shadow->flags == (CL_MAP_READ | CL_MAP_WRITE);
        if (PLANTED(unmap_skips_last_row) && shadow->mapped.region[1] > 1)
            shadow->mapped.region[1]--;
        if (shadow->flags != CL_MAP_READ && !is_dropped)
            copy_block(shadow->mapped, shadow->copy);
        pointer = shadow->mapped.data;
        free(shadow->allocation);
        free(shadow);
    }
    return next.clEnqueueUnmapMemObject(queue, object, pointer, EVENT_ARGS);
}

void install_maps(cl_icd_dispatch *layer)
{
    next = *layer;
    layer->clEnqueueMapImage = map_image;
    layer->clEnqueueUnmapMemObject = unmap_mem_object;
}
