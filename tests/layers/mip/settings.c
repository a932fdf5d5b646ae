/* Reads the environment and starts the layer. */
#include "mip.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char layer_name[] = "mip_layer";
enum fault fault;
bool normalise_array_index;

static const char *const fault_names[] = {
    [NO_FAULT] = "",
    [READ_IGNORES_LOD] = "read_ignores_lod",
    [WRITE_LOD_OFF_BY_ONE] = "write_lod_off_by_one",
    [SIZE_ROUNDS_UP] = "size_rounds_up",
    [LAST_LEVEL_ALIASED] = "last_level_aliased",
    [TRANSFER_IGNORES_LEVEL] = "transfer_ignores_level",
    [SAMPLER_PROPERTIES_IGNORED] = "sampler_properties_ignored",
    [NEGATIVE_LOD_TAKES_LAST_LEVEL] = "negative_lod_takes_last_level",
    [EXPLICIT_LOD_IGNORES_MINIMUM] = "explicit_lod_ignores_minimum",
    [GRADIENTS_AVERAGED] = "gradients_averaged",
};

/* A misspelt name ends the process: it must not pass for an unnoticed fault. */
static enum fault fault_from_environment(void)
{
    const char *name = getenv("MIP_LAYER_FAULT");
    for (size_t i = 0; i < COUNT_OF(fault_names); i++)
        if (strcmp(name ? name : "", fault_names[i]) == 0)
            return (enum fault)i;
    fprintf(stderr, "mip_layer: unknown MIP_LAYER_FAULT '%s'; known:", name);
    for (size_t i = 1; i < COUNT_OF(fault_names); i++)
        fprintf(stderr, " %s", fault_names[i]);
    fputc('\n', stderr);
    _Exit(EXIT_BAD_SETTING);
}

void start_layer(cl_icd_dispatch *layer)
{
    const char *normalise = getenv("MIP_LAYER_NORMALISE_ARRAY_INDEX");
    normalise_array_index = normalise && strcmp(normalise, "1") == 0;
    fault = fault_from_environment();
    install_devices(layer);
    install_images(layer);
    install_transfers(layer);
    install_samplers(layer);
    install_programs(layer);
    install_binaries(layer);
    install_spirv(layer);
    install_kernels(layer);
}
