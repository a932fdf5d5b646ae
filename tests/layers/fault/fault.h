/*
 * An OpenCL loader layer that makes a real driver wrong in named ways. See ../README.md;
 * the catalogues beside it say what each fault does.
 *
 * Each group of faults has one file, which is installed only if one of its faults is planted.
 * A file saves the entry points that it finds as `next`, so groups stack like layers.
 */
#pragma once

#include "common/layer.h"

/*
 * The first group is nearest to the driver. Those before PROCESS are stages (command.h). The groups
 * from BUILD on work through the prelude; those after it wrap built-ins.
 */
enum group {
    HOLDING,
    EARLY_RETURN,
    DEFERRAL,
    GARBAGE,
    STAGING,
    WAITS,
    POSTPONED,
    CACHES,
    LOST_WRITES,
    INITIAL_UPLOADS,
    CLEARS,
    ALIASES,
    DISCARDS,
    BINDINGS,
    REPLAY,
    RELEASES,
    REUSE,
    BATCHES,
    RANGES,
    LIFETIMES,
    DEPENDENCIES,
    MAP_STATE,
    REPLAY_STATE,
    MAPPED_MEMORY,
    PROCESS,
    CREATION,
    TRANSFER,
    COPY,
    FILL,
    MAP,
    QUERY,
    FORMATS,
    GPU_PATHS,
    PROFILING,
    ARGUMENT,
    SLOTS,
    RELAUNCH,
    VALIDATION,
    OBJECT_QUERY,
    SAMPLERS,
    PARAMETER_QUERY,
    UPLOAD,
    VENDOR_FORMAT,
    RECORDED_CALL,
    CALLBACKS,
    STRICT,
    BUILD,
    KERNEL_ADDRESS,
    KERNEL_READ,
    KERNEL_FILTER,
    KERNEL_WRITE,
    KERNEL_READ_AND_WRITE,
    KERNEL_QUERY,
};

#define SEQUENCE_GROUPS PROCESS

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

/* What the stages share. The first installs the others. */
void install_commands(cl_icd_dispatch *layer);
void install_objects(cl_icd_dispatch *layer);
void install_kernels(cl_icd_dispatch *layer);
void install_queues(cl_icd_dispatch *layer);
void install_enqueues(cl_icd_dispatch *layer);
void install_recordings(cl_icd_dispatch *layer);

void install_holding(cl_icd_dispatch *layer);
void install_early_returns(cl_icd_dispatch *layer);
void install_deferral(cl_icd_dispatch *layer);
void install_garbage(cl_icd_dispatch *layer);
void install_staging(cl_icd_dispatch *layer);
void install_waits(cl_icd_dispatch *layer);
void install_postponed(cl_icd_dispatch *layer);
void install_caches(cl_icd_dispatch *layer);
void install_lost_writes(cl_icd_dispatch *layer);
void install_initial_uploads(cl_icd_dispatch *layer);
void install_clears(cl_icd_dispatch *layer);
void install_aliases(cl_icd_dispatch *layer);
void install_discards(cl_icd_dispatch *layer);
void install_bindings(cl_icd_dispatch *layer);
void install_replays(cl_icd_dispatch *layer);
void install_releases(cl_icd_dispatch *layer);
void install_reuse(cl_icd_dispatch *layer);
void install_batches(cl_icd_dispatch *layer);
void install_ranges(cl_icd_dispatch *layer);
void install_lifetimes(cl_icd_dispatch *layer);
void install_dependencies(cl_icd_dispatch *layer);
void install_map_state(cl_icd_dispatch *layer);
void install_replay_state(cl_icd_dispatch *layer);
void install_mapped_memory(cl_icd_dispatch *layer);
void install_process(cl_icd_dispatch *layer);
void install_creation(cl_icd_dispatch *layer);
void install_transfers(cl_icd_dispatch *layer);
void install_copies(cl_icd_dispatch *layer);
void install_fills(cl_icd_dispatch *layer);
void install_maps(cl_icd_dispatch *layer);
void install_queries(cl_icd_dispatch *layer);
void install_formats(cl_icd_dispatch *layer);
void install_gpu_paths(cl_icd_dispatch *layer);
void install_profiling(cl_icd_dispatch *layer);
void install_arguments(cl_icd_dispatch *layer);
void install_slots(cl_icd_dispatch *layer);
void install_relaunches(cl_icd_dispatch *layer);
void install_validation(cl_icd_dispatch *layer);
void install_object_queries(cl_icd_dispatch *layer);
void install_samplers(cl_icd_dispatch *layer);
void install_parameter_queries(cl_icd_dispatch *layer);
void install_uploads(cl_icd_dispatch *layer);
void install_vendor_formats(cl_icd_dispatch *layer);
void install_recorded_calls(cl_icd_dispatch *layer);
void install_callbacks(cl_icd_dispatch *layer);
void install_strictness(cl_icd_dispatch *layer);
void install_programs(cl_icd_dispatch *layer);
void install_binaries(cl_icd_dispatch *layer);
void install_spirv(cl_icd_dispatch *layer);
void install_creators(cl_icd_dispatch *layer);
