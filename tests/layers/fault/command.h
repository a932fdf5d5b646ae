/*
 * One form for every enqueued command, and the stages that it passes on its way to the driver.
 *
 * enqueues.c turns each call into a command. A group of faults adds a stage, which may change the
 * command, or enqueue others around it (chain.h). Stages run under the lock and never wait: a
 * blocking command reaches the driver as a non-blocking one, and `submit` waits afterwards.
 */
#pragma once

#include "objects.h"
#include "queues.h"

#define COMMAND_REPLAY 0x12A8 /* CL_COMMAND_COMMAND_BUFFER_KHR */
#define MAX_USES 16

/* One end of a transfer. In host memory it has no handle. A buffer's offset is origin[0]. */
struct place {
    cl_mem handle;
    const size_t *origin;
    size_t row_pitch, slice_pitch;
};

/* Initializers for a place in an image, a place in a buffer, and a buffer's region. */
#define IN(image, origin) {image, origin, 0, 0}
#define AT(buffer, offset) {buffer, (const size_t[3]){offset, 0, 0}, 0, 0}
#define BYTES(count) ((const size_t[3]){count, 1, 1})

/* A known object that a command touches. */
struct use {
    struct object *object;
    unsigned routes;
    /* For kernels: which argument it is, and what `redirect` has put in its place. */
    cl_uint argument;
    cl_mem substitute;
};

/* Its pointers are the application's own, and last only for the call: see `keep_command`. */
struct command {
    cl_command_type type;
    cl_command_queue queue;
    bool blocking;
    cl_uint wait_count;
    const cl_event *wait_list;
    /* Set by a stage that succeeds. Its caller releases it. */
    cl_event event;

    /* A map has `from`, and an unmap or a fill has `to`. A buffer's size is region[0]. */
    struct place from, to;
    const size_t *region;
    /* The memory of a transfer, the result of a map, or the pointer to unmap. */
    void *host;
    /* Of a map or a migration. */
    cl_bitfield flags;
    /* The results of an image's map. */
    size_t *row_pitch_out, *slice_pitch_out;

    /* A fill's pattern or colour. */
    const void *pattern;
    size_t pattern_bytes;

    cl_kernel kernel;
    cl_uint axes;
    const size_t *global_offset, *global_size, *local_size;

    cl_uint migrated_count;
    const cl_mem *migrated;

    struct recording *recording;

    /* The rest is worked out for the application's commands, and is empty in the layer's own. */

    /* A user event that holds the command back: see `gate_before`. */
    cl_event gate;
    /* Where a chain leaves the event of the command itself, for its timestamps. */
    cl_event *timed;
    /* Of a map or an unmap. It is in the object's list during the unmap, but not yet during the map. */
    struct mapping *mapping;
    /* A copy's source comes first. A command with a region out of bounds has none. */
    size_t use_count;
    struct use uses[MAX_USES];
};

#define EACH_USE(use, command) \
    (struct use *use = (command)->uses; use < (command)->uses + (command)->use_count; use++)

typedef cl_int stage(struct command *command);

/* Puts a stage before those added so far. Returns the one that it must pass commands to. */
stage *add_stage(stage *first);

/* The last stage: calls the driver. */
stage issue;

/* Runs an application's command through the stages, and waits for it if it blocks. Takes the lock. */
cl_int submit(struct command *command, cl_event *event_out);

void find_uses(struct command *command);

/* The size of the colour that fills this image. Takes the lock. */
size_t color_bytes(cl_mem image);

/* Makes the command use another driver object, which must live until it is issued. */
void redirect(struct command *command, struct use *use, cl_mem substitute);

/* Passes the command on with one more event to wait for. */
cl_int pass_after(stage *next_stage, struct command *command, cl_event event);

static inline bool is_marker_or_barrier(const struct command *command)
{
    return command->type == CL_COMMAND_MARKER || command->type == CL_COMMAND_BARRIER;
}

/* Such a command would wait for less if its list had an event. */
static inline bool waits_for_whole_queue(const struct command *command)
{
    return is_marker_or_barrier(command) && !command->wait_count;
}
