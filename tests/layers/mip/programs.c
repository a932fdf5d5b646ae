/* Rewrites programs that use mipmaps; others reach the driver unchanged. */
#include "mip.h"
#include "rewrite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* How many levels each image parameter can carry within the limits of the context's devices. */
static size_t level_slots(cl_context context, const struct scan *scan)
{
    cl_device_id devices[64];
    size_t bytes = 0, slots = MAX_LEVELS;
    if (driver->clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, &bytes))
        return slots;

    for (size_t d = 0; d < bytes / sizeof *devices; d++) {
        size_t longest_side = larger(device_number(devices[d], CL_DEVICE_IMAGE2D_MAX_WIDTH),
                                     device_number(devices[d], CL_DEVICE_IMAGE2D_MAX_HEIGHT));
        size_t max_images = smaller(device_number(devices[d], CL_DEVICE_MAX_READ_IMAGE_ARGS),
                                    device_number(devices[d], CL_DEVICE_MAX_WRITE_IMAGE_ARGS));
        size_t max_handles = device_number(devices[d], CL_DEVICE_MAX_PARAMETER_SIZE) / sizeof(cl_mem);
        slots = smaller(slots, full_chain_length(longest_side));
        for (size_t s = 0; s < scan->signature_count; s++) {
            const struct signature *signature = &scan->signatures[s];
            size_t image_count = 0;
            for (size_t i = 0; i < signature->count; i++)
                image_count += signature->kind[i] == IMAGE;
            /* Allow each visible parameter the room of two handles. */
            size_t spare_handles = max_handles - smaller(max_handles, 2 * signature->count);
            if (image_count)
                slots = smaller(slots, smaller(max_images, spare_handles) / image_count);
        }
    }
    return slots;
}

static cl_program CL_API_CALL create_program_with_source(cl_context context, cl_uint count,
                                                         const char **strings,
                                                         const size_t *lengths, cl_int *error_out)
{
    struct text source = {0}, rewritten = {0};
    bool valid = append_source(&source, count, strings, lengths);

    struct scan scan = {.tokens = tokenise(source.chars)};
    if (valid && uses_mipmaps(scan.tokens)) {
        find_aliases(&scan);
        find_signatures(&scan);
        append_prelude(&rewritten, &scan, level_slots(context, &scan));
        append_rewritten(&rewritten, &scan, source.chars);
        count = 1;
        strings = (const char **)&rewritten.chars;
        lengths = NULL;
    }
    cl_program program = driver->clCreateProgramWithSource(context, count, strings, lengths,
                                                           error_out);
    free(scan.tokens);
    free(scan.aliases);
    free(scan.signatures);
    free(source.chars);
    free(rewritten.chars);
    return program;
}

char *rewritten_source(cl_program program)
{
    size_t size = 0;
    if (driver->clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &size) != CL_SUCCESS
        || size < sizeof REWRITTEN_MARK)
        return NULL;
    char *source = resize(NULL, size), *mark = NULL;
    if (driver->clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source, NULL) == CL_SUCCESS)
        mark = strstr(source, REWRITTEN_MARK);
    char *marked = mark ? strdup(mark) : NULL;
    free(source);
    return marked;
}

/* Hidden parameters are found by name, so names must be kept. NULL if no change is needed. */
static char *options_keeping_names(cl_program program, const char *options)
{
    struct text extended = {0};
    char *source = rewritten_source(program);
    const char *saved = source ? strstr(source, SAVED_OPTIONS_MARK) : NULL;
    if (saved)
        append(&extended, "%s", saved + strlen(SAVED_OPTIONS_MARK));
    else if (source)
        append(&extended, "%s -cl-kernel-arg-info", options ? options : "");
    free(source);
    return extended.chars;
}

static cl_int CL_API_CALL build_program(cl_program program, cl_uint device_count,
                                        const cl_device_id *devices, const char *options,
                                        build_callback notify, void *user_data)
{
    char *extended = options_keeping_names(program, options);
    cl_int error = driver->clBuildProgram(program, device_count, devices,
                                          extended ? extended : options, notify, user_data);
    free(extended);
    return error;
}

static cl_int CL_API_CALL compile_program(cl_program program, cl_uint device_count,
                                          const cl_device_id *devices, const char *options,
                                          cl_uint header_count, const cl_program *headers,
                                          const char **header_names, build_callback notify,
                                          void *user_data)
{
    char *extended = options_keeping_names(program, options);
    cl_int error = driver->clCompileProgram(program, device_count, devices,
                                            extended ? extended : options, header_count, headers,
                                            header_names, notify, user_data);
    free(extended);
    return error;
}

/* The definition that says how many levels a unit's image parameters carry. Empty if it was not rewritten. */
static struct text levels_of(cl_program unit)
{
    struct text levels = {0};
    char *source = rewritten_source(unit);
    const char *line = source ? strstr(source, "#define MIP__LEVELS") : "";
    append_bytes(&levels, line, strcspn(line, "\n"));
    free(source);
    return levels;
}

static cl_program CL_API_CALL link_program(cl_context context, cl_uint device_count,
                                           const cl_device_id *devices, const char *options,
                                           cl_uint unit_count, const cl_program *units,
                                           build_callback notify, void *user_data, cl_int *error_out)
{
    for (cl_uint i = 1; units && i < unit_count; i++) {
        struct text first = levels_of(units[0]), other = levels_of(units[i]);
        bool differ = strcmp(first.chars, other.chars);
        free(first.chars);
        free(other.chars);
        if (differ) {
            fputs("mip_layer: the units differ in their hidden parameters\n", stderr);
            return fail(CL_INVALID_OPERATION, error_out);
        }
    }
    return driver->clLinkProgram(context, device_count, devices, options, unit_count, units, notify,
                                 user_data, error_out);
}

void install_programs(cl_icd_dispatch *layer)
{
    layer->clCreateProgramWithSource = create_program_with_source;
    layer->clBuildProgram = build_program;
    layer->clCompileProgram = compile_program;
    layer->clLinkProgram = link_program;
}
