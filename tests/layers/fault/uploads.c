/* Faults in uploads from memory that is read-only, or a mapped file. */
#include "fault.h"
#include "image.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static cl_icd_dispatch next;

struct pages {
    bool is_read_only, is_file;
};

static struct pages pages_at(const void *pointer)
{
    struct pages pages = {false, false};
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) {
        perror("fault_layer: /proc/self/maps");
        _Exit(EXIT_BAD_SETTING);
    }
    uintptr_t start, end;
    uintmax_t inode;
    char access[5];
    while (fscanf(maps, "%" SCNxPTR "-%" SCNxPTR " %4s %*s %*s %ju%*[^\n]", &start, &end, access, &inode) == 4)
        if (start <= (uintptr_t)pointer && (uintptr_t)pointer < end)
            pages = (struct pages){access[1] != 'w', inode != 0};
    fclose(maps);
    return pages;
}

static cl_int pin(const void *data)
{
    if (!data)
        return CL_SUCCESS;
    if (PLANTED(upload_touches_source))
        __atomic_fetch_add((volatile unsigned char *)data, 0, __ATOMIC_RELAXED);
    if (PLANTED(upload_pins_for_writing) && pages_at(data).is_read_only)
        return CL_OUT_OF_RESOURCES;
    return CL_SUCCESS;
}

static cl_int CL_API_CALL write_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t *origin,
                                      const size_t *region, size_t row_pitch, size_t slice_pitch, const void *data,
                                      EVENT_PARAMS)
{
    cl_int error = pin(data);
    if (error != CL_SUCCESS)
        return error;
    if (PLANTED(upload_from_file_dropped) && pages_at(data).is_file)
        return enqueue_nothing(queue, EVENT_ARGS);
    return next.clEnqueueWriteImage(queue, image, blocking, origin, region, row_pitch, slice_pitch, data, EVENT_ARGS);
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                                       const cl_image_desc *desc, void *host_ptr, cl_int *error_out)
{
    if (PLANTED(initial_upload_pins_for_writing) && flags & CL_MEM_COPY_HOST_PTR && pages_at(host_ptr).is_read_only)
        return fail(CL_OUT_OF_RESOURCES, error_out);
    return next.clCreateImage(context, flags, format, desc, host_ptr, error_out);
}

void install_uploads(cl_icd_dispatch *layer)
{
    next = *layer;
    layer->clEnqueueWriteImage = write_image;
    layer->clCreateImage = create_image;
}
