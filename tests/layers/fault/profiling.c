/* Faults in the timestamps of events. */
#include "fault.h"

#define NANOSECONDS_A_MINUTE 60000000000u

static cl_icd_dispatch next;

static cl_ulong stamp(cl_event event, cl_profiling_info name)
{
    cl_ulong time = 0;
    next.clGetEventProfilingInfo(event, name, sizeof time, &time, NULL);
    return time;
}

static cl_ulong damage_stamp(cl_event event, cl_command_type command, cl_profiling_info name,
                             cl_ulong time)
{
    if (PLANTED(timestamps_equal))
        return stamp(event, CL_PROFILING_COMMAND_END);
    if (PLANTED(timestamps_zero))
        return 0;
    if (PLANTED(write_ends_before_start) && command == CL_COMMAND_WRITE_IMAGE
        && name == CL_PROFILING_COMMAND_END)
        return stamp(event, CL_PROFILING_COMMAND_START) - 1;
    if (PLANTED(kernel_submitted_before_queued) && command == CL_COMMAND_NDRANGE_KERNEL
        && name == CL_PROFILING_COMMAND_SUBMIT)
        return stamp(event, CL_PROFILING_COMMAND_QUEUED) - 1;
    if (PLANTED(copy_starts_before_submit) && command == CL_COMMAND_COPY_IMAGE
        && name == CL_PROFILING_COMMAND_START)
        return stamp(event, CL_PROFILING_COMMAND_SUBMIT) - 1;
    if (PLANTED(complete_before_end) && name == CL_PROFILING_COMMAND_COMPLETE)
        return stamp(event, CL_PROFILING_COMMAND_END) - 1;
    if (PLANTED(complete_after_end) && name == CL_PROFILING_COMMAND_COMPLETE)
        return time + 1;
    if (PLANTED(command_takes_a_minute) && name >= CL_PROFILING_COMMAND_END)
        return time + NANOSECONDS_A_MINUTE;
    return time;
}

static cl_int CL_API_CALL get_event_profiling_info(cl_event event, cl_profiling_info name,
                                                   size_t capacity, void *out, size_t *size_out)
{
    cl_command_type command = 0;
    next.clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof command, &command, NULL);
    if (PLANTED(read_has_no_timestamps) && command == CL_COMMAND_READ_IMAGE)
        return CL_PROFILING_INFO_NOT_AVAILABLE;

    cl_int error = next.clGetEventProfilingInfo(event, name, capacity, out, size_out);
    if (error == CL_SUCCESS && out)
        *(cl_ulong *)out = damage_stamp(event, command, name, *(cl_ulong *)out);
    return error;
}

void install_profiling(cl_icd_dispatch *layer)
{
    next = *layer;
    layer->clGetEventProfilingInfo = get_event_profiling_info;
}
