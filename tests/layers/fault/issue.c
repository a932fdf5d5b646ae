/* Turns a command back into a call of the driver's, which never blocks. */
#include "recordings.h"

#define EVENTS command->wait_count, command->wait_list, &command->event

static void bind_substitutes(struct command *command, bool is_undoing)
{
    for EACH_USE(use, command)
        if (use->substitute)
            driver->clSetKernelArg(command->kernel, use->argument, sizeof(cl_mem),
                                   is_undoing ? &use->object->handle : &use->substitute);
}

static cl_int launch(struct command *command)
{
    bind_substitutes(command, false);
    cl_int error = driver->clEnqueueNDRangeKernel(command->queue, command->kernel, command->axes,
                                                  command->global_offset, command->global_size,
                                                  command->local_size, EVENTS);
    bind_substitutes(command, true);
    return error;
}

cl_int issue(struct command *command)
{
    cl_command_queue queue = command->queue;
    struct place from = command->from, to = command->to;
    const size_t *region = command->region;
    void *host = command->host;
    cl_int error = CL_INVALID_OPERATION;

    switch (command->type) {
    case CL_COMMAND_READ_BUFFER:
        return driver->clEnqueueReadBuffer(queue, from.handle, CL_FALSE, *from.origin, *region, host, EVENTS);
    case CL_COMMAND_WRITE_BUFFER:
        return driver->clEnqueueWriteBuffer(queue, to.handle, CL_FALSE, *to.origin, *region, host, EVENTS);
    case CL_COMMAND_READ_BUFFER_RECT:
        return driver->clEnqueueReadBufferRect(queue, from.handle, CL_FALSE, from.origin, to.origin, region,
                                               from.row_pitch, from.slice_pitch, to.row_pitch,
                                               to.slice_pitch, host, EVENTS);
    case CL_COMMAND_WRITE_BUFFER_RECT:
        return driver->clEnqueueWriteBufferRect(queue, to.handle, CL_FALSE, to.origin, from.origin, region,
                                                to.row_pitch, to.slice_pitch, from.row_pitch,
                                                from.slice_pitch, host, EVENTS);
    case CL_COMMAND_READ_IMAGE:
        return driver->clEnqueueReadImage(queue, from.handle, CL_FALSE, from.origin, region, to.row_pitch,
                                          to.slice_pitch, host, EVENTS);
    case CL_COMMAND_WRITE_IMAGE:
        return driver->clEnqueueWriteImage(queue, to.handle, CL_FALSE, to.origin, region, from.row_pitch,
                                           from.slice_pitch, host, EVENTS);
    case CL_COMMAND_FILL_BUFFER:
        return driver->clEnqueueFillBuffer(queue, to.handle, command->pattern, command->pattern_bytes,
                                           *to.origin, *region, EVENTS);
    case CL_COMMAND_FILL_IMAGE:
        return driver->clEnqueueFillImage(queue, to.handle, command->pattern, to.origin, region, EVENTS);
    case CL_COMMAND_COPY_BUFFER:
        return driver->clEnqueueCopyBuffer(queue, from.handle, to.handle, *from.origin, *to.origin, *region,
                                           EVENTS);
    case CL_COMMAND_COPY_BUFFER_RECT:
        return driver->clEnqueueCopyBufferRect(queue, from.handle, to.handle, from.origin, to.origin, region,
                                               from.row_pitch, from.slice_pitch, to.row_pitch,
                                               to.slice_pitch, EVENTS);
    case CL_COMMAND_COPY_IMAGE:
        return driver->clEnqueueCopyImage(queue, from.handle, to.handle, from.origin, to.origin, region, EVENTS);
    case CL_COMMAND_COPY_IMAGE_TO_BUFFER:
        return driver->clEnqueueCopyImageToBuffer(queue, from.handle, to.handle, from.origin, region,
                                                  *to.origin, EVENTS);
    case CL_COMMAND_COPY_BUFFER_TO_IMAGE:
        return driver->clEnqueueCopyBufferToImage(queue, from.handle, to.handle, *from.origin, to.origin,
                                                  region, EVENTS);
    case CL_COMMAND_MAP_BUFFER:
        command->host = driver->clEnqueueMapBuffer(queue, from.handle, CL_FALSE, command->flags, *from.origin,
                                                   *region, EVENTS, &error);
        return error;
    case CL_COMMAND_MAP_IMAGE:
        command->host = driver->clEnqueueMapImage(queue, from.handle, CL_FALSE, command->flags, from.origin,
                                                  region, command->row_pitch_out, command->slice_pitch_out,
                                                  EVENTS, &error);
        return error;
    case CL_COMMAND_UNMAP_MEM_OBJECT:
        return driver->clEnqueueUnmapMemObject(queue, to.handle, host, EVENTS);
    case CL_COMMAND_MIGRATE_MEM_OBJECTS:
        return driver->clEnqueueMigrateMemObjects(queue, command->migrated_count, command->migrated,
                                                  command->flags, EVENTS);
    case CL_COMMAND_MARKER:
        return driver->clEnqueueMarkerWithWaitList(queue, EVENTS);
    case CL_COMMAND_BARRIER:
        return driver->clEnqueueBarrierWithWaitList(queue, EVENTS);
    case CL_COMMAND_NDRANGE_KERNEL:
        return launch(command);
    case COMMAND_REPLAY:
        return issue_replay(command);
    }
    return error;
}
