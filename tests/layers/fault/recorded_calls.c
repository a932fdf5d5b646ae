/* Faults in the calls that record an image command in a command buffer, or update a recorded launch. */
#include "fault.h"
#include "handles.h"
#include "recordings.h"

#include <stdlib.h>

static cl_icd_dispatch next;

/* The driver's functions. */
static void *_Atomic entry_fill_image, *_Atomic entry_copy_image, *_Atomic entry_update, *_Atomic entry_release;

/* The command buffers in which an image has been replaced. */
static struct table updated;

static cl_int CL_API_CALL fill_image(LEADING_PARAMS, cl_mem image, const void *color, const size_t *origin,
                                     const size_t *region, TRAILING_PARAMS)
{
    cl_int error = ENTRY(fill_image)(handle, queue, properties, image, color, origin, region, wait_count,
                                     wait_list, point_out, mutable_out);
    if (PLANTED(recorded_fill_accepts_unknown_sync_point) && error == CL_INVALID_SYNC_POINT_WAIT_LIST_KHR
        && wait_count && wait_list)
        return ENTRY(fill_image)(handle, queue, properties, image, color, origin, region, 0, NULL, point_out,
                                 mutable_out);
    return error;
}

static cl_int CL_API_CALL copy_image(LEADING_PARAMS, cl_mem from, cl_mem to, const size_t *from_origin,
                                     const size_t *to_origin, const size_t *region, TRAILING_PARAMS)
{
    cl_int error = ENTRY(copy_image)(handle, queue, properties, from, to, from_origin, to_origin, region,
                                     wait_count, wait_list, point_out, mutable_out);
    if (PLANTED(recorded_copy_too_late_wrong_error) && error == CL_INVALID_OPERATION)
        return CL_INVALID_COMMAND_BUFFER_KHR;
    return error;
}

/* cl_mutable_dispatch_config_khr, which begins otherwise in older headers. */
struct launch_update {
    void *command;
    cl_uint argument_count, svm_count, exec_info_count, axes;
    const cl_mutable_dispatch_arg_khr *arguments;
    const void *svm_arguments, *exec_infos;
    const size_t *offset, *global, *local;
};

static bool ignores(void *handle, const cl_mutable_dispatch_arg_khr *argument)
{
    LOCKED;
    enum kind kind = look_up(handle_in(argument->arg_value, argument->arg_size)).kind;
    if (PLANTED(update_replaces_image_once) && kind == IMAGE) {
        if (find_entry(&updated, handle))
            return true;
        add_entry(&updated, handle, sizeof(struct entry));
    }
    return PLANTED(update_ignores_samplers) && kind == SAMPLER;
}

static cl_int CL_API_CALL update(void *handle, cl_uint count, const cl_uint *types,
                                 const struct launch_update **updates)
{
    if (count != 1 || !updates || !*updates || !(*updates)->arguments)
        return ENTRY(update)(handle, count, types, updates);

    const struct launch_update *given = *updates;
    cl_mutable_dispatch_arg_khr *kept = allocate((given->argument_count + 1) * sizeof *kept);
    struct launch_update reduced = *given;
    reduced.argument_count = 0;
    for (cl_uint i = 0; i < given->argument_count; i++)
        if (!ignores(handle, &given->arguments[i]))
            kept[reduced.argument_count++] = given->arguments[i];
    reduced.arguments = reduced.argument_count ? kept : NULL;
    cl_int error = ENTRY(update)(handle, 1, types, (const struct launch_update *[]){&reduced});
    free(kept);
    return error;
}

static cl_int CL_API_CALL release(void *handle)
{
    {
        LOCKED;
        struct entry *entry = find_entry(&updated, handle);
        if (entry)
            remove_entry(&updated, entry);
    }
    return ENTRY(release)(handle);
}

static void *CL_API_CALL get_function(cl_platform_id platform, const char *name)
{
    static const struct wrapper wrappers[] = {
        {"clCommandFillImageKHR", fill_image, &entry_fill_image},
        {"clCommandCopyImageKHR", copy_image, &entry_copy_image},
        {"clUpdateMutableCommandsKHR", update, &entry_update},
        {"clReleaseCommandBufferKHR", release, &entry_release},
    };
    void *entry = next.clGetExtensionFunctionAddressForPlatform(platform, name);
    return entry && records_with_properties(platform) ? wrap(wrappers, COUNT_OF(wrappers), name, entry) : entry;
}

void install_recorded_calls(cl_icd_dispatch *layer)
{
    install_handles(layer);
    next = *layer;
    layer->clGetExtensionFunctionAddressForPlatform = get_function;
}
