/*
 * What each parameter of a kernel is set to, and ways to launch it with something else. Unlike
 * kernels.h this goes by the values, so it needs no argument information. All of it needs the lock.
 */
#pragma once

#include "handles.h"

/* What clSetKernelArg was given. It is unset if `bytes` is 0. */
struct setting {
    size_t bytes;
    bool has_value;
    /* The handle's record, if the value is one. */
    struct handle object;
    union {
        cl_mem image;
        cl_sampler sampler;
        unsigned char value[sizeof(cl_long16)];
    };
};

struct parameter {
    /* A clone inherits both. */
    struct setting present, launched;
    bool is_set_since_launch, is_inherited;
    /* For a fault to set: the driver has lost the setting. A new one clears it. */
    bool is_lost;
    /* The driver has another value, until the launch is over. It may be an object made for that. */
    bool is_substituted;
    cl_mem own_image;
    cl_sampler own_sampler;
};

struct parameters {
    struct entry entry;
    cl_kernel kernel;
    /* The kernel that it was cloned from, or its latest clone. It may have been released. */
    cl_kernel relative;
    unsigned references;
    bool was_launched;
    cl_uint count;
    struct parameter at[];
};

#define EACH_PARAMETER(parameter, list) \
    (struct parameter *parameter = (list)->at; parameter < (list)->at + (list)->count; parameter++)

/* NULL for an unknown handle. */
struct parameters *parameters_of(cl_kernel kernel);

/* NO_OBJECT for a scalar or local memory, and for an object that has been released. */
enum kind kind_of(const struct setting *setting);

static inline bool is_local_memory(const struct setting *setting) { return setting->bytes && !setting->has_value; }

/* Of an image. Without argument information it goes by the image's flags. */
cl_kernel_arg_access_qualifier access_of(const struct parameters *list, const struct parameter *parameter);

/* These hold for the next launch only. The last two take over the object, which may be NULL. */
void substitute(struct parameters *list, struct parameter *parameter, const struct setting *setting);
void substitute_image(struct parameters *list, struct parameter *parameter, cl_mem image);
void substitute_sampler(struct parameters *list, struct parameter *parameter, cl_sampler sampler);

cl_uint sampler_mode(cl_sampler sampler, cl_sampler_info name);
cl_context context_of(const struct parameters *list);

/* Runs before each launch, which an error stops. */
typedef cl_int launch_hook(cl_command_queue queue, struct parameters *list);
void add_launch_hook(cl_icd_dispatch *layer, launch_hook *hook);
