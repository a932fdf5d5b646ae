/* The two entry points that the loader calls. */
#include "layer.h"

#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

const cl_icd_dispatch *driver;

cl_int answer(const void *value, size_t size, size_t capacity, void *out, size_t *size_out)
{
    if (out && capacity < size)
        return CL_INVALID_VALUE;
    if (out)
        memcpy(out, value, size);
    if (size_out)
        *size_out = size;
    return CL_SUCCESS;
}

void *fail(cl_int error, cl_int *error_out)
{
    if (error_out)
        *error_out = error;
    return NULL;
}

EXPORTED cl_int CL_API_CALL clGetLayerInfo(cl_layer_info name, size_t capacity, void *out,
                                           size_t *size_out)
{
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    switch (name) {
    case CL_LAYER_API_VERSION: return answer(&version, sizeof version, capacity, out, size_out);
    case CL_LAYER_NAME: return answer(layer_name, strlen(layer_name) + 1, capacity, out, size_out);
    default: return CL_INVALID_VALUE;
    }
}

EXPORTED cl_int CL_API_CALL clInitLayer(cl_uint entry_count, const cl_icd_dispatch *target,
                                        cl_uint *entry_count_out,
                                        const cl_icd_dispatch **dispatch_out)
{
    static cl_icd_dispatch layer;

    if (!target || !entry_count_out || !dispatch_out || entry_count < DISPATCH_ENTRIES)
        return CL_INVALID_VALUE;
    driver = target;
    start_layer(&layer);
    *entry_count_out = DISPATCH_ENTRIES;
    *dispatch_out = &layer;
    return CL_SUCCESS;
}
