#include "recordings.h"
#include "common/text.h"

#include <stdlib.h>
#include <string.h>

/* The driver's functions. The layer serves one platform with command buffers. */
static void *_Atomic entry_create, *_Atomic entry_retain, *_Atomic entry_release, *_Atomic entry_replay;

static struct table recordings;

static void *CL_API_CALL create(cl_uint queue_count, const cl_command_queue *queues,
                                const cl_properties *properties, cl_int *error_out)
{
    void *handle = ENTRY(create)(queue_count, queues, properties, error_out);
    LOCKED;
    struct queue *queue = handle && queue_count == 1 ? find_queue(*queues) : NULL;
    if (queue) {
        struct recording *recording = add_entry(&recordings, handle, sizeof *recording);
        recording->handle = handle;
        recording->references = 1;
        recording->queue = queue->handle;
        recording->is_out_of_order = queue->is_out_of_order;
    }
    return handle;
}

static cl_int CL_API_CALL retain(void *handle)
{
    LOCKED;
    struct recording *recording = find_entry(&recordings, handle);
    if (recording)
        recording->references++;
    return ENTRY(retain)(handle);
}

static void forget(struct recording *recording)
{
    on_last_release(recording);
    keep_event(&recording->last_replay, NULL);
    for (size_t i = 0; i < recording->count; i++) {
        struct recorded *recorded = &recording->commands[i];
        if (recorded->kept)
            free_kept(recorded->kept);
        if (recorded->copy)
            driver->clReleaseMemObject(recorded->copy);
        free(recorded->wait_list);
    }
    free(recording->commands);
    remove_entry(&recordings, recording);
}

static cl_int CL_API_CALL release(void *handle)
{
    {
        LOCKED;
        struct recording *recording = find_entry(&recordings, handle);
        if (recording && !--recording->references)
            forget(recording);
    }
    return ENTRY(release)(handle);
}

static struct recording *find_recording(void *handle)
{
    LOCKED;
    return find_entry(&recordings, handle);
}

static cl_int CL_API_CALL replay(cl_uint queue_count, cl_command_queue *queues, void *handle, EVENT_PARAMS)
{
    struct recording *recording = find_recording(handle);
    if (!recording || queue_count != (queues != NULL))
        return ENTRY(replay)(queue_count, queues, handle, EVENT_ARGS);
    return submit(&(struct command){COMMAND_REPLAY, queues ? *queues : recording->queue,
                                    .wait_count = wait_count, .wait_list = wait_list, .recording = recording},
                  event);
}

cl_int issue_replay(struct command *command)
{
    bool is_moved = command->queue != command->recording->queue;
    return ENTRY(replay)(is_moved, is_moved ? &command->queue : NULL, command->recording->handle,
                         command->wait_count, command->wait_list, &command->event);
}

cl_int record(void *handle, struct command *command, cl_uint wait_count, const cl_uint *wait_list,
              cl_uint point)
{
    LOCKED;
    struct recording *recording = find_entry(&recordings, handle);
    if (!recording)
        return CL_SUCCESS;
    find_uses(command);
    struct recorded recorded = {keep_command(command), point, wait_count,
                                allocate(wait_count * sizeof *wait_list), NULL};
    if (wait_count)
        memcpy(recorded.wait_list, wait_list, wait_count * sizeof *wait_list);
    recording->is_incomplete |= !recorded.kept && command->type != CL_COMMAND_BARRIER;
    recording->commands = resize(recording->commands, (recording->count + 1) * sizeof recorded);
    recording->commands[recording->count++] = recorded;
    return CL_SUCCESS;
}

void *wrap(const struct wrapper *wrappers, size_t count, const char *name, void *entry)
{
    for (size_t i = 0; i < count; i++) {
        void *earlier = *wrappers[i].entry;
        if (!strcmp(wrappers[i].name, name) && (!earlier || earlier == entry)) {
            *wrappers[i].entry = entry;
            return wrappers[i].function;
        }
    }
    return entry;
}

bool records_with_properties(cl_platform_id platform)
{
    cl_device_id device = NULL;
    cl_name_version extensions[256];
    size_t bytes = 0;
    if (driver->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)
        || driver->clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof extensions, extensions, &bytes))
        return false;
    for (size_t i = 0; i < bytes / sizeof *extensions; i++)
        if (!strcmp(extensions[i].name, "cl_khr_command_buffer"))
            return extensions[i].version >= CL_MAKE_VERSION(0, 9, 5);
    return false;
}

static void *CL_API_CALL get_function(cl_platform_id platform, const char *name)
{
    static const struct wrapper wrappers[] = {
        {"clCreateCommandBufferKHR", create, &entry_create},
        {"clRetainCommandBufferKHR", retain, &entry_retain},
        {"clReleaseCommandBufferKHR", release, &entry_release},
        {"clEnqueueCommandBufferKHR", replay, &entry_replay},
    };
    void *entry = driver->clGetExtensionFunctionAddressForPlatform(platform, name);
    if (!entry)
        return NULL;
    if ((group_planted(REPLAY) || group_planted(REPLAY_STATE)) && records_with_properties(platform))
        entry = wrap_recorder(name, entry);
    return wrap(wrappers, COUNT_OF(wrappers), name, entry);
}

void install_recordings(cl_icd_dispatch *layer)
{
    layer->clGetExtensionFunctionAddressForPlatform = get_function;
}
