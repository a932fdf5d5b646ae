/* A binary has the kernel faults of the program that it was saved from, and those that come with loading. */
#include "fault.h"
#include "table.h"
#include "tools.h"

#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch next;

/* The binaries that this process has saved. The source has its prelude, and is empty if there was none. */
static struct saved {
    struct saved *next;
    struct text binary, source, options;
} *saved_binaries;

static struct text program_text(cl_program program, cl_program_info name)
{
    struct text text = {0};
    next.clGetProgramInfo(program, name, 0, NULL, &text.length);
    text.chars = allocate(text.length + 1);
    next.clGetProgramInfo(program, name, text.length, text.chars, NULL);
    return text;
}

static struct text build_options(cl_program program, cl_device_id device)
{
    struct text text = {0};
    next.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, 0, NULL, &text.length);
    text.chars = allocate(text.length + 1);
    next.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, text.length, text.chars, NULL);
    return text;
}

static void remember(cl_program program, char *const *binaries)
{
    struct text sizes = program_text(program, CL_PROGRAM_BINARY_SIZES);
    struct text devices = program_text(program, CL_PROGRAM_DEVICES);
    for (size_t i = 0; i < sizes.length / sizeof(size_t); i++) {
        if (!binaries[i])
            continue;
        struct saved *saved = allocate(sizeof *saved);
        append_bytes(&saved->binary, binaries[i], ((size_t *)sizes.chars)[i]);
        saved->source = program_text(program, CL_PROGRAM_SOURCE);
        saved->options = build_options(program, ((cl_device_id *)devices.chars)[i]);
        LOCKED;
        saved->next = saved_binaries;
        saved_binaries = saved;
    }
    free(sizes.chars);
    free(devices.chars);
}

static cl_int CL_API_CALL get_program_info(cl_program program, cl_program_info name, size_t capacity,
                                           void *out, size_t *size_out)
{
    cl_int error = next.clGetProgramInfo(program, name, capacity, out, size_out);
    if (error == CL_SUCCESS && name == CL_PROGRAM_BINARIES && out)
        remember(program, out);
    return error;
}

static const struct saved *find_saved(const unsigned char *binary, size_t length)
{
    LOCKED;
    for (const struct saved *saved = saved_binaries; saved; saved = saved->next)
        if (saved->binary.length == length && !memcmp(saved->binary.chars, binary, length))
            return saved;
    give_up("this process did not save the binary");
}

/* Builds the source again with FAULT__IN_BINARY, and loads that binary. */
static cl_program load_damaged(cl_context context, cl_device_id device, const struct saved *saved,
                               cl_int *status_out, cl_int *error_out)
{
    struct text options = {0}, binary = {0};
    append(&options, "%s -DFAULT__IN_BINARY=1", saved->options.chars);
    const char *source = saved->source.chars;
    cl_program twin = *source ? driver->clCreateProgramWithSource(context, 1, &source, NULL, NULL) : NULL;
    if (!twin || driver->clBuildProgram(twin, 1, &device, options.chars, NULL, NULL)
        || driver->clGetProgramInfo(twin, CL_PROGRAM_BINARY_SIZES, sizeof binary.length, &binary.length, NULL))
        give_up("the binary was not built from one source for one device");
    binary.chars = allocate(binary.length);
    driver->clGetProgramInfo(twin, CL_PROGRAM_BINARIES, sizeof binary.chars, &binary.chars, NULL);
    driver->clReleaseProgram(twin);
    cl_program program = next.clCreateProgramWithBinary(
        context, 1, &device, &binary.length, (const unsigned char **)&binary.chars, status_out, error_out);
    free(options.chars);
    free(binary.chars);
    return program;
}

static cl_program CL_API_CALL create_program_with_binary(cl_context context, cl_uint count,
                                                         const cl_device_id *devices, const size_t *lengths,
                                                         const unsigned char **binaries, cl_int *status_out,
                                                         cl_int *error_out)
{
    bool damages = PLANTED(binary_sampler_loses_filter) || PLANTED(binary_loses_write_access);
    for (cl_uint i = 0; devices && lengths && binaries && i < count && binaries[i]; i++) {
        const struct saved *saved = find_saved(binaries[i], lengths[i]);
        if (damages)
            return load_damaged(context, devices[i], saved, status_out, error_out);
    }
    return next.clCreateProgramWithBinary(context, count, devices, lengths, binaries, status_out, error_out);
}

void install_binaries(cl_icd_dispatch *layer)
{
    next = *layer;
    layer->clGetProgramInfo = get_program_info;
    layer->clCreateProgramWithBinary = create_program_with_binary;
}
