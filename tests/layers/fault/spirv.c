/* Links the prelude into a SPIR-V module, by way of LLVM's assembly language. */
#define _GNU_SOURCE
#include "fault.h"
#include "prelude.h"
#include "tools.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC 0x07230203
#define HEADER_WORDS 5
#define OP_DECORATE 71
#define LINKAGE_ATTRIBUTES 41
#define IMPORT 1

#define RUN(folder, ...) run_tool(folder, (const char *[]){__VA_ARGS__, NULL})
#define CLANG "clang-15", "-target", "spir64", "-O0", "-emit-llvm", "-w"
#define TRANSLATOR "llvm-spirv-15"

static cl_icd_dispatch next;

/* The length of `prefix` if `text` begins with it, and else 0. */
static size_t begins_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) ? 0 : strlen(prefix);
}

/* Adds the image type of a built-in's mangled parameters, such as 14ocl_image2d_ro, as a source spells it. */
static void append_image_type(struct text *uses, const char *parameters)
{
    char *type;
    long length = strtol(parameters, &type, 10);
    if (begins_with(type, "ocl_image"))
        append(uses, " %.*st", (int)((size_t)length - strlen("ocl_ro")), type + strlen("ocl_"));
}

/* Copies a mangled name from its length on, as its wrapper's if it has one. Returns what follows the name. */
static const char *append_callee(struct text *out, struct text *uses, const char *mangled)
{
    char *name, builtin[64];
    size_t length = strtoul(mangled, &name, 10);
    if (!length || length >= sizeof builtin || strnlen(name, length) < length)
        return mangled;
    snprintf(builtin, sizeof builtin, "%.*s", (int)length, name);
    const char *prefix = redirection_of(builtin);
    append(out, "%zu%s%s", strlen(prefix) + length, prefix, builtin);
    if (*prefix) {
        append(uses, " %s", builtin);
        append_image_type(uses, name + length);
    }
    return name + length;
}

/* Redirects the built-ins and damages the constant samplers. `uses` gets the names that the prelude needs. */
static struct text redirected(const char *assembly, struct text *uses)
{
    struct text out = {0};
    for (const char *at = assembly; *at;) {
        size_t length;
        if ((length = begins_with(at, "@_Z"))) {
            append_bytes(&out, at, length);
            at = append_callee(&out, uses, at + length);
        } else if ((length = begins_with(at, "@__translate_sampler_initializer(i32 "))) {
            char *end;
            append_bytes(&out, at, length);
            append(&out, "%u", module_sampler((unsigned)strtoul(at + length, &end, 10)));
            at = end;
        } else if (begins_with(at, "!opencl.ocl.version") || begins_with(at, "!spirv.Source")) {
            /* The translator refuses two versions of the language, and the prelude needs the latest. */
            at += strcspn(at, "\n");
        } else if ((length = begins_with(at, "!kernel_arg_base_type !"))) {
            /* With this, the translator makes a second sampler type if a wrapper comes before the kernel. */
            at += length + strspn(at + length, "0123456789");
        } else {
            length = 1 + strcspn(at + 1, "@!");
            append_bytes(&out, at, length);
            at += length;
        }
    }
    return out;
}

/* The linker numbers the types that both parts have, as in %opencl.sampler_t.1, and the translator goes by their names. */
static struct text with_plain_type_names(const char *assembly)
{
    struct text out = {0};
    append_bytes(&out, "", 0);
    for (const char *type; (type = strstr(assembly, "%opencl."));) {
        append_bytes(&out, assembly, (size_t)(type - assembly));
        size_t length = strlen("%opencl.") + strcspn(type + strlen("%opencl."), ". *,)");
        assembly = type + length + strspn(type + length, ".0123456789");
        if (begins_with(assembly, " = type") && memmem(out.chars, out.length, type, length))
            assembly += strcspn(assembly, "\n");
        else
            append_bytes(&out, type, length);
    }
    append(&out, "%s", assembly);
    return out;
}

static void require_wrappers(const struct text *module)
{
    const uint32_t *words = (const uint32_t *)module->chars, *end = words + module->length / sizeof *words;
    for (const uint32_t *op = words + HEADER_WORDS; op < end && *op >> 16; op += *op >> 16)
        if ((*op & 0xFFFF) == OP_DECORATE && op[2] == LINKAGE_ATTRIBUTES && op[(*op >> 16) - 1] == IMPORT
            && strstr((const char *)&op[3], "fault__"))
            give_up("the prelude lacks %s", (const char *)&op[3]);
}

static struct text with_faults(const void *module, size_t length, uint32_t version)
{
    struct folder folder = make_folder();
    write_file(&folder, "given.spv", module, length);
    RUN(&folder, TRANSLATOR, "-r", "given.spv", "-o", "given.bc");
    RUN(&folder, CLANG, "-S", "given.bc", "-o", "given.ll");

    struct text given = read_file(&folder, "given.ll"), uses = {0}, prelude = {0};
    append_bytes(&uses, "", 0);
    struct text calls = redirected(given.chars, &uses);
    if (PLANTED(kernel_dim_ends_in_one) && strstr(uses.chars, "get_image_dim image3d_t")) {
        remove_folder(&folder);
        give_up("in SPIR-V a 3D image's size has no fourth component");
    }
    append_prelude(&prelude, uses.chars);
    write_file(&folder, "calls.ll", calls.chars, calls.length);
    write_file(&folder, "prelude.cl", prelude.chars, prelude.length);
    RUN(&folder, CLANG, "-c", "calls.ll", "-o", "calls.bc");
    RUN(&folder, CLANG, "-S", "-cl-std=CL3.0", "-DFAULT__IN_SPIRV=1", "-Xclang", "-mlink-bitcode-file",
        "-Xclang", "calls.bc", "prelude.cl", "-o", "numbered.ll");

    struct text numbered = read_file(&folder, "numbered.ll"), plain = with_plain_type_names(numbered.chars);
    write_file(&folder, "linked.ll", plain.chars, plain.length);
    RUN(&folder, CLANG, "-c", "linked.ll", "-o", "linked.bc");
    char limit[64];
    snprintf(limit, sizeof limit, "--spirv-max-version=%u.%u", version >> 16 & 0xFF, version >> 8 & 0xFF);
    RUN(&folder, TRANSLATOR, limit, "linked.bc", "-o", "linked.spv");
    struct text linked = read_file(&folder, "linked.spv");
    remove_folder(&folder);
    require_wrappers(&linked);
    free(given.chars);
    free(uses.chars);
    free(calls.chars);
    free(prelude.chars);
    free(numbered.chars);
    free(plain.chars);
    return linked;
}

static cl_program CL_API_CALL create_program_with_il(cl_context context, const void *module, size_t length,
                                                     cl_int *error_out)
{
    uint32_t header[HEADER_WORDS] = {0};
    if (!module || !length)
        return next.clCreateProgramWithIL(context, module, length, error_out);
    memcpy(header, module, smaller(length, sizeof header));
    if (header[0] != MAGIC)
        give_up("the module is not SPIR-V");
    struct text linked = with_faults(module, length, header[1]);
    cl_program program = next.clCreateProgramWithIL(context, linked.chars, linked.length, error_out);
    free(linked.chars);
    return program;
}

static void *CL_API_CALL get_extension_function(cl_platform_id platform, const char *name)
{
    void *function = next.clGetExtensionFunctionAddressForPlatform(platform, name);
    return function && !strcmp(name, "clCreateProgramWithILKHR") ? (void *)create_program_with_il : function;
}

void install_spirv(cl_icd_dispatch *layer)
{
    next = *layer;
    layer->clCreateProgramWithIL = create_program_with_il;
    layer->clGetExtensionFunctionAddressForPlatform = get_extension_function;
}
