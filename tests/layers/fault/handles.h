/* The memory objects and samplers that the application holds, for faults that must tell what a handle is. */
#pragma once

#include "creators.h"
#include "table.h"

#include <stdint.h>

enum kind { NO_OBJECT, BUFFER, IMAGE, SAMPLER };

struct handle {
    enum kind kind;
    enum creator creator;
    /* Tells the object from an earlier one that had its address. */
    uint64_t serial;
    /* As given at creation. */
    void *host_ptr;
};

/* All zeros for anything else. */
struct handle look_up(const void *handle);

/* The handle in a kernel's argument. NULL if it has no room for one. */
void *handle_in(const void *value, size_t bytes);

cl_mem_flags flags_of(cl_mem object);

/* A group that needs these calls it first. Only the first call has an effect. */
void install_handles(cl_icd_dispatch *layer);
