#include "queues.h"

#include <stdlib.h>

struct event {
    struct entry entry;
    unsigned references;
    cl_command_type type;
    cl_event gate, timed;
};

static struct table queues, events;

struct queue *find_queue(cl_command_queue handle)
{
    return find_entry(&queues, handle);
}

cl_command_queue side_queue(struct queue *queue)
{
    if (queue->side)
        return queue->side;
    cl_device_id device = NULL;
    driver->clGetCommandQueueInfo(queue->handle, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    return queue->side = driver->clCreateCommandQueue(queue->context, device,
                                                      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
}

void *queue_data(struct queue *queue, enum group group, size_t bytes)
{
    return queue->data[group] ? queue->data[group] : (queue->data[group] = allocate(bytes));
}

cl_command_queue queue_of(cl_event event)
{
    cl_command_queue queue = NULL;
    driver->clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
    return queue;
}

cl_command_type command_of(cl_event handle)
{
    struct event *event = find_entry(&events, handle);
    cl_command_type type = event ? event->type : 0;
    if (!event)
        driver->clGetEventInfo(handle, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
    return type;
}

bool is_pending(cl_event event)
{
    cl_int status = CL_COMPLETE;
    if (event)
        driver->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status > CL_COMPLETE;
}

void keep_event(cl_event *slot, cl_event event)
{
    if (event)
        driver->clRetainEvent(event);
    if (*slot)
        driver->clReleaseEvent(*slot);
    *slot = event;
}

cl_event gate_before(const struct queue *queue, cl_uint wait_count, const cl_event *wait_list)
{
    for (cl_uint i = 0; i < wait_count; i++) {
        struct event *event = find_entry(&events, wait_list[i]);
        cl_event gate = event ? event->gate : command_of(wait_list[i]) == CL_COMMAND_USER ? wait_list[i] : NULL;
        if (is_pending(gate))
            return gate;
    }
    return is_pending(queue->gate) ? queue->gate : NULL;
}

void remember_event(cl_event handle, cl_command_type type, cl_event gate, cl_event timed)
{
    struct event *event = add_entry(&events, handle, sizeof *event);
    event->references = 1;
    event->type = type;
    keep_event(&event->gate, gate);
    keep_event(&event->timed, timed == handle ? NULL : timed);
}

static cl_int CL_API_CALL retain_event(cl_event handle)
{
    LOCKED;
    struct event *event = find_entry(&events, handle);
    if (event)
        event->references++;
    return driver->clRetainEvent(handle);
}

static cl_int CL_API_CALL release_event(cl_event handle)
{
    {
        LOCKED;
        struct event *event = find_entry(&events, handle);
        if (event && !--event->references) {
            keep_event(&event->gate, NULL);
            keep_event(&event->timed, NULL);
            remove_entry(&events, event);
        }
    }
    return driver->clReleaseEvent(handle);
}

static cl_int CL_API_CALL get_event_info(cl_event event, cl_event_info name, size_t capacity,
                                         void *out, size_t *size_out)
{
    cl_int error = driver->clGetEventInfo(event, name, capacity, out, size_out);
    if (error == CL_SUCCESS && out && name == CL_EVENT_COMMAND_TYPE) {
        LOCKED;
        *(cl_command_type *)out = command_of(event);
    }
    return error;
}

static cl_int CL_API_CALL get_event_profiling_info(cl_event handle, cl_profiling_info name,
                                                   size_t capacity, void *out, size_t *size_out)
{
    LOCKED;
    struct event *event = find_entry(&events, handle);
    if (event && event->timed && !is_pending(handle))
        handle = event->timed;
    return driver->clGetEventProfilingInfo(handle, name, capacity, out, size_out);
}

/* Returns the handle, which may be NULL. */
static cl_command_queue remember(cl_command_queue handle, cl_context context)
{
    cl_command_queue_properties properties = 0;
    if (!handle || driver->clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL))
        return handle;

    LOCKED;
    struct queue *queue = add_entry(&queues, handle, sizeof *queue);
    queue->handle = handle;
    queue->context = context;
    queue->is_out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    queue->references = 1;
    queue->nothing = driver->clCreateUserEvent(context, NULL);
    driver->clSetUserEventStatus(queue->nothing, CL_COMPLETE);
    return handle;
}

static cl_command_queue CL_API_CALL create_queue(cl_context context, cl_device_id device,
                                                 cl_command_queue_properties properties,
                                                 cl_int *error_out)
{
    return remember(driver->clCreateCommandQueue(context, device, properties, error_out), context);
}

static cl_command_queue CL_API_CALL create_queue_with_properties(cl_context context, cl_device_id device,
                                                                 const cl_queue_properties *properties,
                                                                 cl_int *error_out)
{
    return remember(driver->clCreateCommandQueueWithProperties(context, device, properties, error_out),
                    context);
}

static cl_int CL_API_CALL retain_queue(cl_command_queue handle)
{
    LOCKED;
    struct queue *queue = find_queue(handle);
    if (queue)
        queue->references++;
    return driver->clRetainCommandQueue(handle);
}

static cl_int CL_API_CALL release_queue(cl_command_queue handle)
{
    cl_command_queue side = NULL;
    {
        LOCKED;
        struct queue *queue = find_queue(handle);
        if (queue && !--queue->references) {
            side = queue->side;
            keep_event(&queue->nothing, NULL);
            keep_event(&queue->gate, NULL);
            for (size_t i = 0; i < COUNT_OF(queue->kept); i++) {
                keep_event(&queue->kept[i], NULL);
                free(queue->data[i]);
            }
            remove_entry(&queues, queue);
        }
    }
    if (side)
        driver->clReleaseCommandQueue(side);
    return driver->clReleaseCommandQueue(handle);
}

void install_queues(cl_icd_dispatch *layer)
{
    layer->clCreateCommandQueue = create_queue;
    layer->clCreateCommandQueueWithProperties = create_queue_with_properties;
    layer->clRetainCommandQueue = retain_queue;
    layer->clReleaseCommandQueue = release_queue;
    layer->clRetainEvent = retain_event;
    layer->clReleaseEvent = release_event;
    layer->clGetEventInfo = get_event_info;
    layer->clGetEventProfilingInfo = get_event_profiling_info;
}
