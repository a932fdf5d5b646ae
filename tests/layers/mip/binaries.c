/* A driver's binary may drop the hidden parameters' names. So a rewritten program's binary is its source and options. */
#include "mip.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

static cl_int CL_API_CALL get_program_info(cl_program program, cl_program_info name, size_t capacity,
                                           void *out, size_t *size_out)
{
    bool is_binary = name == CL_PROGRAM_BINARY_SIZES || name == CL_PROGRAM_BINARIES;
    char *source = is_binary ? rewritten_source(program) : NULL, options[4096] = "";
    if (!source)
        return driver->clGetProgramInfo(program, name, capacity, out, size_out);

    cl_device_id devices[64];
    size_t bytes = 0;
    struct text binary = {0};
    cl_int error = driver->clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof devices, devices, &bytes);
    if (error == CL_SUCCESS)
        error = driver->clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_OPTIONS, sizeof options,
                                              options, NULL);
    append(&binary, "%s", source);
    if (!strstr(source, SAVED_OPTIONS_MARK))
        append(&binary, "%s%s", SAVED_OPTIONS_MARK, options);

    /* Both answers have an item for each device, as long as the device's handle. */
    if (out && capacity < bytes)
        error = CL_INVALID_VALUE;
    for (size_t i = 0; error == CL_SUCCESS && out && i < bytes / sizeof *devices; i++) {
        if (name == CL_PROGRAM_BINARY_SIZES)
            ((size_t *)out)[i] = binary.length;
        else if (((char **)out)[i])
            memcpy(((char **)out)[i], binary.chars, binary.length);
    }
    if (size_out)
        *size_out = bytes;
    free(source);
    free(binary.chars);
    return error;
}

static cl_program CL_API_CALL create_program_with_binary(cl_context context, cl_uint count,
                                                         const cl_device_id *devices, const size_t *lengths,
                                                         const unsigned char **binaries, cl_int *status_out,
                                                         cl_int *error_out)
{
    if (!count || !lengths || !binaries || !binaries[0] || lengths[0] < strlen(REWRITTEN_MARK)
        || memcmp(binaries[0], REWRITTEN_MARK, strlen(REWRITTEN_MARK)))
        return driver->clCreateProgramWithBinary(context, count, devices, lengths, binaries, status_out, error_out);
    for (cl_uint i = 0; status_out && i < count; i++)
        status_out[i] = CL_SUCCESS;
    return driver->clCreateProgramWithSource(context, 1, (const char **)binaries, lengths, error_out);
}

void install_binaries(cl_icd_dispatch *layer)
{
    layer->clGetProgramInfo = get_program_info;
    layer->clCreateProgramWithBinary = create_program_with_binary;
}
