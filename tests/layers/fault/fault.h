/*
 * An OpenCL loader layer that makes a real driver wrong in named ways. See ../README.md;
 * ../faults.toml says what each fault does.
 *
 * Each group of faults has one file, which is installed only if one of its faults is planted.
 * A file saves the entry points that it finds as `next`, so groups stack like layers.
 */
#pragma once

#include "common/layer.h"

/* The groups from BUILD on work through the prelude; those after it wrap built-ins. */
enum group {
    PROCESS,
    CREATION,
    TRANSFER,
    COPY,
    FILL,
    MAP,
    QUERY,
    FORMATS,
    PROFILING,
    ARGUMENT,
    STRICT,
    BUILD,
    KERNEL_ADDRESS,
    KERNEL_READ,
    KERNEL_FILTER,
    KERNEL_WRITE,
    KERNEL_READ_AND_WRITE,
    KERNEL_QUERY,
};

enum fault {
#define FAULT(group, name) FAULT_##name,
#include "faults.def"
#undef FAULT
    FAULT_COUNT
};

/* Constant once the layer has started. */
extern struct fault_entry {
    const char *name;
    enum group group;
    bool planted;
} faults[FAULT_COUNT];

#define PLANTED(name) (faults[FAULT_##name].planted)

bool group_planted(enum group group);

void install_process(cl_icd_dispatch *layer);
void install_creation(cl_icd_dispatch *layer);
void install_transfers(cl_icd_dispatch *layer);
void install_copies(cl_icd_dispatch *layer);
void install_fills(cl_icd_dispatch *layer);
void install_maps(cl_icd_dispatch *layer);
void install_queries(cl_icd_dispatch *layer);
void install_formats(cl_icd_dispatch *layer);
void install_profiling(cl_icd_dispatch *layer);
void install_arguments(cl_icd_dispatch *layer);
void install_strictness(cl_icd_dispatch *layer);
void install_programs(cl_icd_dispatch *layer);
