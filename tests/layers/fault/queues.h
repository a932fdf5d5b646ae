/* What the layer remembers of queues and events. All of it needs the lock. */
#pragma once

#include "fault.h"
#include "table.h"

struct queue {
    struct entry entry;
    cl_command_queue handle;
    cl_context context;
    bool is_out_of_order;
    unsigned references;

    /* A user event that is complete. Waiting for it is waiting for nothing, even in a marker. */
    cl_event nothing;
    /* A user event of the application's that the latest command of an in-order queue waits for. */
    cl_event gate;
    /* See `side_queue`. */
    cl_command_queue side;

    /* An event for each group of faults to keep. Released with the queue. */
    cl_event kept[SEQUENCE_GROUPS];
    /* See `queue_data`. */
    void *data[SEQUENCE_GROUPS];
};

/* NULL for an unknown handle. */
struct queue *find_queue(cl_command_queue handle);

/* An out-of-order queue on the same device, for commands that leave their place. NULL if there is none. */
cl_command_queue side_queue(struct queue *queue);

/* A block for a group of faults to keep. It starts zeroed, and is freed with the queue. */
void *queue_data(struct queue *queue, enum group group, size_t bytes);

/* NULL for a user event. */
cl_command_queue queue_of(cl_event event);

/* The type of the application's command, even if a marker stands in for it. */
cl_command_type command_of(cl_event event);

bool is_pending(cl_event event);

/* Retains `event` and releases what was in the slot. Either may be NULL. */
void keep_event(cl_event *slot, cl_event event);

/*
 * A user event, not yet complete, that a command with this wait list cannot run before; or NULL.
 * It follows wait lists and in-order queues, but not barriers.
 */
cl_event gate_before(const struct queue *queue, cl_uint wait_count, const cl_event *wait_list);

/* Call this for each event that the application gets. It has the timestamps of `timed`, if that is not NULL. */
void remember_event(cl_event event, cl_command_type type, cl_event gate, cl_event timed);
