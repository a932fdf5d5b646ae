/*
 * Holds each command behind a user event until the host waits for it, or for something that depends
 * on it. So whatever the application has not ordered runs in the least convenient order.
 */
#pragma once

#include "command.h"

/* Both need the lock. */
bool has_held_commands(cl_command_queue queue);
bool has_only_flushed_commands(cl_command_queue queue);

/* Each is called once, under the lock: when a hold on the command would end, and some time after it is complete. */
struct watcher {
    void (*on_needed)(void *), (*on_complete)(void *);
    void *data;
};

/* The event is that of a command that has just passed this stage. Needs the lock. */
void watch_command(cl_event event, struct watcher watcher);

/* Waits for the queue's commands that use the application's memory, which it may free next. */
void wait_for_host_memory(cl_command_queue queue);
