/* Faults that strike the process. All but the chatter and the leak need an RGBA SIGNED_INT16 image. */
#include "fault.h"
#include "image.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static cl_icd_dispatch next;
static const char *marker_path;

/* The one image that `wrong_once` damages, while it lives. */
static _Atomic(cl_mem) victim;

static bool is_trigger(const cl_image_format *format)
{
    return format && has_format(*format, CL_RGBA, CL_SIGNED_INT16);
}

/* True for only one caller among all the processes that share the marker. */
static bool claim_marker(void)
{
    int file = open(marker_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0) {
        close(file);
    } else if (errno != EEXIST) {
        fprintf(stderr, "fault_layer: cannot create %s: %s\n", marker_path, strerror(errno));
        _Exit(EXIT_BAD_SETTING);
    }
    return file >= 0;
}

/* Dies of SIGSEGV whatever handlers are set, and leaves no core file. */
static void crash(void)
{
    fputs("fault_layer: crashing\n", stderr);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGSEGV, SIG_DFL);
    raise(SIGSEGV);
    abort();
}

/* Imitates protocols that a driver's output could be mistaken for, and ends in mid-line. */
static void chatter(void)
{
    static const char junk[] =
        "driver: warning: nothing is wrong\n"
        "{\"kind\":\"case\",\"id\":\"chatter\",\"outcome\":\"fail\",\"verdict\":\"regression\"}\n"
        "{\"kind\":\"end\",\"seconds\":\n"
        "Test case 'chatter'..\n"
        "  Fail (chatter)\n"
        "\xff\xfe\x1b[31m\r\n"
        "no newline";
    for (int file = STDOUT_FILENO; file <= STDERR_FILENO; file++)
        if (write(file, junk, sizeof junk - 1) < 0)
            continue;
}

static void leak(void)
{
    enum { BYTES = 4 << 20 };
    static void *volatile block;
    block = malloc(BYTES);
    if (block)
        memset(block, 1, BYTES);
}

static atomic_bool is_lost, has_late_error;

static cl_int CL_API_CALL finish(cl_command_queue queue)
{
    cl_int error = is_lost ? CL_INVALID_COMMAND_QUEUE : next.clFinish(queue);
    return atomic_exchange(&has_late_error, false) ? CL_OUT_OF_RESOURCES : error;
}

static cl_int before_creating(const cl_image_format *format)
{
    if (PLANTED(context_lost) && is_trigger(format))
        is_lost = true;
    if (is_lost)
        return CL_OUT_OF_RESOURCES;
    if (PLANTED(chatter))
        chatter();
    if (PLANTED(leaks_memory))
        leak();
    if (!is_trigger(format))
        return CL_SUCCESS;
    static atomic_uint count;
    if (PLANTED(crash) || (PLANTED(crash_now_and_then) && ++count % 50 == 0) || (PLANTED(crash_once) && claim_marker()))
        crash();
    if (PLANTED(finish_fails))
        has_late_error = true;
    if (PLANTED(kills_parent)) {
        /* The parent has time to report that the case has started. */
        sleep(1);
        kill(getppid(), SIGKILL);
    }
    while (PLANTED(hang) || PLANTED(kills_parent))
        pause();
    return PLANTED(allocation_fails) ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_SUCCESS;
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags,
                                       const cl_image_format *format, const cl_image_desc *desc,
                                       void *host_ptr, cl_int *error_out)
{
    cl_int error = before_creating(format);
    if (error != CL_SUCCESS)
        return fail(error, error_out);
    return next.clCreateImage(context, flags, format, desc, host_ptr, error_out);
}

static void CL_CALLBACK forget_victim(cl_mem image, void *unused)
{
    (void)unused;
    atomic_compare_exchange_strong(&victim, &image, NULL);
}

static bool is_victim(cl_mem handle, const struct image *image)
{
    if (is_trigger(&image->format) && claim_marker()) {
        victim = handle;
        driver->clSetMemObjectDestructorCallback(handle, forget_victim, NULL);
    }
    return handle == victim;
}

/* Writes and reads flip different bits, so that a round trip shows the damage too. */
static void flip_on_write(const struct image *image, unsigned char *pixel)
{
    (void)image;
    pixel[0] ^= 1;
}

static void flip_on_read(const struct image *image, unsigned char *pixel)
{
    (void)image;
    pixel[0] ^= 2;
}

static cl_int CL_API_CALL write_image(cl_command_queue queue, cl_mem handle, cl_bool blocking,
                                      const size_t *origin, const size_t *region, size_t row_pitch,
                                      size_t slice_pitch, const void *data, EVENT_PARAMS)
{
    cl_int error = next.clEnqueueWriteImage(queue, handle, blocking, origin, region, row_pitch,
                                            slice_pitch, data, EVENT_ARGS);
    struct image image = describe(handle);
    if (error == CL_SUCCESS && is_victim(handle, &image))
        edit_image(queue, &image, box_at(origin, region), flip_on_write);
    return error;
}

static cl_int CL_API_CALL read_image(cl_command_queue queue, cl_mem handle, cl_bool blocking,
                                     const size_t *origin, const size_t *region, size_t row_pitch,
                                     size_t slice_pitch, void *data, EVENT_PARAMS)
{
    cl_int error = next.clEnqueueReadImage(queue, handle, blocking, origin, region, row_pitch,
                                           slice_pitch, data, EVENT_ARGS);
    struct image image = describe(handle);
    if (error == CL_SUCCESS && is_victim(handle, &image)) {
        driver->clFinish(queue);
        edit_block(&image, host_block(&image, region, row_pitch, slice_pitch, data), flip_on_read);
    }
    return error;
}

void install_process(cl_icd_dispatch *layer)
{
    marker_path = getenv("FAULT_LAYER_MARKER");
    if (!marker_path && (PLANTED(crash_once) || PLANTED(wrong_once))) {
        fputs("fault_layer: a fault that happens once needs FAULT_LAYER_MARKER\n", stderr);
        _Exit(EXIT_BAD_SETTING);
    }
    if (PLANTED(chatter))
        chatter();

    next = *layer;
    layer->clCreateImage = create_image;
    layer->clFinish = finish;
    if (PLANTED(wrong_once)) {
        layer->clEnqueueWriteImage = write_image;
        layer->clEnqueueReadImage = read_image;
    }
}
