/* Makes a CPU device say that it is a GPU. It may serve one process alone, or damage either of the two ways
 * that results come back from it. */
#include "fault.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

static cl_icd_dispatch next;

enum { MOST_MAPPINGS = 1024 };
static struct {
    _Atomic(char *) start;
    atomic_size_t size;
} mappings[MOST_MAPPINGS];
static atomic_size_t mapping_count;

/* Whether this thread's last command was a launch, a fill or a copy of an image. */
static _Thread_local bool has_device_work;

static cl_int CL_API_CALL get_device_info(cl_device_id device, cl_device_info name, size_t size,
                                          void *out, size_t *size_out)
{
    cl_int error = next.clGetDeviceInfo(device, name, size, out, size_out);
    if (error == CL_SUCCESS && out && name == CL_DEVICE_TYPE)
        *(cl_device_type *)out = CL_DEVICE_TYPE_GPU;
    return error;
}

/* The lock on the file is this process's until it ends. */
static cl_context CL_API_CALL create_context(const cl_context_properties *properties, cl_uint count,
                                             const cl_device_id *devices,
                                             void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *),
                                             void *data, cl_int *error_out)
{
    if (!PLANTED(gpu_is_exclusive) || lockf(creat("gpu.lock", 0600), F_TLOCK, 0) == 0)
        return next.clCreateContext(properties, count, devices, notify, data, error_out);
    if (error_out)
        *error_out = CL_DEVICE_NOT_AVAILABLE;
    return NULL;
}

static void *CL_API_CALL map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                    cl_map_flags flags, size_t offset, size_t size, EVENT_PARAMS,
                                    cl_int *error_out)
{
    char *start = next.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, EVENT_ARGS, error_out);
    size_t index = mapping_count++ % MOST_MAPPINGS;
    mappings[index].start = start;
    mappings[index].size = size;
    return start;
}

static bool is_mapped(const char *data)
{
    for (size_t i = 0; i < MOST_MAPPINGS; i++)
        if (data >= mappings[i].start && data < mappings[i].start + mappings[i].size)
            return true;
    return false;
}

/* Ends a read. Of a texel or a colour of up to four bytes, it spoils the highest. */
static cl_int after_read(cl_int error, cl_command_queue queue, bool is_wrong, void *data)
{
    has_device_work = false;
    if (error == CL_SUCCESS && is_wrong && (error = next.clFinish(queue)) == CL_SUCCESS)
        ((unsigned char *)data)[3] ^= 0x40;
    return error;
}

static cl_int CL_API_CALL read_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                     const size_t *origin, const size_t *region, size_t row_pitch,
                                     size_t slice_pitch, void *data, EVENT_PARAMS)
{
    bool is_wrong = is_mapped(data) ? PLANTED(gpu_read_to_pinned_wrong)
                                    : PLANTED(gpu_blocking_read_wrong) && blocking && has_device_work;
    cl_int error = next.clEnqueueReadImage(queue, image, blocking, origin, region, row_pitch,
                                           slice_pitch, data, EVENT_ARGS);
    return after_read(error, queue, is_wrong, data);
}

static cl_int CL_API_CALL read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                      size_t offset, size_t size, void *data, EVENT_PARAMS)
{
    bool is_wrong = PLANTED(gpu_blocking_read_wrong) && blocking && has_device_work;
    cl_int error = next.clEnqueueReadBuffer(queue, buffer, blocking, offset, size, data, EVENT_ARGS);
    return after_read(error, queue, is_wrong, data);
}

static cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                 const size_t *offset, const size_t *global, const size_t *local,
                                 EVENT_PARAMS)
{
    has_device_work = true;
    return next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, EVENT_ARGS);
}

static cl_int CL_API_CALL fill_image(cl_command_queue queue, cl_mem image, const void *color,
                                     const size_t *origin, const size_t *region, EVENT_PARAMS)
{
    has_device_work = true;
    return next.clEnqueueFillImage(queue, image, color, origin, region, EVENT_ARGS);
}

static cl_int CL_API_CALL copy_image(cl_command_queue queue, cl_mem from, cl_mem to,
                                     const size_t *from_origin, const size_t *to_origin,
                                     const size_t *region, EVENT_PARAMS)
{
    has_device_work = true;
    return next.clEnqueueCopyImage(queue, from, to, from_origin, to_origin, region, EVENT_ARGS);
}

void install_gpu_paths(cl_icd_dispatch *layer)
{
    next = *layer;
    layer->clGetDeviceInfo = get_device_info;
    layer->clCreateContext = create_context;
    layer->clEnqueueMapBuffer = map_buffer;
    layer->clEnqueueReadImage = read_image;
    layer->clEnqueueReadBuffer = read_buffer;
    layer->clEnqueueNDRangeKernel = launch;
    layer->clEnqueueFillImage = fill_image;
    layer->clEnqueueCopyImage = copy_image;
}
