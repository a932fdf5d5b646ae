/* Faults in the tables that hold a launch's images and samplers. Each kind of access has a table, and samplers have one. */
#include "fault.h"
#include "image.h"
#include "parameters.h"

#include <stdlib.h>

#define SAMPLER_TABLE CL_KERNEL_ARG_ACCESS_NONE
#define LEAST_READ_IMAGES 128

static cl_icd_dispatch next;

struct slot {
    struct parameter *parameter;
    /* The parameters between it and the slot before. */
    bool follows_local_memory, follows_buffer, follows_small_scalar;
};

static bool is_small_scalar(const struct setting *setting)
{
    return setting->has_value && setting->bytes < sizeof(cl_int);
}

static size_t fill_table(struct parameters *list, cl_kernel_arg_access_qualifier table, struct slot *slots)
{
    size_t count = 0;
    slots[0] = (struct slot){0};
    for EACH_PARAMETER(parameter, list) {
        enum kind kind = kind_of(&parameter->present);
        if (table == SAMPLER_TABLE ? kind == SAMPLER : kind == IMAGE && access_of(list, parameter) == table) {
            slots[count++].parameter = parameter;
            slots[count] = (struct slot){0};
        }
        slots[count].follows_local_memory |= is_local_memory(&parameter->present);
        slots[count].follows_buffer |= kind == BUFFER;
        slots[count].follows_small_scalar |= is_small_scalar(&parameter->present);
    }
    return count;
}

static struct image image_in(const struct slot *slot)
{
    return describe(slot->parameter->present.image);
}

/* The slot whose image the kernel finds in slot `n`. */
static size_t image_slot(bool is_read, const struct slot *slots, size_t n, size_t count)
{
    if (PLANTED(read_image_slots_wrap_at_128) && is_read)
        return n % 128;
    if (PLANTED(write_image_slots_wrap_at_32) && !is_read)
        return n % 32;
    if (PLANTED(last_image_slot_reserved) && is_read && n + 1 == LEAST_READ_IMAGES)
        return n - 1;
    if (PLANTED(image_slot_counts_local_memory) && slots[n].follows_local_memory)
        return (n + 1) % count;
    if (PLANTED(image_slot_lost_after_small_scalar) && slots[n].follows_small_scalar && n)
        return n - 1;
    if (PLANTED(image_slots_restart_with_each_type) && n && image_in(&slots[n - 1]).type != image_in(&slots[n]).type)
        for (size_t first = 0; first < n; first++)
            if (image_in(&slots[first]).type == image_in(&slots[n]).type)
                return first;
    return n;
}

static size_t sampler_slot(const struct slot *slots, size_t n, size_t count)
{
    if (PLANTED(sampler_slots_wrap_at_8))
        return n % 8;
    if (PLANTED(sampler_slots_stop_at_16))
        return smaller(n, 15);
    if (PLANTED(last_two_samplers_swapped) && count > 1 && n + 2 >= count)
        return 2 * count - 3 - n;
    if (PLANTED(sampler_slot_counts_buffers) && slots[n].follows_buffer)
        return (n + 1) % count;
    return n;
}

/* A copy of the image's bytes in the other's format, or NULL. */
static cl_mem reinterpreted(cl_command_queue queue, cl_context context, const struct image *image,
                            const struct image *other)
{
    struct box box = box_at((size_t[3]){0}, image->size);
    cl_mem copy = create_like(context, image, other->format);
    if (!copy)
        return NULL;
    size_t bytes = larger(tight_bytes(image, box), tight_bytes(other, box));
    cl_mem buffer = driver->clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    driver->clEnqueueFillBuffer(queue, buffer, &(char){0}, 1, 0, bytes, 0, NULL, NULL);
    driver->clEnqueueCopyImageToBuffer(queue, image->handle, buffer, box.origin, box.region, 0, 0, NULL, NULL);
    driver->clEnqueueCopyBufferToImage(queue, buffer, copy, 0, box.origin, box.region, 0, NULL, NULL);
    driver->clReleaseMemObject(buffer);
    return copy;
}

static bool loses_writes(cl_mem image)
{
    return (PLANTED(kernel_write_lost_under_host_read_only) && flags_of(image) & CL_MEM_HOST_READ_ONLY)
        || (PLANTED(kernel_write_lost_under_host_write_only) && flags_of(image) & CL_MEM_HOST_WRITE_ONLY);
}

static void bind_images(cl_command_queue queue, struct parameters *list, bool is_read, const struct slot *slots,
                        size_t count)
{
    for (size_t n = 0; n < count; n++) {
        const struct slot *found = &slots[image_slot(is_read, slots, n, count)];
        struct image image = image_in(&slots[n]), first = image_in(&slots[0]);
        if (found != &slots[n] && image_in(found).type == image.type)
            substitute(list, slots[n].parameter, &found->parameter->present);
        else if (PLANTED(images_take_first_format) && is_read
                 && !has_format(image.format, first.format.image_channel_order, first.format.image_channel_data_type))
            substitute_image(list, slots[n].parameter, reinterpreted(queue, context_of(list), &image, &first));
        else if (!is_read && loses_writes(image.handle))
            substitute_image(list, slots[n].parameter, create_like(context_of(list), &image, image.format));
    }
}

static void substitute_filter(struct parameters *list, struct parameter *parameter, cl_filter_mode filter)
{
    cl_sampler own = parameter->present.sampler;
    substitute_sampler(list, parameter,
                       driver->clCreateSampler(context_of(list), sampler_mode(own, CL_SAMPLER_NORMALIZED_COORDS),
                                               sampler_mode(own, CL_SAMPLER_ADDRESSING_MODE), filter, NULL));
}

static void bind_samplers(struct parameters *list, const struct slot *slots, size_t count)
{
    for (size_t n = 0; n < count; n++) {
        const struct slot *found = &slots[sampler_slot(slots, n, count)];
        cl_sampler first = slots[0].parameter->present.sampler;
        if (found != &slots[n])
            substitute(list, slots[n].parameter, &found->parameter->present);
        else if (PLANTED(samplers_take_first_filter) && n)
            substitute_filter(list, slots[n].parameter, sampler_mode(first, CL_SAMPLER_FILTER_MODE));
    }
}

/* Faults of a kernel that has both a sampler and a write_only image. */
static void bind_beside_written_image(struct parameters *list, struct slot *slots)
{
    if (!fill_table(list, CL_KERNEL_ARG_ACCESS_WRITE_ONLY, slots))
        return;
    size_t samplers = fill_table(list, SAMPLER_TABLE, slots);
    for (size_t n = 0; n < samplers && PLANTED(filter_lost_beside_written_image); n++)
        substitute_filter(list, slots[n].parameter, CL_FILTER_NEAREST);

    size_t images = fill_table(list, CL_KERNEL_ARG_ACCESS_READ_ONLY, slots);
    for (size_t n = 1; n < images && samplers && PLANTED(read_slots_count_written_image); n++)
        if (image_in(&slots[n - 1]).type == image_in(&slots[n]).type)
            substitute(list, slots[n].parameter, &slots[n - 1].parameter->present);
}

static cl_int bind(cl_command_queue queue, struct parameters *list)
{
    static const cl_kernel_arg_access_qualifier tables[] = {
        CL_KERNEL_ARG_ACCESS_READ_ONLY, CL_KERNEL_ARG_ACCESS_WRITE_ONLY, CL_KERNEL_ARG_ACCESS_READ_WRITE};
    struct slot *slots = allocate((list->count + 1) * sizeof *slots);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        bind_images(queue, list, tables[i] == CL_KERNEL_ARG_ACCESS_READ_ONLY, slots, fill_table(list, tables[i], slots));
    bind_samplers(list, slots, fill_table(list, SAMPLER_TABLE, slots));
    if (PLANTED(filter_lost_beside_written_image) || PLANTED(read_slots_count_written_image))
        bind_beside_written_image(list, slots);
    free(slots);

    for (cl_uint i = 1; i < list->count && PLANTED(small_scalar_after_image_zero); i++)
        if (is_small_scalar(&list->at[i].present) && kind_of(&list->at[i - 1].present) == IMAGE)
            substitute(list, &list->at[i], &(struct setting){list->at[i].present.bytes, .has_value = true});
    return CL_SUCCESS;
}

/* A CPU driver's own limit fills all the room for parameters, so no kernel with a result reaches it. */
static cl_int CL_API_CALL get_device_info(cl_device_id device, cl_device_info name, size_t capacity, void *out,
                                          size_t *size_out)
{
    if (PLANTED(last_image_slot_reserved) && name == CL_DEVICE_MAX_READ_IMAGE_ARGS)
        return answer(&(cl_uint){LEAST_READ_IMAGES}, sizeof(cl_uint), capacity, out, size_out);
    return next.clGetDeviceInfo(device, name, capacity, out, size_out);
}

void install_slots(cl_icd_dispatch *layer)
{
    add_launch_hook(layer, bind);
    next = *layer;
    layer->clGetDeviceInfo = get_device_info;
}
