/* Keeps the mip properties of samplers, which the driver would refuse. */
#include "mip.h"
#include "common/text.h"

#include <float.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SAMPLER_PROPERTY_WORDS 33

/* Guards the list of samplers. Never held across a driver call. */
static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;

static const struct mip_sampling default_sampling = {0.0f, FLT_MAX, 0.0f, 0.0f};

/* One for each live sampler that was created with a mip property. */
static struct sampler_record {
    struct sampler_record *next;
    cl_sampler sampler;
    unsigned references;
    struct mip_sampling sampling;
    cl_sampler_properties properties[MAX_SAMPLER_PROPERTY_WORDS];
    size_t property_words;
} *samplers;

/* The link to the record of `sampler`, which is NULL if there is none. Needs the lock. */
static struct sampler_record **sampler_link(cl_sampler sampler)
{
    struct sampler_record **link = &samplers;
    while (*link && (*link)->sampler != sampler)
        link = &(*link)->next;
    return link;
}

/* Samplers without a record yield the default sampling and no property words. */
static struct sampler_record describe_sampler(cl_sampler sampler)
{
    struct sampler_record copy = {.sampling = default_sampling};
    pthread_mutex_lock(&registry_lock);
    struct sampler_record *record = *sampler_link(sampler);
    if (record)
        copy = *record;
    pthread_mutex_unlock(&registry_lock);
    return copy;
}

struct mip_sampling sampling_of(cl_sampler sampler)
{
    if (fault == SAMPLER_PROPERTIES_IGNORED)
        return default_sampling;
    return describe_sampler(sampler).sampling;
}

static cl_float float_in_low_bits(cl_sampler_properties word)
{
    union { cl_uint bits; cl_float value; } low = {.bits = (cl_uint)word};
    return low.value;
}

static cl_sampler CL_API_CALL create_sampler_with_properties(
    cl_context context, const cl_sampler_properties *properties, cl_int *error_out)
{
    struct sampler_record fresh = {.references = 1, .sampling = default_sampling};
    cl_sampler_properties for_driver[MAX_SAMPLER_PROPERTY_WORDS] = {0};
    size_t words = 0, driver_words = 0;

    for (; properties && properties[words]; words += 2) {
        cl_sampler_properties name = properties[words], value = properties[words + 1];
        if (words + 2 >= MAX_SAMPLER_PROPERTY_WORDS)
            return fail(CL_INVALID_VALUE, error_out);
        if (name == CL_SAMPLER_MIP_FILTER_MODE_KHR) {
            if (value != CL_FILTER_NEAREST && value != CL_FILTER_LINEAR)
                return fail(CL_INVALID_VALUE, error_out);
            fresh.sampling.blends_levels = value == CL_FILTER_LINEAR;
        } else if (name == CL_SAMPLER_LOD_MIN_KHR) {
            fresh.sampling.lod_min = float_in_low_bits(value);
        } else if (name == CL_SAMPLER_LOD_MAX_KHR) {
            fresh.sampling.lod_max = float_in_low_bits(value);
        } else {
            for_driver[driver_words++] = name;
            for_driver[driver_words++] = value;
            continue;
        }
        for (size_t earlier = 0; earlier < words; earlier += 2)
            if (properties[earlier] == name)
                return fail(CL_INVALID_VALUE, error_out);
    }
    if (driver_words == words)
        return driver->clCreateSamplerWithProperties(context, properties, error_out);

    fresh.sampler = driver->clCreateSamplerWithProperties(context, for_driver, error_out);
    if (fresh.sampler) {
        fresh.property_words = words + 1;
        memcpy(fresh.properties, properties, fresh.property_words * sizeof *properties);
        struct sampler_record *record = resize(NULL, sizeof *record);
        pthread_mutex_lock(&registry_lock);
        fresh.next = samplers;
        *record = fresh;
        samplers = record;
        pthread_mutex_unlock(&registry_lock);
    }
    return fresh.sampler;
}

static cl_int CL_API_CALL retain_sampler(cl_sampler sampler)
{
    pthread_mutex_lock(&registry_lock);
    struct sampler_record *record = *sampler_link(sampler);
    if (record)
        record->references++;
    pthread_mutex_unlock(&registry_lock);
    return driver->clRetainSampler(sampler);
}

static cl_int CL_API_CALL release_sampler(cl_sampler sampler)
{
    pthread_mutex_lock(&registry_lock);
    struct sampler_record **link = sampler_link(sampler), *record = *link;
    if (record && --record->references == 0) {
        *link = record->next;
        free(record);
    }
    pthread_mutex_unlock(&registry_lock);
    return driver->clReleaseSampler(sampler);
}

static cl_int CL_API_CALL get_sampler_info(cl_sampler sampler, cl_sampler_info name,
                                           size_t capacity, void *out, size_t *size_out)
{
    struct sampler_record record = describe_sampler(sampler);
    if (name == CL_SAMPLER_PROPERTIES && record.property_words)
        return answer(record.properties, record.property_words * sizeof *record.properties,
                      capacity, out, size_out);
    return driver->clGetSamplerInfo(sampler, name, capacity, out, size_out);
}

void install_samplers(cl_icd_dispatch *layer)
{
    layer->clCreateSamplerWithProperties = create_sampler_with_properties;
    layer->clRetainSampler = retain_sampler;
    layer->clReleaseSampler = release_sampler;
    layer->clGetSamplerInfo = get_sampler_info;
}
