/* The driver's floor: one context, one build for each distinct kernel, and a bare loop of upload,
 * kernel and read-back. Nothing is generated anew and nothing is judged.
 *
 *     floor PLATFORM DEVICE THREADS < JOBS
 *
 * Each line of JOBS is one image, and how many samples to take from it or write to it:
 *
 *     read|write IMAGE_TYPE ORDER TYPE WIDTH ROWS NORMALIZED ADDRESSING FILTER INTEGER SAMPLES OPTIONS
 *
 * Numbers are OpenCL's own, and OPTIONS are build options that define the kernel's macros. */

#include "bare.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MOST_JOBS = 1 << 14, MOST_THREADS = 1024, BATCH = 1 << 17, GROUP = 256, COLOR_BYTES = 16 };

/* A depth image takes and gives one float, which PART selects. */
static const char *SOURCE =
    "kernel void run(ACCESS IMAGE image, sampler_t sampler, global COORD *coords,\n"
    "                global COLOR *colors)\n"
    "{\n"
    "    size_t i = get_global_id(0);\n"
    "#if defined WRITE\n"
    "    WRITE(image, coords[i], colors[i] PART);\n"
    "#elif defined FETCH\n"
    "    colors[i] = FETCH(image, coords[i]);\n"
    "#else\n"
    "    colors[i] = SAMPLE(image, sampler, coords[i]);\n"
    "#endif\n"
    "}\n";

struct program {
    char options[256];
    pthread_mutex_t lock;
    cl_program built;
};

struct job {
    char op[8];
    cl_uint image_type, normalized, addressing, filter, is_integer;
    cl_image_format format;
    size_t width, rows, samples;
    struct program *program;
};

/* What one thread keeps from job to job. */
struct thread_state {
    cl_command_queue queue;
    cl_mem coords, colors;
    void *host_coords, *host_colors, *texels;
};

static struct program programs[MOST_JOBS];
static struct job jobs[MOST_JOBS];
static size_t job_count;
static atomic_size_t next_job;

static struct program *program_for(const char *options)
{
    struct program *program = programs;
    while (program->options[0] && strcmp(program->options, options) != 0)
        program++;
    if (!program->options[0]) {
        strcpy(program->options, options);
        pthread_mutex_init(&program->lock, NULL);
    }
    return program;
}

static void read_jobs(void)
{
    char options[sizeof programs->options];
    for (struct job *job = jobs; job_count < MOST_JOBS; job++, job_count++) {
        if (scanf("%7s %u %u %u %zu %zu %u %u %u %u %zu %255[^\n]", job->op, &job->image_type,
                  &job->format.image_channel_order, &job->format.image_channel_data_type,
                  &job->width, &job->rows, &job->normalized, &job->addressing, &job->filter,
                  &job->is_integer, &job->samples, options) != 12)
            break;
        job->program = program_for(options);
    }
    check(feof(stdin) ? CL_SUCCESS : CL_INVALID_VALUE, "reading the jobs");
}

static cl_kernel kernel_for(struct program *program)
{
    cl_kernel kernel;
    pthread_mutex_lock(&program->lock);
    if (!program->built) {
        CREATE(program->built, clCreateProgramWithSource, context, 1, &SOURCE, NULL);
        CALL(clBuildProgram, program->built, 1, &device, program->options, NULL, NULL);
    }
    pthread_mutex_unlock(&program->lock);
    CREATE(kernel, clCreateKernel, program->built, "run");
    return kernel;
}

/* Takes the texels in order, over and over. */
static void place_coords(const struct job *job, void *coords, size_t count)
{
    int is_array = job->image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    float x_scale = job->normalized ? 1.0f / job->width : 1.0f;
    float y_scale = job->normalized && !is_array ? 1.0f / job->rows : 1.0f;
    for (int i = 0, x = 0, y = 0; i < (int)count; i++) {
        if (job->is_integer)
            ((cl_int2 *)coords)[i] = (cl_int2){{x, y}};
        else
            ((cl_float2 *)coords)[i] = (cl_float2){{(x + 0.3f) * x_scale, (y + 0.3f) * y_scale}};
        if (++x == (int)job->width) {
            x = 0;
            y = (y + 1) % (int)job->rows;
        }
    }
}

static void run(const struct job *job, struct thread_state *state)
{
    const int writes = strcmp(job->op, "write") == 0;
    const size_t origin[3] = {0}, region[3] = {job->width, job->rows, 1}, group = GROUP;
    const size_t texels = job->width * job->rows;
    const size_t batch = smaller(job->samples, writes ? smaller(texels, BATCH) : BATCH);
    const cl_image_desc description = {.image_type = job->image_type,
                                       .image_width = job->width,
                                       .image_height = job->rows,
                                       .image_array_size = job->rows};
    cl_command_queue queue = state->queue;
    cl_kernel kernel = kernel_for(job->program);
    cl_mem image;
    cl_sampler sampler;

    check(texels <= BATCH ? CL_SUCCESS : CL_INVALID_IMAGE_SIZE, "sizing the image");
    cl_mem_flags access = strstr(job->program->options, "read_write") ? CL_MEM_READ_WRITE
                          : writes                                    ? CL_MEM_WRITE_ONLY
                                                                      : CL_MEM_READ_ONLY;
    CREATE(image, clCreateImage, context, access, &job->format, &description, NULL);
    CREATE(sampler, clCreateSampler, context, job->normalized, job->addressing, job->filter);
    CALL(clSetKernelArg, kernel, 0, sizeof image, &image);
    CALL(clSetKernelArg, kernel, 1, sizeof sampler, &sampler);
    CALL(clSetKernelArg, kernel, 2, sizeof state->coords, &state->coords);
    CALL(clSetKernelArg, kernel, 3, sizeof state->colors, &state->colors);
    if (!writes)
        CALL(clEnqueueWriteImage, queue, image, CL_FALSE, origin, region, 0, 0, state->texels, 0,
             NULL, NULL);
    place_coords(job, state->host_coords, (batch + GROUP - 1) / GROUP * GROUP);

    for (size_t done = 0; done < job->samples; done += batch) {
        size_t count = (smaller(batch, job->samples - done) + GROUP - 1) / GROUP * GROUP;
        CALL(clEnqueueWriteBuffer, queue, state->coords, CL_FALSE, 0, count * sizeof(cl_int2),
             state->host_coords, 0, NULL, NULL);
        if (writes)
            CALL(clEnqueueWriteBuffer, queue, state->colors, CL_FALSE, 0, count * COLOR_BYTES,
                 state->texels, 0, NULL, NULL);
        CALL(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &count, &group, 0, NULL, NULL);
        if (writes)
            CALL(clEnqueueReadImage, queue, image, CL_TRUE, origin, region, 0, 0,
                 state->host_colors, 0, NULL, NULL);
        else
            CALL(clEnqueueReadBuffer, queue, state->colors, CL_TRUE, 0, count * COLOR_BYTES,
                 state->host_colors, 0, NULL, NULL);
    }
    CALL(clReleaseKernel, kernel);
    CALL(clReleaseSampler, sampler);
    CALL(clReleaseMemObject, image);
}

/* Host memory from the driver, which a GPU moves several times as fast as malloc's. */
static void *pinned(cl_command_queue queue, size_t bytes)
{
    cl_mem buffer;
    void *mapping;
    CREATE(buffer, clCreateBuffer, context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL);
    CREATE(mapping, clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
           bytes, 0, NULL, NULL);
    return mapping;
}

static void *run_jobs(void *unused)
{
    struct thread_state state;
    CREATE(state.queue, clCreateCommandQueue, context, device, 0);
    state.host_coords = pinned(state.queue, BATCH * sizeof(cl_int2));
    state.host_colors = pinned(state.queue, BATCH * COLOR_BYTES);
    /* An ordinary value in every format. */
    state.texels = memset(pinned(state.queue, BATCH * COLOR_BYTES), 0x3C, BATCH * COLOR_BYTES);
    CREATE(state.coords, clCreateBuffer, context, 0, BATCH * sizeof(cl_int2), NULL);
    CREATE(state.colors, clCreateBuffer, context, 0, BATCH * COLOR_BYTES, NULL);
    for (size_t index; (index = next_job++) < job_count;)
        run(&jobs[index], &state);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];

    if (argc != 4) {
        fprintf(stderr, "usage: floor PLATFORM DEVICE THREADS < JOBS\n");
        return 2;
    }
    read_jobs();
    open_device(atoi(argv[1]), atoi(argv[2]));

    size_t count = smaller(smaller(atoi(argv[3]), MOST_THREADS), job_count);
    for (size_t i = 0; i < count; i++)
        check(pthread_create(&threads[i], NULL, run_jobs, NULL), "pthread_create");
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    /* Like cltest's workers, this leaves the cleaning up to the system. */
    _Exit(0);
}
