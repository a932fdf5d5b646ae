/* What the benchmark's C programs share: a context, and calls that must succeed. */

#define CL_TARGET_OPENCL_VERSION 120
#define _POSIX_C_SOURCE 200809L
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_device_id device;
static cl_context context;

static void check(cl_int status, const char *call)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s returned %d\n", call, status);
        exit(1);
    }
}

#define CALL(function, ...) check(function(__VA_ARGS__), #function)
#define CREATE(object, function, ...)                                                              \
    do {                                                                                           \
        cl_int status;                                                                             \
        object = function(__VA_ARGS__, &status);                                                   \
        check(status, #function);                                                                  \
    } while (0)

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void open_device(size_t platform_index, size_t device_index)
{
    enum { MOST_LISTED = 64 };
    cl_platform_id platforms[MOST_LISTED] = {0};
    cl_device_id devices[MOST_LISTED] = {0};
    CALL(clGetPlatformIDs, MOST_LISTED, platforms, NULL);
    CALL(clGetDeviceIDs, platforms[smaller(platform_index, MOST_LISTED - 1)], CL_DEVICE_TYPE_ALL,
         MOST_LISTED, devices, NULL);
    device = devices[smaller(device_index, MOST_LISTED - 1)];
    CREATE(context, clCreateContext, NULL, 1, &device, NULL, NULL);
}
