/* Reads the environment and starts the layer. */
#include "creators.h"
#include "fault.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char layer_name[] = "fault_layer";

struct fault_entry faults[FAULT_COUNT] = {
#define FAULT(group, name) {#name, group, false},
#include "faults.def"
#undef FAULT
};

bool group_planted(enum group group)
{
    for (size_t i = 0; i < FAULT_COUNT; i++)
        if (faults[i].planted && faults[i].group == group)
            return true;
    return false;
}

/* A misspelt name ends the process: it must not pass for an unnoticed fault. */
static void plant(const char *name, size_t length)
{
    for (size_t i = 0; i < FAULT_COUNT; i++) {
        if (strlen(faults[i].name) == length && !strncmp(faults[i].name, name, length)) {
            faults[i].planted = true;
            return;
        }
    }
    fprintf(stderr, "fault_layer: unknown FAULT_LAYER_FAULT '%.*s'; known:", (int)length, name);
    for (size_t i = 0; i < FAULT_COUNT; i++)
        fprintf(stderr, " %s", faults[i].name);
    fputc('\n', stderr);
    _Exit(EXIT_BAD_SETTING);
}

void start_layer(cl_icd_dispatch *layer)
{
    static void (*const install[])(cl_icd_dispatch *) = {
        [HOLDING] = install_holding,
        [EARLY_RETURN] = install_early_returns,
        [DEFERRAL] = install_deferral,
        [GARBAGE] = install_garbage,
        [STAGING] = install_staging,
        [WAITS] = install_waits,
        [POSTPONED] = install_postponed,
        [CACHES] = install_caches,
        [LOST_WRITES] = install_lost_writes,
        [INITIAL_UPLOADS] = install_initial_uploads,
        [CLEARS] = install_clears,
        [ALIASES] = install_aliases,
        [DISCARDS] = install_discards,
        [BINDINGS] = install_bindings,
        [REPLAY] = install_replays,
        [RELEASES] = install_releases,
        [REUSE] = install_reuse,
        [BATCHES] = install_batches,
        [RANGES] = install_ranges,
        [LIFETIMES] = install_lifetimes,
        [DEPENDENCIES] = install_dependencies,
        [MAP_STATE] = install_map_state,
        [REPLAY_STATE] = install_replay_state,
        [MAPPED_MEMORY] = install_mapped_memory,
        [PROCESS] = install_process,
        [CREATION] = install_creation,
        [TRANSFER] = install_transfers,
        [COPY] = install_copies,
        [FILL] = install_fills,
        [MAP] = install_maps,
        [QUERY] = install_queries,
        [FORMATS] = install_formats,
        [GPU_PATHS] = install_gpu_paths,
        [PROFILING] = install_profiling,
        [ARGUMENT] = install_arguments,
        [SLOTS] = install_slots,
        [RELAUNCH] = install_relaunches,
        [VALIDATION] = install_validation,
        [OBJECT_QUERY] = install_object_queries,
        [SAMPLERS] = install_samplers,
        [PARAMETER_QUERY] = install_parameter_queries,
        [UPLOAD] = install_uploads,
        [VENDOR_FORMAT] = install_vendor_formats,
        [RECORDED_CALL] = install_recorded_calls,
        [CALLBACKS] = install_callbacks,
        [STRICT] = install_strictness,
    };

    const char *names = getenv("FAULT_LAYER_FAULT");
    if (!names || !*names)
        return;
    do {
        size_t length = strcspn(names, ",");
        plant(names, length);
        names += length;
    } while (*names++);

    memcpy(layer, driver, DISPATCH_ENTRIES * sizeof(void *));
    layer->clCreateImage = create_image_as_asked;
    bool has_stages = false;
    for (enum group group = 0; group < SEQUENCE_GROUPS; group++)
        has_stages |= group_planted(group);
    if (has_stages)
        install_commands(layer);
    for (size_t group = 0; group < COUNT_OF(install); group++)
        if (group_planted((enum group)group))
            install[group](layer);
    install_programs(layer);
    install_creators(layer);
}
