/* Turns each clCommand call into a command, once the driver has recorded it. */
#include "recordings.h"

#define FORWARD(function, ...) \
    cl_uint point = 0; \
    cl_int error = ((__typeof__(&function))entry_##function)(handle, queue, properties, ##__VA_ARGS__, \
                                                             wait_count, wait_list, &point, mutable_out); \
    if (error != CL_SUCCESS) \
        return error; \
    if (point_out) \
        *point_out = point

#define RECORD(name, ...) \
    record(handle, &(struct command){.type = CL_COMMAND_##name, __VA_ARGS__}, wait_count, wait_list, point)

/* The driver's functions. */
static void *_Atomic entry_fill_buffer, *_Atomic entry_fill_image, *_Atomic entry_copy_buffer,
            *_Atomic entry_copy_buffer_rect, *_Atomic entry_copy_image,
            *_Atomic entry_copy_image_to_buffer, *_Atomic entry_copy_buffer_to_image,
            *_Atomic entry_ndrange_kernel, *_Atomic entry_barrier;

static cl_int CL_API_CALL fill_buffer(LEADING_PARAMS, cl_mem buffer, const void *pattern,
                                      size_t pattern_bytes, size_t offset, size_t bytes,
                                      TRAILING_PARAMS)
{
    FORWARD(fill_buffer, buffer, pattern, pattern_bytes, offset, bytes);
    return RECORD(FILL_BUFFER, .to = AT(buffer, offset), .region = BYTES(bytes), .pattern = pattern,
                  .pattern_bytes = pattern_bytes);
}

static cl_int CL_API_CALL fill_image(LEADING_PARAMS, cl_mem image, const void *color,
                                     const size_t *origin, const size_t *region, TRAILING_PARAMS)
{
    FORWARD(fill_image, image, color, origin, region);
    return RECORD(FILL_IMAGE, .to = IN(image, origin), .region = region, .pattern = color,
                  .pattern_bytes = color_bytes(image));
}

static cl_int CL_API_CALL copy_buffer(LEADING_PARAMS, cl_mem from, cl_mem to, size_t from_offset,
                                      size_t to_offset, size_t bytes, TRAILING_PARAMS)
{
    FORWARD(copy_buffer, from, to, from_offset, to_offset, bytes);
    return RECORD(COPY_BUFFER, .from = AT(from, from_offset), .to = AT(to, to_offset),
                  .region = BYTES(bytes));
}

static cl_int CL_API_CALL copy_buffer_rect(LEADING_PARAMS, cl_mem from, cl_mem to,
                                           const size_t *from_origin, const size_t *to_origin,
                                           const size_t *region, size_t from_row_pitch,
                                           size_t from_slice_pitch, size_t to_row_pitch,
                                           size_t to_slice_pitch, TRAILING_PARAMS)
{
    FORWARD(copy_buffer_rect, from, to, from_origin, to_origin, region, from_row_pitch,
            from_slice_pitch, to_row_pitch, to_slice_pitch);
    return RECORD(COPY_BUFFER_RECT, .from = {from, from_origin, from_row_pitch, from_slice_pitch},
                  .to = {to, to_origin, to_row_pitch, to_slice_pitch}, .region = region);
}

static cl_int CL_API_CALL copy_image(LEADING_PARAMS, cl_mem from, cl_mem to, const size_t *from_origin,
                                     const size_t *to_origin, const size_t *region, TRAILING_PARAMS)
{
    FORWARD(copy_image, from, to, from_origin, to_origin, region);
    return RECORD(COPY_IMAGE, .from = IN(from, from_origin), .to = IN(to, to_origin), .region = region);
}

static cl_int CL_API_CALL copy_image_to_buffer(LEADING_PARAMS, cl_mem from, cl_mem to,
                                               const size_t *origin, const size_t *region,
                                               size_t offset, TRAILING_PARAMS)
{
    FORWARD(copy_image_to_buffer, from, to, origin, region, offset);
    return RECORD(COPY_IMAGE_TO_BUFFER, .from = IN(from, origin), .to = AT(to, offset),
                  .region = region);
}

static cl_int CL_API_CALL copy_buffer_to_image(LEADING_PARAMS, cl_mem from, cl_mem to, size_t offset,
                                               const size_t *origin, const size_t *region,
                                               TRAILING_PARAMS)
{
    FORWARD(copy_buffer_to_image, from, to, offset, origin, region);
    return RECORD(COPY_BUFFER_TO_IMAGE, .from = AT(from, offset), .to = IN(to, origin),
                  .region = region);
}

static cl_int CL_API_CALL ndrange_kernel(LEADING_PARAMS, cl_kernel kernel, cl_uint axes,
                                         const size_t *offset, const size_t *global,
                                         const size_t *local, TRAILING_PARAMS)
{
    FORWARD(ndrange_kernel, kernel, axes, offset, global, local);
    return RECORD(NDRANGE_KERNEL, .kernel = kernel, .axes = axes, .global_offset = offset,
                  .global_size = global, .local_size = local);
}

static cl_int CL_API_CALL barrier(LEADING_PARAMS, TRAILING_PARAMS)
{
    FORWARD(barrier);
    return RECORD(BARRIER);
}

void *wrap_recorder(const char *name, void *entry)
{
    static const struct wrapper wrappers[] = {
        {"clCommandFillBufferKHR", fill_buffer, &entry_fill_buffer},
        {"clCommandFillImageKHR", fill_image, &entry_fill_image},
        {"clCommandCopyBufferKHR", copy_buffer, &entry_copy_buffer},
        {"clCommandCopyBufferRectKHR", copy_buffer_rect, &entry_copy_buffer_rect},
        {"clCommandCopyImageKHR", copy_image, &entry_copy_image},
        {"clCommandCopyImageToBufferKHR", copy_image_to_buffer, &entry_copy_image_to_buffer},
        {"clCommandCopyBufferToImageKHR", copy_buffer_to_image, &entry_copy_buffer_to_image},
        {"clCommandNDRangeKernelKHR", ndrange_kernel, &entry_ndrange_kernel},
        {"clCommandBarrierWithWaitListKHR", barrier, &entry_barrier},
    };
    return wrap(wrappers, COUNT_OF(wrappers), name, entry);
}
