/* Puts a prelude before each program's source, and garbles the logs of failed builds. */
#include "fault.h"
#include "prelude.h"

#include <stdlib.h>
#include <string.h>

static cl_icd_dispatch next;

static cl_program CL_API_CALL create_program_with_source(cl_context context, cl_uint count,
                                                         const char **strings,
                                                         const size_t *lengths, cl_int *error_out)
{
    struct text source = {0}, whole = {0};
    if (append_source(&source, count, strings, lengths)) {
        append_prelude(&whole, source.chars);
        append_bytes(&whole, source.chars, source.length);
        count = 1;
        strings = (const char **)&whole.chars;
        lengths = NULL;
    }
    cl_program program = next.clCreateProgramWithSource(context, count, strings, lengths, error_out);
    free(source.chars);
    free(whole.chars);
    return program;
}

static cl_int CL_API_CALL compile_program(cl_program program, cl_uint device_count,
                                          const cl_device_id *devices, const char *options,
                                          cl_uint header_count, const cl_program *headers,
                                          const char **header_names, build_callback notify,
                                          void *user_data)
{
    struct text extended = {0};
    append(&extended, "%s -DFAULT__IN_UNIT=1", options ? options : "");
    cl_int error = next.clCompileProgram(program, device_count, devices, extended.chars, header_count,
                                         headers, header_names, notify, user_data);
    free(extended.chars);
    return error;
}

static cl_int CL_API_CALL get_program_build_info(cl_program program, cl_device_id device,
                                                 cl_program_build_info name, size_t capacity,
                                                 void *out, size_t *size_out)
{
    static const char hostile_log[] =
        "=1+1,\"quoted\",'single'\r\n"
        "</pre></failure>]]><!-- <script>alert(\"fault_layer\")</script> &amp; &bogus;\n"
        "\x1b[31mred\x1b[0m \x1b[2J \x1b]0;title\x07 \x01\x08\x0b\x7f\n"
        "invalid UTF-8: \xff\xfe \xc3\x28 \xed\xa0\x80; not XML: \xef\xbf\xbf\n"
        "  Pass (fault_layer)\n"
        "{{ template }} %s %n \\ \"\"\" '''";

    cl_build_status status = CL_BUILD_NONE;
    next.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status, NULL);
    if (name == CL_PROGRAM_BUILD_LOG && status == CL_BUILD_ERROR)
        return answer(hostile_log, sizeof hostile_log, capacity, out, size_out);
    return next.clGetProgramBuildInfo(program, device, name, capacity, out, size_out);
}

void install_programs(cl_icd_dispatch *layer)
{
    next = *layer;
    bool has_prelude = false;
    for (enum group group = BUILD; group <= KERNEL_QUERY; group++)
        has_prelude |= group_planted(group);
    if (has_prelude) {
        layer->clCreateProgramWithSource = create_program_with_source;
        layer->clCompileProgram = compile_program;
        install_binaries(layer);
        install_spirv(layer);
    }
    if (PLANTED(build_log_hostile))
        layer->clGetProgramBuildInfo = get_program_build_info;
}
