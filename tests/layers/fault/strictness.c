/* Legal variations that take a liberty of the specification's, or hold the application to its duties. */
#include "fault.h"
#include "image.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

#define KERNEL_WORK_GROUP 48
#define LARGE_ALIGNMENT_PIXELS 8192
#define SUB_BUFFER_ALIGNMENT_BYTES 4096

static cl_icd_dispatch next;

/* An object that uses host memory, which this thread has released and the driver has not yet. */
static _Thread_local cl_mem lingering;

static cl_int CL_API_CALL get_device_info(cl_device_id device, cl_device_info name,
                                          size_t capacity, void *out, size_t *size_out)
{
    if (PLANTED(embedded_without_compiler) && name == CL_DEVICE_PROFILE)
        return answer("EMBEDDED_PROFILE", sizeof "EMBEDDED_PROFILE", capacity, out, size_out);
    if (PLANTED(embedded_without_compiler) && name == CL_DEVICE_COMPILER_AVAILABLE)
        return answer(&(cl_bool){CL_FALSE}, sizeof(cl_bool), capacity, out, size_out);
    if (PLANTED(base_alignment_above_a_page) && name == CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT)
        return answer(&(cl_uint){LARGE_ALIGNMENT_PIXELS}, sizeof(cl_uint), capacity, out, size_out);
    if (PLANTED(sub_buffer_alignment_4096) && name == CL_DEVICE_MEM_BASE_ADDR_ALIGN)
        return answer(&(cl_uint){8 * SUB_BUFFER_ALIGNMENT_BYTES}, sizeof(cl_uint), capacity, out, size_out);
    return next.clGetDeviceInfo(device, name, capacity, out, size_out);
}

static cl_int CL_API_CALL build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                                        const char *options, build_callback notify, void *data)
{
    if (PLANTED(embedded_without_compiler))
        return CL_COMPILER_NOT_AVAILABLE;
    return next.clBuildProgram(program, count, devices, options, notify, data);
}

static cl_int CL_API_CALL get_kernel_work_group_info(cl_kernel kernel, cl_device_id device,
                                                     cl_kernel_work_group_info name,
                                                     size_t capacity, void *out, size_t *size_out)
{
    if (PLANTED(kernel_work_group_48) && name == CL_KERNEL_WORK_GROUP_SIZE)
        return answer(&(size_t){KERNEL_WORK_GROUP}, sizeof(size_t), capacity, out, size_out);
    return next.clGetKernelWorkGroupInfo(kernel, device, name, capacity, out, size_out);
}

static cl_int CL_API_CALL launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                                 const size_t *offset, const size_t *global, const size_t *local,
                                 EVENT_PARAMS)
{
    size_t items = 1;
    for (cl_uint axis = 0; local && axis < axes; axis++)
        items *= local[axis];
    if (PLANTED(kernel_work_group_48) && items > KERNEL_WORK_GROUP)
        return CL_INVALID_WORK_GROUP_SIZE;
    return next.clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, local, EVENT_ARGS);
}

static void *host_pointer(cl_mem object)
{
    void *pointer = NULL;
    next.clGetMemObjectInfo(object, CL_MEM_HOST_PTR, sizeof pointer, &pointer, NULL);
    return pointer;
}

/* Until it destroys an object, a driver may write to the host memory that the object uses. */
static void CL_CALLBACK write_last(cl_mem object, void *data)
{
    (void)object;
    struct block *row = data;
    memset(row->data, 0x5A, row->region[0]);
    free(row);
}

/* Queued commands and children may keep the object alive. The latest destructor callback runs first. */
static void destroy_lingering(void)
{
    if (!lingering)
        return;
    struct image image = describe(lingering);
    struct block *row = resize(NULL, sizeof *row);
    *row = (struct block){host_pointer(lingering), .region = {larger(1, image.size[0] * image.pixel_bytes)}};
    next.clSetMemObjectDestructorCallback(lingering, write_last, row);
    next.clReleaseMemObject(lingering);
    lingering = NULL;
}

static cl_int CL_API_CALL release_mem_object(cl_mem object)
{
    if (!PLANTED(host_memory_used_after_release) || !host_pointer(object) || buffer_under(object))
        return next.clReleaseMemObject(object);
    destroy_lingering();
    lingering = object;
    return CL_SUCCESS;
}

static bool has_unaligned_buffer(cl_context context, cl_mem image)
{
    cl_uint pixels = 0;
    get_device_info(first_device(context), CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, sizeof pixels,
                    &pixels, NULL);
    return buffer_under(image)
        && (uintptr_t)host_pointer(buffer_under(image)) % larger(1, pixels * describe(image).pixel_bytes);
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags,
                                       const cl_image_format *format, const cl_image_desc *desc,
                                       void *host_ptr, cl_int *error_out)
{
    destroy_lingering();
    cl_mem image = next.clCreateImage(context, flags, format, desc, host_ptr, error_out);
    bool checks = PLANTED(unaligned_buffer_refused) || PLANTED(base_alignment_above_a_page);
    if (!image || !checks || !has_unaligned_buffer(context, image))
        return image;
    next.clReleaseMemObject(image);
    return fail(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, error_out);
}

static cl_mem CL_API_CALL create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
                                            const void *info, cl_int *error_out)
{
    cl_mem buffer = next.clCreateSubBuffer(parent, flags, type, info, error_out);
    const cl_buffer_region *region = info;
    if (!buffer || !PLANTED(sub_buffer_alignment_4096) || region->origin % SUB_BUFFER_ALIGNMENT_BYTES == 0)
        return buffer;
    next.clReleaseMemObject(buffer);
    return fail(CL_MISALIGNED_SUB_BUFFER_OFFSET, error_out);
}

static bool has_unaligned_rows(cl_mem handle, const void *data, size_t row_pitch, size_t slice_pitch)
{
    size_t pixel_bytes = larger(1, describe(handle).pixel_bytes);
    return PLANTED(unaligned_rows_refused)
        && ((uintptr_t)data % pixel_bytes || row_pitch % pixel_bytes || slice_pitch % pixel_bytes);
}

static cl_int CL_API_CALL write_image(cl_command_queue queue, cl_mem handle, cl_bool blocking,
                                      const size_t *origin, const size_t *region, size_t row_pitch,
                                      size_t slice_pitch, const void *data, EVENT_PARAMS)
{
    if (has_unaligned_rows(handle, data, row_pitch, slice_pitch))
        return CL_INVALID_VALUE;
    return next.clEnqueueWriteImage(queue, handle, blocking, origin, region, row_pitch, slice_pitch,
                                    data, EVENT_ARGS);
}

static cl_int CL_API_CALL read_image(cl_command_queue queue, cl_mem handle, cl_bool blocking,
                                     const size_t *origin, const size_t *region, size_t row_pitch,
                                     size_t slice_pitch, void *data, EVENT_PARAMS)
{
    if (has_unaligned_rows(handle, data, row_pitch, slice_pitch))
        return CL_INVALID_VALUE;
    return next.clEnqueueReadImage(queue, handle, blocking, origin, region, row_pitch, slice_pitch,
                                   data, EVENT_ARGS);
}

void install_strictness(cl_icd_dispatch *layer)
{
    next = *layer;
    layer->clGetDeviceInfo = get_device_info;
    layer->clBuildProgram = build_program;
    layer->clGetKernelWorkGroupInfo = get_kernel_work_group_info;
    layer->clEnqueueNDRangeKernel = launch;
    layer->clReleaseMemObject = release_mem_object;
    layer->clCreateImage = create_image;
    layer->clCreateSubBuffer = create_sub_buffer;
    layer->clEnqueueWriteImage = write_image;
    layer->clEnqueueReadImage = read_image;
}
