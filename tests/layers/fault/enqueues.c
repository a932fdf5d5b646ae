/* Turns each clEnqueue call into a command. */
#include "command.h"

#define COMMAND(name, ...) \
    (struct command){CL_COMMAND_##name, queue, .wait_count = wait_count, .wait_list = wait_list, __VA_ARGS__}
#define SUBMIT(...) submit(&COMMAND(__VA_ARGS__), event)

static cl_int CL_API_CALL read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                      size_t offset, size_t bytes, void *data, EVENT_PARAMS)
{
    return SUBMIT(READ_BUFFER, .blocking = blocking, .from = AT(buffer, offset), .region = BYTES(bytes),
                  .host = data);
}

static cl_int CL_API_CALL write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                       size_t offset, size_t bytes, const void *data, EVENT_PARAMS)
{
    return SUBMIT(WRITE_BUFFER, .blocking = blocking, .to = AT(buffer, offset), .region = BYTES(bytes),
                  .host = (void *)data);
}

static cl_int CL_API_CALL read_buffer_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                           const size_t *buffer_origin, const size_t *host_origin,
                                           const size_t *region, size_t buffer_row_pitch,
                                           size_t buffer_slice_pitch, size_t host_row_pitch,
                                           size_t host_slice_pitch, void *data, EVENT_PARAMS)
{
    return SUBMIT(READ_BUFFER_RECT, .blocking = blocking,
                  .from = {buffer, buffer_origin, buffer_row_pitch, buffer_slice_pitch},
                  .to = {NULL, host_origin, host_row_pitch, host_slice_pitch}, .region = region,
                  .host = data);
}

static cl_int CL_API_CALL write_buffer_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                            const size_t *buffer_origin, const size_t *host_origin,
                                            const size_t *region, size_t buffer_row_pitch,
                                            size_t buffer_slice_pitch, size_t host_row_pitch,
                                            size_t host_slice_pitch, const void *data, EVENT_PARAMS)
{
    return SUBMIT(WRITE_BUFFER_RECT, .blocking = blocking,
                  .from = {NULL, host_origin, host_row_pitch, host_slice_pitch},
                  .to = {buffer, buffer_origin, buffer_row_pitch, buffer_slice_pitch}, .region = region,
                  .host = (void *)data);
}

static cl_int CL_API_CALL read_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                     const size_t *origin, const size_t *region, size_t row_pitch,
                                     size_t slice_pitch, void *data, EVENT_PARAMS)
{
    return SUBMIT(READ_IMAGE, .blocking = blocking, .from = IN(image, origin),
                  .to = {NULL, NULL, row_pitch, slice_pitch}, .region = region, .host = data);
}

static cl_int CL_API_CALL write_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                      const size_t *origin, const size_t *region, size_t row_pitch,
                                      size_t slice_pitch, const void *data, EVENT_PARAMS)
{
    return SUBMIT(WRITE_IMAGE, .blocking = blocking, .from = {NULL, NULL, row_pitch, slice_pitch},
                  .to = IN(image, origin), .region = region, .host = (void *)data);
}

static cl_int CL_API_CALL fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                                      size_t pattern_bytes, size_t offset, size_t bytes, EVENT_PARAMS)
{
    return SUBMIT(FILL_BUFFER, .to = AT(buffer, offset), .region = BYTES(bytes), .pattern = pattern,
                  .pattern_bytes = pattern_bytes);
}

static cl_int CL_API_CALL fill_image(cl_command_queue queue, cl_mem image, const void *color,
                                     const size_t *origin, const size_t *region, EVENT_PARAMS)
{
    return SUBMIT(FILL_IMAGE, .to = IN(image, origin), .region = region, .pattern = color,
                  .pattern_bytes = color_bytes(image));
}

static cl_int CL_API_CALL copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to,
                                      size_t from_offset, size_t to_offset, size_t bytes, EVENT_PARAMS)
{
    return SUBMIT(COPY_BUFFER, .from = AT(from, from_offset), .to = AT(to, to_offset),
                  .region = BYTES(bytes));
}

static cl_int CL_API_CALL copy_buffer_rect(cl_command_queue queue, cl_mem from, cl_mem to,
                                           const size_t *from_origin, const size_t *to_origin,
                                           const size_t *region, size_t from_row_pitch,
                                           size_t from_slice_pitch, size_t to_row_pitch,
                                           size_t to_slice_pitch, EVENT_PARAMS)
{
    return SUBMIT(COPY_BUFFER_RECT, .from = {from, from_origin, from_row_pitch, from_slice_pitch},
                  .to = {to, to_origin, to_row_pitch, to_slice_pitch}, .region = region);
}

static cl_int CL_API_CALL copy_image(cl_command_queue queue, cl_mem from, cl_mem to,
                                     const size_t *from_origin, const size_t *to_origin,
                                     const size_t *region, EVENT_PARAMS)
{
    return SUBMIT(COPY_IMAGE, .from = IN(from, from_origin), .to = IN(to, to_origin), .region = region);
}

static cl_int CL_API_CALL copy_image_to_buffer(cl_command_queue queue, cl_mem from, cl_mem to,
                                               const size_t *origin, const size_t *region,
                                               size_t offset, EVENT_PARAMS)
{
    return SUBMIT(COPY_IMAGE_TO_BUFFER, .from = IN(from, origin), .to = AT(to, offset),
                  .region = region);
}

static cl_int CL_API_CALL copy_buffer_to_image(cl_command_queue queue, cl_mem from, cl_mem to,
                                               size_t offset, const size_t *origin,
                                               const size_t *region, EVENT_PARAMS)
{
    return SUBMIT(COPY_BUFFER_TO_IMAGE, .from = AT(from, offset), .to = IN(to, origin),
                  .region = region);
}

static cl_int CL_API_CALL ndrange_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                                         const size_t *offset, const size_t *global,
                                         const size_t *local, EVENT_PARAMS)
{
    return SUBMIT(NDRANGE_KERNEL, .kernel = kernel, .axes = axes, .global_offset = offset,
                  .global_size = global, .local_size = local);
}

static cl_int CL_API_CALL unmap_mem_object(cl_command_queue queue, cl_mem object, void *pointer,
                                           EVENT_PARAMS)
{
    return SUBMIT(UNMAP_MEM_OBJECT, .to = {.handle = object}, .host = pointer);
}

static cl_int CL_API_CALL migrate_mem_objects(cl_command_queue queue, cl_uint count,
                                              const cl_mem *objects, cl_mem_migration_flags flags,
                                              EVENT_PARAMS)
{
    return SUBMIT(MIGRATE_MEM_OBJECTS, .migrated_count = count, .migrated = objects, .flags = flags);
}

static cl_int CL_API_CALL marker(cl_command_queue queue, EVENT_PARAMS)
{
    return SUBMIT(MARKER);
}

static cl_int CL_API_CALL barrier(cl_command_queue queue, EVENT_PARAMS)
{
    return SUBMIT(BARRIER);
}

static void *submit_map(struct command *command, cl_event *event, cl_int *error_out)
{
    cl_int error = submit(command, event);
    if (error_out)
        *error_out = error;
    return error == CL_SUCCESS ? command->host : NULL;
}

static void *CL_API_CALL map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                    cl_map_flags flags, size_t offset, size_t bytes, EVENT_PARAMS,
                                    cl_int *error_out)
{
    return submit_map(&COMMAND(MAP_BUFFER, .blocking = blocking, .from = AT(buffer, offset),
                               .region = BYTES(bytes), .flags = flags),
                      event, error_out);
}

static void *CL_API_CALL map_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                   cl_map_flags flags, const size_t *origin, const size_t *region,
                                   size_t *row_pitch, size_t *slice_pitch, EVENT_PARAMS,
                                   cl_int *error_out)
{
    return submit_map(&COMMAND(MAP_IMAGE, .blocking = blocking, .from = IN(image, origin),
                               .region = region, .flags = flags, .row_pitch_out = row_pitch,
                               .slice_pitch_out = slice_pitch),
                      event, error_out);
}

void install_enqueues(cl_icd_dispatch *layer)
{
    layer->clEnqueueReadBuffer = read_buffer;
    layer->clEnqueueWriteBuffer = write_buffer;
    layer->clEnqueueReadBufferRect = read_buffer_rect;
    layer->clEnqueueWriteBufferRect = write_buffer_rect;
    layer->clEnqueueReadImage = read_image;
    layer->clEnqueueWriteImage = write_image;
    layer->clEnqueueFillBuffer = fill_buffer;
    layer->clEnqueueFillImage = fill_image;
    layer->clEnqueueCopyBuffer = copy_buffer;
    layer->clEnqueueCopyBufferRect = copy_buffer_rect;
    layer->clEnqueueCopyImage = copy_image;
    layer->clEnqueueCopyImageToBuffer = copy_image_to_buffer;
    layer->clEnqueueCopyBufferToImage = copy_buffer_to_image;
    layer->clEnqueueNDRangeKernel = ndrange_kernel;
    layer->clEnqueueUnmapMemObject = unmap_mem_object;
    layer->clEnqueueMigrateMemObjects = migrate_mem_objects;
    layer->clEnqueueMarkerWithWaitList = marker;
    layer->clEnqueueBarrierWithWaitList = barrier;
    layer->clEnqueueMapBuffer = map_buffer;
    layer->clEnqueueMapImage = map_image;
}
