/*
 * Several commands in the place of one. The first inherits its wait list, each waits for the one
 * before, and the last supplies its event. So a chain keeps its order in any kind of queue.
 */
#pragma once

#include "command.h"

struct chain {
    struct command *command;
    stage *next_stage;
    cl_event last;
    cl_int error;
};

struct chain begin_chain(struct command *command, stage *next_stage);

/* Adds the command itself. Only its error counts: a failed link of the layer's own is left out. */
bool add_command(struct chain *chain);

/* The link needs neither a queue nor a wait list. */
void add_link(struct chain *chain, struct command link);

/* Adds a marker that waits for the chain so far, and for `event` unless that is NULL. */
void add_wait(struct chain *chain, cl_event event);

/* Copies all of one object to another. Both have the format and size of `shape`. */
void add_copy(struct chain *chain, const struct object *shape, cl_mem from, cl_mem to);

/* The same for one box, which has the same place in both. */
void add_box_copy(struct chain *chain, const struct object *shape, cl_mem from, cl_mem to, struct box box);

/* Returns a new twin that takes the contents of the object at this point, or NULL. */
cl_mem add_snapshot(struct chain *chain, const struct object *object);

void add_garbage(struct chain *chain, const struct object *object);

/* Calls the function once at this point, even after an error. It may be on any thread, and must not lock. */
void add_host_step(struct chain *chain, void (*function)(void *), void *data);

/* What the stage returns. A chain without links becomes a marker. */
cl_int end_chain(struct chain *chain);

/* Gives a user event the status that `cause` ends with. Takes over a reference to the user event. */
void complete_after(cl_event user_event, cl_event cause);

/*
 * Passes the command on without the events that `is_ignored` picks. Its own event still waits for
 * them, so that the application frees nothing that is in use; that of a marker or barrier does not.
 */
typedef bool event_test(const struct command *command, cl_uint index);
cl_int pass_without(stage *next_stage, struct command *command, event_test *is_ignored);

/* Runs the command at once on the side queue, and leaves a marker in its place. */
cl_int pass_out_of_turn(stage *next_stage, struct command *command);
