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
    for (enum group group = BUILD; group <= KERNEL_QUERY; group++)
        if (group_planted(group))
            layer->clCreateProgramWithSource = create_program_with_source;
    if (PLANTED(build_log_hostile))
        layer->clGetProgramBuildInfo = get_program_build_info;
}
