/* Faults of a driver that turns a transfer through a mapped buffer into a copy with that buffer. */
#include "command.h"

#include <stdint.h>

static stage *next_stage;

/* The latest mappings of buffers. One that was unmapped has no bytes. */
static struct range {
    void *start;
    size_t bytes;
} ranges[256];
static size_t range_count;

static struct range *range_of(const void *pointer)
{
    for (struct range *range = ranges; range < ranges + COUNT_OF(ranges); range++)
        if ((uintptr_t)pointer - (uintptr_t)range->start < range->bytes)
            return range;
    return NULL;
}

static cl_int run_command(struct command *command)
{
    struct range *range = range_of(command->host);
    if (range && command->type == CL_COMMAND_UNMAP_MEM_OBJECT)
        range->bytes = 0;
    if (range && command->type == CL_COMMAND_READ_IMAGE && PLANTED(mapped_destination_loses_offset))
        command->host = range->start;
    if (range && command->type == CL_COMMAND_WRITE_IMAGE && PLANTED(mapped_source_loses_pitch))
        command->from.row_pitch = command->from.slice_pitch = 0;

    cl_int error = next_stage(command);
    if (error == CL_SUCCESS && command->type == CL_COMMAND_MAP_BUFFER)
        ranges[range_count++ % COUNT_OF(ranges)] = (struct range){command->host, command->region[0]};
    return error;
}

void install_mapped_memory(cl_icd_dispatch *layer)
{
    (void)layer;
    next_stage = add_stage(run_command);
}
