/*
 * An OpenCL loader layer that adds cl_khr_mipmap_image and
 * cl_khr_mipmap_image_writes to a driver which lacks them. See ../README.md.
 *
 * A mipmapped image is one driver image per level; the application holds the
 * handle of level 0. Functions that take an image gain hidden trailing
 * parameters for the other levels, and macros choose among them, so sampling
 * and format conversion stay with the driver.
 */
#pragma once

#include "common/layer.h"

#define MAX_LEVELS 17

/* Hidden parameters are named after their owner: src__mip_count, src__mip_1, smp__mip_sampling. */
#define HIDDEN_INFIX "__mip_"
#define REWRITTEN_MARK "/* rewritten by mip_layer */\n"
/* Begins the last line of a rewritten program's binary. */
#define SAVED_OPTIONS_MARK "\n// options saved by mip_layer: "

extern enum fault {
    NO_FAULT,
    READ_IGNORES_LOD,
    WRITE_LOD_OFF_BY_ONE,
    SIZE_ROUNDS_UP,
    LAST_LEVEL_ALIASED,
    TRANSFER_IGNORES_LEVEL,
    SAMPLER_PROPERTIES_IGNORED,
    NEGATIVE_LOD_TAKES_LAST_LEVEL,
    EXPLICIT_LOD_IGNORES_MINIMUM,
    GRADIENTS_AVERAGED,
} fault;

/* For drivers that wrongly scale the array index when coordinates are normalised (PoCL 3.1). */
extern bool normalise_array_index;

struct mip_chain {
    cl_mem_object_type type;
    cl_uint count;
    cl_mem level[MAX_LEVELS];
};

/* Reaches kernels as a float4. */
struct mip_sampling {
    cl_float lod_min, lod_max, blends_levels, unused;
};

/* For queries that yield a cl_uint, cl_bool or size_t. */
size_t device_number(cl_device_id device, cl_device_info name);

cl_uint full_chain_length(size_t longest_side);

/* Memory objects without mip levels yield a count of 0. */
struct mip_chain chain_of(cl_mem image);

void remember_mapping(cl_mem image, void *pointer, cl_mem level);

/* The level that `pointer` was mapped from, or NULL. */
cl_mem forget_mapping(cl_mem image, void *pointer);

/* Samplers without mip properties yield the defaults. */
struct mip_sampling sampling_of(cl_sampler sampler);

/* The source from REWRITTEN_MARK on, which the caller frees. NULL if the program has none. */
char *rewritten_source(cl_program program);

void install_devices(cl_icd_dispatch *layer);
void install_images(cl_icd_dispatch *layer);
void install_transfers(cl_icd_dispatch *layer);
void install_samplers(cl_icd_dispatch *layer);
void install_programs(cl_icd_dispatch *layer);
void install_binaries(cl_icd_dispatch *layer);
void install_spirv(cl_icd_dispatch *layer);
void install_kernels(cl_icd_dispatch *layer);
