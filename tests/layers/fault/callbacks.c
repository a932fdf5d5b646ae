/* Faults in an image's destructor callbacks, and in an event's callbacks for the states before CL_COMPLETE. */
#include "fault.h"
#include "handles.h"

#include <stdlib.h>

typedef void CL_CALLBACK destructor_function(cl_mem, void *);
typedef void CL_CALLBACK event_function(cl_event, cl_int, void *);

static cl_icd_dispatch next;

/* A list in the order of registration. The driver knows only its head. */
struct destructor {
    destructor_function *function;
    void *data;
    struct destructor *later;
};

/* It outlives its image, because the driver's callback may not take the lock. */
struct last_destructor {
    struct entry entry;
    uint64_t serial;
    struct destructor *destructor;
};

static struct table last_destructors;

static void CL_CALLBACK run_destructors(cl_mem image, void *head)
{
    for (struct destructor *destructor = head, *later; destructor; destructor = later) {
        later = destructor->later;
        if (!(PLANTED(destructor_replaces_earlier) && later))
            destructor->function(image, destructor->data);
        free(destructor);
    }
}

static cl_int CL_API_CALL set_destructor(cl_mem object, destructor_function *function, void *data)
{
    struct handle handle = look_up(object);
    if (!(PLANTED(destructors_run_first_to_last) || PLANTED(destructor_replaces_earlier)) || handle.kind != IMAGE
        || !function)
        return next.clSetMemObjectDestructorCallback(object, function, data);

    LOCKED;
    struct last_destructor *last = find_entry(&last_destructors, object);
    if (!last)
        last = add_entry(&last_destructors, object, sizeof *last);
    struct destructor *destructor = allocate(sizeof *destructor);
    *destructor = (struct destructor){function, data, NULL};
    if (last->serial == handle.serial) {
        last->destructor->later = destructor;
    } else {
        cl_int error = next.clSetMemObjectDestructorCallback(object, run_destructors, destructor);
        if (error != CL_SUCCESS) {
            free(destructor);
            return error;
        }
    }
    last->serial = handle.serial;
    last->destructor = destructor;
    return CL_SUCCESS;
}

static cl_int CL_API_CALL set_event_callback(cl_event event, cl_int state, event_function *function, void *data)
{
    cl_int present = CL_QUEUED;
    driver->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof present, &present, NULL);
    bool is_late = function && (state == CL_SUBMITTED || state == CL_RUNNING) && present < state;
    if (PLANTED(late_running_callback_lost) && is_late && state == CL_RUNNING)
        return CL_SUCCESS;
    if (PLANTED(late_callback_gets_present_status) && is_late) {
        function(event, present, data);
        return CL_SUCCESS;
    }
    return next.clSetEventCallback(event, state, function, data);
}

void install_callbacks(cl_icd_dispatch *layer)
{
    install_handles(layer);
    next = *layer;
    layer->clSetMemObjectDestructorCallback = set_destructor;
    layer->clSetEventCallback = set_event_callback;
}
