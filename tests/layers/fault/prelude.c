#include "prelude.h"
#include "fault.h"

#include <stdio.h>
#include <string.h>

EMBED(access_source, "fault/access.cl");
EMBED(addresses_source, "fault/addresses.cl");
EMBED(reads_source, "fault/reads.cl");
EMBED(filter_source, "fault/filter.cl");
EMBED(writes_source, "fault/writes.cl");
EMBED(queries_source, "fault/queries.cl");

#define WIDTH "get_image_width(image)"
#define HEIGHT "get_image_height(image)"
#define DEPTH "get_image_depth(image)"
#define LAYERS "(int)get_image_array_size(image)"

static const struct image_type {
    const char *name;
    /* Picks the FAULT__WIDEN_ and FAULT__NARROW_ macros of coordinates. */
    const char *shape;
    const char *coord_suffix;
    int axes;
    bool is_array, is_buffer, is_depth;
} image_types[] = {
    {"image1d_t",             "1d",       "",  1, false, false, false},
    {"image1d_buffer_t",      "1d",       "",  1, false, true,  false},
    {"image1d_array_t",       "1d_array", "2", 1, true,  false, false},
    {"image2d_t",             "2d",       "2", 2, false, false, false},
    {"image2d_depth_t",       "2d",       "2", 2, false, false, true},
    {"image2d_array_t",       "2d_array", "4", 2, true,  false, false},
    {"image2d_array_depth_t", "2d_array", "4", 2, true,  false, true},
    {"image3d_t",             "3d",       "4", 3, false, false, false},
};

static const struct color_class {
    const char *read, *write, *color_type;
    bool filters, serves_depth, is_half;
} color_classes[] = {
    {"read_imagef",  "write_imagef",  "float4", true,  true,  false},
    {"read_imagei",  "write_imagei",  "int4",   false, false, false},
    {"read_imageui", "write_imageui", "uint4",  false, false, false},
    {"read_imageh",  "write_imageh",  "half4",  true,  false, true},
};

static const struct query {
    const char *builtin, *result_type, *answer;
    int fewest_axes, most_axes;
    bool needs_array;
} queries[] = {
    {"get_image_width",             "int",    "width",             1, 3, false},
    {"get_image_height",            "int",    "height",            2, 3, false},
    {"get_image_depth",             "int",    "depth",             3, 3, false},
    {"get_image_array_size",        "size_t", "array_size",        1, 2, true},
    {"get_image_dim",               "int2",   "dim_2d",            2, 2, false},
    {"get_image_dim",               "int4",   "dim_3d",            3, 3, false},
    {"get_image_channel_order",     "int",    "channel_order",     1, 3, false},
    {"get_image_channel_data_type", "int",    "channel_data_type", 1, 3, false},
};

enum access { READ_ONLY, WRITE_ONLY, READ_WRITE };

/* One image type with one access qualifier. */
struct parameter {
    const struct image_type *type;
    enum access access;
    char spelling[64];
};

static bool wraps_reads(void)
{
    return group_planted(KERNEL_ADDRESS) || group_planted(KERNEL_READ)
        || group_planted(KERNEL_FILTER) || group_planted(KERNEL_READ_AND_WRITE);
}

static bool wraps_writes(void)
{
    return group_planted(KERNEL_WRITE) || group_planted(KERNEL_READ_AND_WRITE);
}

/* A source that pastes tokens or includes files may use a name without spelling it. */
static bool may_use(const char *source, const char *name)
{
    return strstr(source, name) || strstr(source, "##") || strstr(source, "#include");
}

/* Not every driver has the half built-ins, so those are wrapped only if they are spelt out. */
static bool may_call(const char *source, const struct color_class *class, const char *builtin)
{
    return class->is_half ? strstr(source, builtin) != NULL : may_use(source, builtin);
}

static bool wraps_read(const char *source, const struct color_class *class)
{
    return wraps_reads() && may_call(source, class, class->read);
}

static bool wraps_write(const char *source, const struct color_class *class)
{
    return wraps_writes() && may_call(source, class, class->write);
}

/* The arguments that the FAULT__ macros of reads and writes begin with. */
static void append_wrapper_start(struct text *out, const char *macro, const char *builtin,
                                 const struct color_class *class, const struct parameter *image,
                                 const char *coord_type)
{
    append(out, "FAULT__%s(fault__%s, %s, %s, %s, %s, %s%s", macro, builtin, builtin,
           image->type->is_depth ? "float" : class->color_type, image->spelling,
           image->type->shape, coord_type, image->type->coord_suffix);
}

static void append_reads(struct text *out, const struct color_class *class,
                         const struct parameter *image)
{
    append_wrapper_start(out, "SAMPLERLESS_READ", class->read, class, image, "int");
    append(out, ")\n");
    if (image->access == READ_WRITE || image->type->is_buffer)
        return;
    append_wrapper_start(out, "SAMPLED_READ", class->read, class, image, "int");
    append(out, ", int, FAULT__DRIVER_FILTER)\n");
    append_wrapper_start(out, "SAMPLED_READ", class->read, class, image, "float");
    append(out, ", float, FAULT__%s_FILTER)\n",
           class->filters && group_planted(KERNEL_FILTER) ? "OWN" : "DRIVER");
}

static void append_queries(struct text *out, const struct parameter *image)
{
    for (const struct query *query = queries; query < queries + COUNT_OF(queries); query++)
        if (image->type->axes >= query->fewest_axes && image->type->axes <= query->most_axes
            && (image->type->is_array || !query->needs_array))
            append(out, "FAULT__QUERY(fault__%s, %s, fault__%s, %s)\n", query->builtin,
                   query->result_type, query->answer, image->spelling);
}

/* Opens an #if that holds where the compiler has this type of parameter. */
static void append_guard(struct text *out, const struct parameter *image)
{
    append(out, "#if 1");
    if (image->access == READ_WRITE)
        append(out, " && (__OPENCL_C_VERSION__ == 200 || defined(__opencl_c_read_write_images))");
    if (image->type->is_depth)
        append(out, " && defined(cl_khr_depth_images)");
    if (image->type->axes == 3 && image->access != READ_ONLY)
        append(out, " && defined(cl_khr_3d_image_writes)");
    append(out, "\n");
}

static void append_wrappers(struct text *out, const char *source, const struct image_type *type,
                            enum access access)
{
    static const char *const qualifiers[] = {"__read_only", "__write_only", "__read_write"};
    struct parameter image = {type, access, ""};
    snprintf(image.spelling, sizeof image.spelling, "%s %s", qualifiers[access], type->name);

    append_guard(out, &image);
    append(out, "FAULT__DESCRIBE(%s, %d, %d, %d, %d, " WIDTH ", %s, %s, %s)\n", image.spelling,
           access == READ_WRITE, type->axes, type->is_array, type->is_buffer,
           type->axes > 1 ? HEIGHT : "1", type->axes > 2 ? DEPTH : "1",
           type->is_array ? LAYERS : "1");
    for (size_t i = 0; i < COUNT_OF(color_classes); i++) {
        const struct color_class *class = &color_classes[i];
        if (type->is_depth && !class->serves_depth)
            continue;
        append(out, "#if %s\n", class->is_half ? "defined(cl_khr_fp16)" : "1");
        if (access != WRITE_ONLY && wraps_read(source, class))
            append_reads(out, class, &image);
        if (access != READ_ONLY && wraps_write(source, class)) {
            append_wrapper_start(out, "WRITE", class->write, class, &image, "int");
            append(out, ")\n");
        }
        append(out, "#endif\n");
    }
    if (group_planted(KERNEL_QUERY))
        append_queries(out, &image);
    append(out, "#endif\n");
}

/*
 * Gives later uses of `builtin` a prefix. PoCL's built-ins are macros for functions that start
 * with _cl_, and the mip layer calls that name whenever it finds a macro, so the redirection
 * goes by way of it on every driver.
 */
static void append_redirection(struct text *out, const char *builtin, const char *prefix)
{
    append(out, "#undef %s\n#define %s _cl_%s\n", builtin, builtin, builtin);
    append(out, "#undef _cl_%s\n#define _cl_%s %s%s\n", builtin, builtin, prefix, builtin);
}

static void append_redirections(struct text *out, const char *source)
{
    for (size_t i = 0; i < COUNT_OF(color_classes); i++) {
        if (wraps_read(source, &color_classes[i]))
            append_redirection(out, color_classes[i].read, "fault__");
        if (wraps_write(source, &color_classes[i]))
            append_redirection(out, color_classes[i].write, "fault__");
    }
    for (size_t i = 0; i < COUNT_OF(queries) && group_planted(KERNEL_QUERY); i++)
        append_redirection(out, queries[i].builtin, "fault__");
}

static void append_kernel_faults(struct text *out, const char *source)
{
    for (size_t i = 0; i < FAULT_COUNT; i++)
        if (faults[i].group >= KERNEL_ADDRESS)
            append(out, "#define FAULT__%s %d\n", faults[i].name, faults[i].planted);
    append(out, "%s", access_source);
    if (wraps_reads())
        append(out, "%s%s", addresses_source, reads_source);
    if (group_planted(KERNEL_FILTER))
        append(out, "%s", filter_source);
    if (wraps_writes())
        append(out, "%s", writes_source);
    if (group_planted(KERNEL_QUERY))
        append(out, "%s", queries_source);

    append(out, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    for (size_t i = 0; i < COUNT_OF(image_types); i++)
        if (may_use(source, image_types[i].name))
            for (enum access access = READ_ONLY; access <= READ_WRITE; access++)
                append_wrappers(out, source, &image_types[i], access);
    append(out, "#pragma OPENCL EXTENSION cl_khr_fp16 : disable\n");
    append(out, "#pragma clang diagnostic pop\n");
    append_redirections(out, source);
}

void append_prelude(struct text *out, const char *source)
{
    if (wraps_reads() || wraps_writes() || group_planted(KERNEL_QUERY))
        append_kernel_faults(out, source);
    if (PLANTED(source_sampler_mirror_as_repeat))
        append(out, "#undef CLK_ADDRESS_MIRRORED_REPEAT\n"
                    "#define CLK_ADDRESS_MIRRORED_REPEAT CLK_ADDRESS_REPEAT\n");
    if (PLANTED(source_sampler_edge_not_linear) && strstr(source, "CLK_ADDRESS_CLAMP_TO_EDGE"))
        append(out, "#undef CLK_FILTER_LINEAR\n#define CLK_FILTER_LINEAR CLK_FILTER_NEAREST\n");
    if (PLANTED(binary_sampler_loses_filter))
        append(out, "#if FAULT__IN_BINARY\n#undef CLK_FILTER_LINEAR\n"
                    "#define CLK_FILTER_LINEAR CLK_FILTER_NEAREST\n#endif\n");
    if (group_planted(BUILD)) {
        append_redirection(out, "read_imagei", "undeclared__");
        append_redirection(out, "write_imagei", "undeclared__");
    }
    append(out, "#line 1\n");
}

const char *redirection_of(const char *function)
{
    if (group_planted(BUILD) && (!strcmp(function, "read_imagei") || !strcmp(function, "write_imagei")))
        return "undeclared__";
    for (const struct color_class *class = color_classes; class < color_classes + COUNT_OF(color_classes); class++)
        if ((wraps_reads() && !strcmp(function, class->read)) || (wraps_writes() && !strcmp(function, class->write)))
            return "fault__";
    for (size_t i = 0; i < COUNT_OF(queries) && group_planted(KERNEL_QUERY); i++)
        if (!strcmp(function, queries[i].builtin))
            return "fault__";
    return "";
}

unsigned module_sampler(unsigned bits)
{
    enum { EDGE = 2, CLAMP = 4, REPEAT = 6, MIRROR = 8, ADDRESSING = 14, NEAREST = 16, LINEAR = 32 };
    unsigned addressing = bits & ADDRESSING;
    if (PLANTED(source_sampler_mirror_as_repeat) && addressing == MIRROR)
        bits ^= MIRROR ^ REPEAT;
    if (PLANTED(source_sampler_edge_not_linear) && addressing == EDGE && bits & LINEAR)
        bits ^= LINEAR ^ NEAREST;
    if (PLANTED(spirv_sampler_clamp_as_edge) && addressing == CLAMP)
        bits ^= CLAMP ^ EDGE;
    return bits;
}
