/* Appends each call to the file that RECORD_LAYER_FILE names, from the first queue's creation on.
 *
 * Two processes that make the same calls give the same lines: an object is its number in the order
 * of creation, a host pointer is its offset in its page, and data are a hash. */
#include "common/layer.h"

#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char layer_name[] = "record_layer";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *file;
/* A tree of `struct object`. A driver may give a released object's address to a new one. */
static void *objects;
static size_t object_count;

struct object {
    const void *handle;
    /* How much of the handle counts. A key may have only its first bytes. */
    size_t bytes;
    size_t number;
};

static int compare(const void *a, const void *b)
{
    const struct object *left = a, *right = b;
    return memcmp(&left->handle, &right->handle, smaller(left->bytes, right->bytes));
}

static void add_object(const void *handle)
{
    struct object *object = malloc(sizeof *object);
    *object = (struct object){handle, sizeof handle, 0};
    struct object *kept = *(struct object **)tsearch(object, &objects, compare);
    kept->number = ++object_count;
    if (kept != object)
        free(object);
}

/* The object whose handle begins with these bytes, from 1; 0 for anything else. */
static size_t number_at(const void *bytes, size_t length)
{
    struct object key = {NULL, smaller(length, sizeof key.handle), 0};
    memcpy(&key.handle, bytes, key.bytes);
    struct object **found = key.handle ? tfind(&key, &objects, compare) : NULL;
    return found ? (*found)->number : 0;
}

static size_t number_of(const void *handle)
{
    return number_at(&handle, sizeof handle);
}

static void print_hash(const unsigned char *bytes, size_t length)
{
    uint64_t hash = 0xCBF29CE484222325;
    for (size_t i = 0; bytes && i < length; i++)
        hash = (hash ^ bytes[i]) * 0x100000001B3;
    fprintf(file, " #%016llx", (unsigned long long)hash);
}

/* A handle is still an object if it is given with too large a size, or with 4 of its bytes or more. */
static void print_argument(const void *value, size_t size)
{
    size_t number = value && size >= sizeof(cl_uint) ? number_at(value, size) : 0;
    if (!value)
        fputs(" NULL", file);
    else if (number)
        fprintf(file, " @%zu", number);
    else
        print_hash(value, size);
}

/* Writes a line. Each letter of `kinds` takes its arguments:
 *   n  a size_t                       o  an object              c  an object that the call created
 *   3  three size_t values, or NULL   p  a host pointer         d  a pointer and a length
 *   e  EVENT_ARGS and the status      l  objects and a count    a  a kernel's argument and its size */
static void record(const char *function, const char *kinds, ...)
{
    if (!file)
        return;
    va_list arguments;
    va_start(arguments, kinds);
    pthread_mutex_lock(&lock);
    fputs(function, file);
    for (const char *kind = kinds; *kind; kind++) {
        if (*kind == 'n') {
            fprintf(file, " %zu", va_arg(arguments, size_t));
        } else if (*kind == 'e') {
            cl_uint wait_count = va_arg(arguments, cl_uint);
            const cl_event *wait_list = va_arg(arguments, const cl_event *);
            for (cl_uint i = 0; i < wait_count; i++)
                fprintf(file, " after=@%zu", number_of(wait_list[i]));
            cl_event *event = va_arg(arguments, cl_event *);
            if (va_arg(arguments, cl_int) == CL_SUCCESS && event) {
                add_object(*event);
                fprintf(file, " event=@%zu", object_count);
            }
        } else if (*kind == 'l') {
            const void *const *list = va_arg(arguments, const void *);
            for (size_t i = 0, count = va_arg(arguments, size_t); list && i < count; i++)
                fprintf(file, " @%zu", number_of(list[i]));
        } else if (*kind == 'a') {
            const void *value = va_arg(arguments, const void *);
            print_argument(value, va_arg(arguments, size_t));
        } else {
            const void *pointer = va_arg(arguments, const void *);
            const size_t *sizes = pointer;
            if (*kind == 'c')
                add_object(pointer);
            if (*kind == 'd')
                print_hash(pointer, va_arg(arguments, size_t));
            else if (!pointer)
                fputs(" NULL", file);
            else if (*kind == 'p')
                fprintf(file, " +%zu", (size_t)((uintptr_t)pointer % 4096));
            else if (*kind == '3')
                fprintf(file, " %zu,%zu,%zu", sizes[0], sizes[1], sizes[2]);
            else
                fprintf(file, " %s@%zu", *kind == 'c' ? "new=" : "", number_of(pointer));
        }
    }
    fputc('\n', file);
    fflush(file);
    pthread_mutex_unlock(&lock);
    va_end(arguments);
}

/* Defines a function that returns a status, and records its call afterwards. */
#define RECORDED(name, parameters, arguments, ...)         \
    static cl_int CL_API_CALL recorded_##name parameters   \
    {                                                      \
        cl_int status = driver->name arguments;            \
        record(#name, __VA_ARGS__);                        \
        return status;                                     \
    }

/* The same for one that returns an object or a pointer, and has `error` as its last parameter. */
#define RECORDED_CREATION(type, name, parameters, arguments, ...) \
    static type CL_API_CALL recorded_##name parameters            \
    {                                                             \
        type made = driver->name arguments;                       \
        record(#name, __VA_ARGS__);                               \
        return made;                                              \
    }

#define N(value) ((size_t)(value))
#define EVENTS EVENT_ARGS, status
#define FORMAT_VALUES N(format->image_channel_order), N(format->image_channel_data_type)
#define IMAGE_KINDS "nnnnnnnnnnnopdc"
#define IMAGE_VALUES                                                                               \
    N(flags), FORMAT_VALUES, N(desc->image_type), desc->image_width, desc->image_height,           \
    desc->image_depth, desc->image_array_size, desc->image_row_pitch, desc->image_slice_pitch,     \
    N(desc->num_mip_levels), desc->buffer, host, host, made && host ? image_extent(made, desc) : 0, made

/* The bytes from a region's first texel in host memory to the end of its last. */
static size_t extent(cl_mem image, const size_t *region, size_t row, size_t slice)
{
    size_t texel = 0;
    cl_mem_object_type type = 0;
    driver->clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof texel, &texel, NULL);
    driver->clGetMemObjectInfo(image, CL_MEM_TYPE, sizeof type, &type, NULL);
    bool has_layer_rows = type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    size_t rows = has_layer_rows ? 1 : region[1], slices = has_layer_rows ? region[1] : region[2];
    row = row ? row : texel * region[0];
    return (slices - 1) * (slice ? slice : row * rows) + (rows - 1) * row + texel * region[0];
}

static size_t image_extent(cl_mem image, const cl_image_desc *desc)
{
    size_t region[] = {desc->image_width, 1, 1}, axis = 1;
    size_t lengths[] = {desc->image_height, desc->image_depth, desc->image_array_size};
    for (size_t i = 0; i < COUNT_OF(lengths) && axis < 3; i++)
        if (lengths[i])
            region[axis++] = lengths[i];
    return extent(image, region, desc->image_row_pitch, desc->image_slice_pitch);
}

/* With the 0 that ends it, so an empty list differs from none. */
static size_t list_bytes(const cl_properties *list)
{
    size_t length = 0;
    while (list && list[length])
        length += 2;
    return list ? (length + 1) * sizeof *list : 0;
}

static cl_command_queue CL_API_CALL recorded_clCreateCommandQueue(
    cl_context context, cl_device_id device, cl_command_queue_properties properties, cl_int *error)
{
    const char *path = getenv("RECORD_LAYER_FILE");
    pthread_mutex_lock(&lock);
    if (!file && !(file = fopen(path ? path : "", "a"))) {
        perror("record_layer: RECORD_LAYER_FILE");
        _Exit(EXIT_BAD_SETTING);
    }
    pthread_mutex_unlock(&lock);
    cl_command_queue made = driver->clCreateCommandQueue(context, device, properties, error);
    record("clCreateCommandQueue", "nc", N(properties), made);
    return made;
}

#define FUNCTION RECORDED
#define CREATION RECORDED_CREATION
#include "functions.def"
#undef FUNCTION
#undef CREATION

void start_layer(cl_icd_dispatch *layer)
{
    layer->clCreateCommandQueue = recorded_clCreateCommandQueue;
#define FUNCTION(name, ...) layer->name = recorded_##name;
#define CREATION(type, name, ...) layer->name = recorded_##name;
#include "functions.def"
}
