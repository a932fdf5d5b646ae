/* What every OpenCL loader layer needs: the next layer's entry points, and ways to answer. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_layer.h>

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* The trailing parameters of every clEnqueue function. */
#define EVENT_PARAMS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define EVENT_ARGS wait_count, wait_list, event

/* How much of the dispatch table the layers use, and require of the loader. */
#define DISPATCH_ENTRIES (offsetof(cl_icd_dispatch, clCreateImageWithProperties) / sizeof(void *) + 1)

/* The exit status for a bad setting: EX_CONFIG of sysexits.h. */
#define EXIT_BAD_SETTING 78

typedef void (CL_CALLBACK *build_callback)(cl_program, void *);

/* Each layer defines these two. The loader passes calls whose entry stays NULL straight on. */
extern const char layer_name[];
void start_layer(cl_icd_dispatch *layer);

/* The next layer down, or the driver. */
extern const cl_icd_dispatch *driver;

/* Completes a clGet*Info query with the given value. */
cl_int answer(const void *value, size_t size, size_t capacity, void *out, size_t *size_out);

/* Completes a call that returns a handle or a pointer with an error. */
void *fail(cl_int error, cl_int *error_out);

static inline size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t larger(size_t a, size_t b) { return a > b ? a : b; }
