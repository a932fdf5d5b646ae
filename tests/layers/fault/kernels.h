/* What the layer remembers of each kernel's arguments. All of it needs the lock. */
#pragma once

#include "objects.h"

/* A memory object or a sampler, which may have been released since. */
struct binding {
    void *handle;
    uint64_t object_created_at;
};

struct argument {
    /* How the kernel may use a memory object given here. 0 for every other kind of parameter. */
    unsigned routes;
    bool is_sampler, is_value;

    size_t bytes;
    /* The latest setting, and for bindings.c that of the latest launch. A clone inherits both. */
    struct binding present, launched;
    /* It came with clCloneKernel, and has not been set since. */
    bool is_inherited;
};

struct kernel {
    struct entry entry;
    unsigned references;
    /* Tells the kernel from an earlier one that had its handle. */
    uint64_t serial;
    bool is_unlaunched_clone;
    cl_uint argument_count;
    struct argument arguments[];
};

/* NULL for an unknown handle. */
struct kernel *find_kernel(cl_kernel handle);

/* Of a memory object. The binding of an unknown handle leads to no object. */
struct binding binding_of(cl_mem handle);

/* NULL unless it is a memory object that still exists. */
struct object *bound_object(struct binding binding);
