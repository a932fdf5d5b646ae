/* Creates one driver image for each level, and keeps track of them. */
#include "mip.h"
#include "common/text.h"

#include <pthread.h>
#include <stdlib.h>

/* Guards the list of images. Never held across a driver call. */
static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;

struct mapping {
    struct mapping *next;
    void *pointer;
    cl_mem level;
};

/* One for each live image that was created with num_mip_levels > 0. */
static struct image_record {
    struct image_record *next;
    unsigned references;
    struct mip_chain chain;
    struct mapping *mappings;
} *images;

/* The link to the record of `image`, which is NULL if there is none. Needs the lock. */
static struct image_record **image_link(cl_mem image)
{
    struct image_record **link = &images;
    while (*link && (*link)->chain.level[0] != image)
        link = &(*link)->next;
    return link;
}

struct mip_chain chain_of(cl_mem image)
{
    struct mip_chain chain = {.level = {image}};
    pthread_mutex_lock(&registry_lock);
    struct image_record *record = *image_link(image);
    if (record)
        chain = record->chain;
    pthread_mutex_unlock(&registry_lock);
    return chain;
}

void remember_mapping(cl_mem image, void *pointer, cl_mem level)
{
    pthread_mutex_lock(&registry_lock);
    struct image_record *record = *image_link(image);
    if (record) {
        struct mapping *mapping = resize(NULL, sizeof *mapping);
        *mapping = (struct mapping){record->mappings, pointer, level};
        record->mappings = mapping;
    }
    pthread_mutex_unlock(&registry_lock);
}

cl_mem forget_mapping(cl_mem image, void *pointer)
{
    cl_mem level = NULL;
    pthread_mutex_lock(&registry_lock);
    struct image_record *record = *image_link(image);
    for (struct mapping **link = record ? &record->mappings : NULL; link && *link;
         link = &(*link)->next) {
        struct mapping *mapping = *link;
        if (mapping->pointer == pointer) {
            level = mapping->level;
            *link = mapping->next;
            free(mapping);
            break;
        }
    }
    pthread_mutex_unlock(&registry_lock);
    return level;
}

cl_uint full_chain_length(size_t longest_side)
{
    cl_uint levels = 0;
    for (; longest_side; longest_side >>= 1)
        levels++;
    return levels;
}

static bool has_height(cl_mem_object_type type)
{
    return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY
        || type == CL_MEM_OBJECT_IMAGE3D;
}

static size_t halved(size_t side)
{
    return larger(1, (side + (fault == SIZE_ROUNDS_UP)) / 2);
}

static void shrink_to_next_level(cl_image_desc *desc)
{
    desc->image_width = halved(desc->image_width);
    if (has_height(desc->image_type))
        desc->image_height = halved(desc->image_height);
    if (desc->image_type == CL_MEM_OBJECT_IMAGE3D)
        desc->image_depth = halved(desc->image_depth);
}

static cl_int check_mipmapped_request(cl_mem_flags flags, const cl_image_format *format,
                                      const cl_image_desc *desc, const void *host_ptr)
{
    size_t longest_side = desc->image_width;
    if (has_height(desc->image_type))
        longest_side = larger(longest_side, desc->image_height);
    if (desc->image_type == CL_MEM_OBJECT_IMAGE3D)
        longest_side = larger(longest_side, desc->image_depth);

    if (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR))
        return CL_INVALID_VALUE;
    if (host_ptr)
        return CL_INVALID_HOST_PTR;
    if (desc->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER || desc->buffer || desc->num_samples
        || desc->num_mip_levels > smaller(full_chain_length(longest_side), MAX_LEVELS)
        || (format && (format->image_channel_order == CL_DEPTH
                       || format->image_channel_order == CL_DEPTH_STENCIL)))
        return CL_INVALID_IMAGE_DESCRIPTOR;
    return CL_SUCCESS;
}

static void release_levels(const struct mip_chain *chain, cl_uint first)
{
    for (cl_uint i = first; i < chain->count; i++)
        driver->clReleaseMemObject(chain->level[i]);
}

static cl_mem create_chain(cl_context context, const cl_mem_properties *properties,
                           cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *desc, void *host_ptr, cl_int *error_out)
{
    cl_int error = CL_SUCCESS;
    if (desc->num_mip_levels > 1)
        error = check_mipmapped_request(flags, format, desc, host_ptr);

    struct mip_chain chain = {.type = desc->image_type};
    cl_image_desc level_desc = *desc;
    level_desc.num_mip_levels = 0;
    while (error == CL_SUCCESS && chain.count < desc->num_mip_levels) {
        cl_mem level;
        if (fault == LAST_LEVEL_ALIASED && chain.count && chain.count + 1 == desc->num_mip_levels)
            error = driver->clRetainMemObject(level = chain.level[chain.count - 1]);
        else if (properties)
            level = driver->clCreateImageWithProperties(context, properties, flags, format,
                                                        &level_desc, host_ptr, &error);
        else
            level = driver->clCreateImage(context, flags, format, &level_desc, host_ptr, &error);
        if (error == CL_SUCCESS)
            chain.level[chain.count++] = level;
        shrink_to_next_level(&level_desc);
    }
    if (error != CL_SUCCESS) {
        release_levels(&chain, 0);
        return fail(error, error_out);
    }

    struct image_record *record = resize(NULL, sizeof *record);
    pthread_mutex_lock(&registry_lock);
    *record = (struct image_record){.next = images, .references = 1, .chain = chain};
    images = record;
    pthread_mutex_unlock(&registry_lock);
    if (error_out)
        *error_out = CL_SUCCESS;
    return chain.level[0];
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags,
                                       const cl_image_format *format, const cl_image_desc *desc,
                                       void *host_ptr, cl_int *error_out)
{
    if (desc && desc->num_mip_levels)
        return create_chain(context, NULL, flags, format, desc, host_ptr, error_out);
    return driver->clCreateImage(context, flags, format, desc, host_ptr, error_out);
}

static cl_mem CL_API_CALL create_image_with_properties(
    cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
    const cl_image_format *format, const cl_image_desc *desc, void *host_ptr, cl_int *error_out)
{
    if (desc && desc->num_mip_levels)
        return create_chain(context, properties, flags, format, desc, host_ptr, error_out);
    return driver->clCreateImageWithProperties(context, properties, flags, format, desc, host_ptr,
                                               error_out);
}

static cl_int CL_API_CALL retain_mem_object(cl_mem object)
{
    pthread_mutex_lock(&registry_lock);
    struct image_record *record = *image_link(object);
    if (record)
        record->references++;
    pthread_mutex_unlock(&registry_lock);
    return driver->clRetainMemObject(object);
}

static cl_int CL_API_CALL release_mem_object(cl_mem object)
{
    pthread_mutex_lock(&registry_lock);
    struct image_record **link = image_link(object), *record = *link;
    bool last = record && --record->references == 0;
    if (last)
        *link = record->next;
    pthread_mutex_unlock(&registry_lock);

    if (last) {
        release_levels(&record->chain, 1);
        while (record->mappings) {
            struct mapping *mapping = record->mappings;
            record->mappings = mapping->next;
            free(mapping);
        }
        free(record);
    }
    return driver->clReleaseMemObject(object);
}

static cl_int CL_API_CALL get_image_info(cl_mem image, cl_image_info name, size_t capacity,
                                         void *out, size_t *size_out)
{
    cl_uint count = name == CL_IMAGE_NUM_MIP_LEVELS ? chain_of(image).count : 0;
    if (count)
        return answer(&count, sizeof count, capacity, out, size_out);
    return driver->clGetImageInfo(image, name, capacity, out, size_out);
}

void install_images(cl_icd_dispatch *layer)
{
    layer->clCreateImage = create_image;
    layer->clCreateImageWithProperties = create_image_with_properties;
    layer->clRetainMemObject = retain_mem_object;
    layer->clReleaseMemObject = release_mem_object;
    layer->clGetImageInfo = get_image_info;
}
