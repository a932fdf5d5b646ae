/* Fills, copies and launches that outlive their call. All of it needs the lock. */
#pragma once

#include "command.h"

#define MAX_PATTERN_BYTES 128

struct kept {
    /* Points into the arrays below. Its kernel is a clone, and it has no wait list. */
    struct command command;
    /* As the application gave it. Read its pointers only with `peek`. */
    struct command given;

    size_t from_origin[3], to_origin[3], region[3];
    size_t global_offset[3], global_size[3], local_size[3];
    _Alignas(16) unsigned char pattern[MAX_PATTERN_BYTES];

    uint64_t kernel_serial;
    size_t sampler_count;
    cl_sampler samplers[MAX_USES];
};

/* Holds the command's objects. NULL for another kind of command, or one with unknown objects. */
struct kept *keep_command(const struct command *command);
void free_kept(struct kept *kept);

/*
 * Redirects `launch`, a copy of the kept command, to the objects that the application's kernel has
 * now, where they cannot take it out of bounds. Returns whether any differ.
 */
bool take_present_arguments(const struct kept *kept, struct command *launch);

/* Copies from memory that the application may have freed. Leaves `to` alone if it is unmapped. */
void peek(void *to, const void *from, size_t bytes);
