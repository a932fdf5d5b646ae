/* Refuses SPIR-V modules that use mipmaps, which the driver would run on level 0. */
#include "mip.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define HEADER_WORDS 5

enum { OP_CONSTANT = 43, OP_SAMPLE_EXPLICIT_LOD = 88, OP_IMAGE_WRITE = 99, OP_QUERY_LEVELS = 106 };
enum { LOD = 2, GRADIENT = 4 };

struct module {
    const char *bytes;
    size_t words;
};

/* Copies the start of the instruction at `*at`, padded with zeros, and moves past it. False at the end. */
static bool next_instruction(struct module module, size_t *at, uint32_t op[static 7])
{
    memset(op, 0, 7 * sizeof *op);
    if (*at < module.words)
        memcpy(op, module.bytes + *at * sizeof *op, sizeof *op);
    size_t length = op[0] >> 16;
    if (!length || length > module.words - *at)
        return false;
    memcpy(op, module.bytes + *at * sizeof *op, smaller(length, 7) * sizeof *op);
    op[0] &= 0xFFFF;
    *at += length;
    return true;
}

static bool is_zero(struct module module, uint32_t id)
{
    uint32_t op[7];
    for (size_t at = HEADER_WORDS; next_instruction(module, &at, op);)
        if (op[0] == OP_CONSTANT && op[2] == id)
            return !op[3];
    return false;
}

/* A read with a sampler but no level of detail has the level 0. */
static bool uses_levels(struct module module)
{
    uint32_t op[7];
    for (size_t at = HEADER_WORDS; next_instruction(module, &at, op);)
        if (op[0] == OP_QUERY_LEVELS || (op[0] == OP_IMAGE_WRITE && op[4] & LOD)
            || (op[0] == OP_SAMPLE_EXPLICIT_LOD && (op[5] & GRADIENT || !is_zero(module, op[6]))))
            return true;
    return false;
}

static cl_program CL_API_CALL create_program_with_il(cl_context context, const void *bytes, size_t length,
                                                     cl_int *error_out)
{
    if (!bytes || !uses_levels((struct module){bytes, length / sizeof(uint32_t)}))
        return driver->clCreateProgramWithIL(context, bytes, length, error_out);
    fputs("mip_layer: SPIR-V that uses mipmaps is not supported\n", stderr);
    return fail(CL_INVALID_OPERATION, error_out);
}

void install_spirv(cl_icd_dispatch *layer)
{
    layer->clCreateProgramWithIL = create_program_with_il;
}
