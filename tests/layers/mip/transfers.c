/* Sends each host command to the level that its origin names. */
#include "mip.h"

/* An image and origin as the driver has to see them. */
struct place {
    cl_mem image;
    const size_t *origin;
    size_t origin_in_level[3];
};

static size_t level_component(cl_mem_object_type type)
{
    switch (type) {
    case CL_MEM_OBJECT_IMAGE1D: return 1;
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
    case CL_MEM_OBJECT_IMAGE2D: return 2;
    default: return 3;
    }
}

/* False if `origin` names a level that the image does not have. */
static bool locate(struct place *place, cl_mem image, const size_t *origin)
{
    struct mip_chain chain = chain_of(image);
    *place = (struct place){.image = image, .origin = origin};
    if (chain.count < 2 || !origin)
        return true;

    size_t component = level_component(chain.type), level = origin[component];
    if (level >= chain.count)
        return false;
    for (size_t i = 0; i < 3; i++)
        place->origin_in_level[i] = i == component ? 0 : origin[i];
    place->origin = place->origin_in_level;
    place->image = chain.level[fault == TRANSFER_IGNORES_LEVEL ? 0 : level];
    return true;
}

static cl_int CL_API_CALL read_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                     const size_t *origin, const size_t *region, size_t row_pitch,
                                     size_t slice_pitch, void *data, EVENT_PARAMS)
{
    struct place at;
    if (!locate(&at, image, origin))
        return CL_INVALID_MIP_LEVEL;
    return driver->clEnqueueReadImage(queue, at.image, blocking, at.origin, region, row_pitch,
                                      slice_pitch, data, EVENT_ARGS);
}

static cl_int CL_API_CALL write_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                      const size_t *origin, const size_t *region, size_t row_pitch,
                                      size_t slice_pitch, const void *data, EVENT_PARAMS)
{
    struct place at;
    if (!locate(&at, image, origin))
        return CL_INVALID_MIP_LEVEL;
    return driver->clEnqueueWriteImage(queue, at.image, blocking, at.origin, region, row_pitch,
                                       slice_pitch, data, EVENT_ARGS);
}

static cl_int CL_API_CALL fill_image(cl_command_queue queue, cl_mem image, const void *colour,
                                     const size_t *origin, const size_t *region, EVENT_PARAMS)
{
    struct place at;
    if (!locate(&at, image, origin))
        return CL_INVALID_MIP_LEVEL;
    return driver->clEnqueueFillImage(queue, at.image, colour, at.origin, region, EVENT_ARGS);
}

static cl_int CL_API_CALL copy_image(cl_command_queue queue, cl_mem source, cl_mem target,
                                     const size_t *source_origin, const size_t *target_origin,
                                     const size_t *region, EVENT_PARAMS)
{
    struct place from, to;
    if (!locate(&from, source, source_origin) || !locate(&to, target, target_origin))
        return CL_INVALID_MIP_LEVEL;
    return driver->clEnqueueCopyImage(queue, from.image, to.image, from.origin, to.origin, region,
                                      EVENT_ARGS);
}

static cl_int CL_API_CALL copy_image_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                               const size_t *origin, const size_t *region,
                                               size_t offset, EVENT_PARAMS)
{
    struct place from;
    if (!locate(&from, image, origin))
        return CL_INVALID_MIP_LEVEL;
    return driver->clEnqueueCopyImageToBuffer(queue, from.image, buffer, from.origin, region,
                                              offset, EVENT_ARGS);
}

static cl_int CL_API_CALL copy_buffer_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                               size_t offset, const size_t *origin,
                                               const size_t *region, EVENT_PARAMS)
{
    struct place to;
    if (!locate(&to, image, origin))
        return CL_INVALID_MIP_LEVEL;
    return driver->clEnqueueCopyBufferToImage(queue, buffer, to.image, offset, to.origin, region,
                                              EVENT_ARGS);
}

static void *CL_API_CALL map_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                   cl_map_flags flags, const size_t *origin, const size_t *region,
                                   size_t *row_pitch, size_t *slice_pitch, EVENT_PARAMS,
                                   cl_int *error_out)
{
    struct place at;
    if (!locate(&at, image, origin))
        return fail(CL_INVALID_MIP_LEVEL, error_out);
    void *pointer = driver->clEnqueueMapImage(queue, at.image, blocking, flags, at.origin, region,
                                              row_pitch, slice_pitch, EVENT_ARGS, error_out);
    if (pointer)
        remember_mapping(image, pointer, at.image);
    return pointer;
}

static cl_int CL_API_CALL unmap_mem_object(cl_command_queue queue, cl_mem object, void *pointer,
                                           EVENT_PARAMS)
{
    cl_mem level = forget_mapping(object, pointer);
    cl_int error = driver->clEnqueueUnmapMemObject(queue, level ? level : object, pointer,
                                                   EVENT_ARGS);
    if (level && error != CL_SUCCESS)
        remember_mapping(object, pointer, level);
    return error;
}

void install_transfers(cl_icd_dispatch *layer)
{
    layer->clEnqueueReadImage = read_image;
    layer->clEnqueueWriteImage = write_image;
    layer->clEnqueueFillImage = fill_image;
    layer->clEnqueueCopyImage = copy_image;
    layer->clEnqueueCopyImageToBuffer = copy_image_to_buffer;
    layer->clEnqueueCopyBufferToImage = copy_buffer_to_image;
    layer->clEnqueueMapImage = map_image;
    layer->clEnqueueUnmapMemObject = unmap_mem_object;
}
