/*
 * Command buffers (cl_khr_command_buffer). The driver records and replays them; a replay passes the
 * stages as one command. For the faults of replays.c the layer keeps its own copy of what was recorded.
 */
#pragma once

#include "kept.h"

struct recorded {
    /* NULL for a barrier. */
    struct kept *kept;
    cl_uint point, wait_count, *wait_list;
    /* For a fault to keep. Released with the recording. */
    cl_mem copy;
};

struct recording {
    struct entry entry;
    void *handle;
    unsigned references, replay_count;
    cl_command_queue queue;
    bool is_out_of_order;
    /* The copy lacks a command, so no fault may replay it. */
    bool is_incomplete;
    size_t count;
    struct recorded *commands;
    /* For a fault to keep. Released with the recording. */
    cl_event last_replay;
};

stage issue_replay;

/* In replay_state.c: what goes wrong when the application's last reference goes. Needs the lock. */
void on_last_release(const struct recording *recording);

/* Adds a command that the driver has accepted. Takes the lock, and returns CL_SUCCESS. */
cl_int record(void *handle, struct command *command, cl_uint wait_count, const cl_uint *wait_list,
              cl_uint point);

/* The parameters since version 0.9.5 of the extension, which added `properties` to all of them. */
#define LEADING_PARAMS void *handle, cl_command_queue queue, const cl_properties *properties
#define TRAILING_PARAMS cl_uint wait_count, const cl_uint *wait_list, cl_uint *point_out, void *mutable_out

/* Whether the platform's functions have those parameters. */
bool records_with_properties(cl_platform_id platform);

/* The driver's function behind the layer's. */
#define ENTRY(function) ((__typeof__(&function))entry_##function)

/* An extension function: its name, the layer's version, and where that finds the driver's. */
struct wrapper {
    const char *name;
    void *function;
    void *_Atomic *entry;
};

/* Both return what the application gets in place of the driver's `entry`, which may be that entry. */
void *wrap(const struct wrapper *wrappers, size_t count, const char *name, void *entry);
void *wrap_recorder(const char *name, void *entry);
