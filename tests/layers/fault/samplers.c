/* Faults in a sampler's defaults, and in clGetSamplerInfo. */
#include "fault.h"
#include "handles.h"

#include <string.h>

#define MAX_PROPERTIES 16

static cl_icd_dispatch next;

/* Pairs of a name and a value, and a 0. `length` counts the 0, and is 0 if there was no list. */
struct properties {
    size_t length;
    cl_sampler_properties at[2 * MAX_PROPERTIES + 1];
};

/* The list that each sampler was created with. A later sampler at the same address takes the record over. */
static struct table lists;

struct record {
    struct entry entry;
    struct properties given;
};

static bool has_property(const struct properties *list, cl_sampler_info name)
{
    for (size_t i = 0; list->at[i]; i += 2)
        if (list->at[i] == name)
            return true;
    return false;
}

static void add_default(struct properties *list, cl_sampler_info name, cl_sampler_properties value)
{
    size_t end = larger(list->length, 1) - 1;
    if (has_property(list, name) || end + 3 > COUNT_OF(list->at))
        return;
    memcpy(&list->at[end], (cl_sampler_properties[]){name, value, 0}, 3 * sizeof *list->at);
    list->length = end + 3;
}

static cl_sampler CL_API_CALL create_sampler_with_properties(cl_context context, const cl_sampler_properties *list,
                                                             cl_int *error_out)
{
    struct properties given = {list != NULL, {0}};
    for (size_t i = 0; list && list[i]; i += 2)
        add_default(&given, (cl_sampler_info)list[i], list[i + 1]);
    struct properties used = given;
    if (PLANTED(sampler_default_not_normalized))
        add_default(&used, CL_SAMPLER_NORMALIZED_COORDS, CL_FALSE);
    if (PLANTED(sampler_default_clamps_to_edge))
        add_default(&used, CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP_TO_EDGE);

    cl_sampler sampler = next.clCreateSamplerWithProperties(context, used.length > given.length ? used.at : list,
                                                            error_out);
    LOCKED;
    struct record *record = find_entry(&lists, sampler);
    (record ? record : (struct record *)add_entry(&lists, sampler, sizeof *record))->given = given;
    return sampler;
}

static struct properties given_properties(cl_sampler sampler)
{
    LOCKED;
    struct record *record = look_up(sampler).creator == WITH_PROPERTIES ? find_entry(&lists, sampler) : NULL;
    return record ? record->given : (struct properties){0};
}

/* The list as a driver makes it again from the sampler's state: in its own order, or with every mode. */
static struct properties rebuilt(cl_sampler sampler, const struct properties *given)
{
    static const cl_sampler_info names[] = {CL_SAMPLER_FILTER_MODE, CL_SAMPLER_ADDRESSING_MODE,
                                            CL_SAMPLER_NORMALIZED_COORDS};
    bool completes = PLANTED(sampler_properties_completed) && given->length;
    struct properties list = PLANTED(sampler_properties_reordered) ? (struct properties){given->length > 0, {0}} : *given;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        cl_uint value = 0;
        next.clGetSamplerInfo(sampler, names[i], sizeof value, &value, NULL);
        if (completes || has_property(given, names[i]))
            add_default(&list, names[i], value);
    }
    return list;
}

static cl_int CL_API_CALL get_sampler_info(cl_sampler sampler, cl_sampler_info name, size_t capacity, void *out,
                                           size_t *size_out)
{
    struct properties given = given_properties(sampler);
    if (name == CL_SAMPLER_PROPERTIES && look_up(sampler).creator == WITH_PROPERTIES) {
        struct properties list = rebuilt(sampler, &given);
        return answer(list.at, list.length * sizeof *list.at, capacity, out, size_out);
    }

    cl_int error = next.clGetSamplerInfo(sampler, name, capacity, out, size_out);
    if (error != CL_SUCCESS || !out || name != CL_SAMPLER_ADDRESSING_MODE)
        return error;
    cl_addressing_mode *mode = out;
    if (PLANTED(sampler_default_clamps_to_edge) && look_up(sampler).creator == WITH_PROPERTIES
        && !has_property(&given, name))
        *mode = CL_ADDRESS_CLAMP;
    if (PLANTED(sampler_query_none_as_edge) && *mode == CL_ADDRESS_NONE)
        *mode = CL_ADDRESS_CLAMP_TO_EDGE;
    return CL_SUCCESS;
}

void install_samplers(cl_icd_dispatch *layer)
{
    install_handles(layer);
    next = *layer;
    layer->clCreateSamplerWithProperties = create_sampler_with_properties;
    layer->clGetSamplerInfo = get_sampler_info;
}
