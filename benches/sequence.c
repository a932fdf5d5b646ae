/* The calls that cltest makes for the test `written` of sequence.toml, with fixed data and no check.
 *
 *     sequence PLATFORM DEVICE SEQUENCES */

#include "bare.h"

enum { WIDTH = 32, HEIGHT = 16, TEXELS = WIDTH * HEIGHT, BYTES = 4 * TEXELS, GROUP = 128 };
enum { SAMPLE, WRITE, FETCH, COPY, KERNELS };

#define INDEX "size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);"
#define BUFFERS "int4 size, global const int2 *coords, global float4 *colors)"

static const char *SOURCES[KERNELS] = {
    "kernel void run(read_only image2d_t image, sampler_t sampler, " BUFFERS
    "{" INDEX "if (i < size.x) colors[i] = read_imagef(image, sampler, as_float2(coords[i])); }",
    "kernel void run(write_only image2d_t image, " BUFFERS
    "{" INDEX "if (i < size.x) write_imagef(image, coords[i], colors[i]); }",
    "kernel void run(read_only image2d_t image, " BUFFERS
    "{" INDEX "if (i < size.x) colors[i] = read_imagef(image, coords[i]); }",
    "kernel void run(global const uchar *from, global uchar *to, int4 size)"
    "{" INDEX "if (i < size.x) to[i] = from[i]; }",
};

static const size_t ORIGIN[3], WHOLE[3] = {WIDTH, HEIGHT, 1};
static const size_t CORNER[3] = {4, 4, 0}, PART[3] = {8, 8, 1};

static cl_command_queue queue;
static cl_kernel kernels[KERNELS];
static cl_int2 coords[TEXELS];
static cl_float4 source[TEXELS], results[TEXELS];
/* What one sequence has created. */
static cl_mem objects[16];
static int object_count;

static cl_mem new_buffer(size_t bytes, void *host)
{
    cl_mem_flags flags = host ? CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE;
    CREATE(objects[object_count], clCreateBuffer, context, flags, bytes, host);
    return objects[object_count++];
}

static cl_mem new_image(void)
{
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_image_desc desc = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = WIDTH, .image_height = HEIGHT};
    cl_mem *image = &objects[object_count++];
    CREATE(*image, clCreateImage, context, CL_MEM_READ_WRITE, &format, &desc, NULL);
    CALL(clEnqueueWriteImage, queue, *image, CL_TRUE, ORIGIN, WHOLE, 0, 0, source, 0, NULL, NULL);
    CALL(clFinish, queue);
    return *image;
}

static void launch(cl_kernel kernel, size_t columns, size_t rows)
{
    size_t global[3] = {columns, rows, 1}, local[3] = {GROUP, 1, 1};
    CALL(clEnqueueNDRangeKernel, queue, kernel, 3, ORIGIN, global, local, 0, NULL, NULL);
}

/* Returns the buffer of colours. */
static cl_mem launch_on_image(cl_kernel kernel, cl_mem image, cl_sampler sampler)
{
    cl_mem places = new_buffer(sizeof coords, coords), colors = new_buffer(sizeof source, source);
    cl_uint index = 0;
    CALL(clSetKernelArg, kernel, index++, sizeof image, &image);
    if (sampler)
        CALL(clSetKernelArg, kernel, index++, sizeof sampler, &sampler);
    CALL(clSetKernelArg, kernel, index++, sizeof(cl_int4), &(cl_int4){.s = {TEXELS}});
    CALL(clSetKernelArg, kernel, index++, sizeof places, &places);
    CALL(clSetKernelArg, kernel, index, sizeof colors, &colors);
    launch(kernel, GROUP, HEIGHT);
    return colors;
}

static void read_buffer(cl_mem buffer, cl_bool blocks, size_t bytes)
{
    CALL(clEnqueueReadBuffer, queue, buffer, blocks, 0, bytes, results, 0, NULL, NULL);
}

static void read_image(cl_mem image, cl_bool blocks)
{
    CALL(clEnqueueReadImage, queue, image, blocks, ORIGIN, WHOLE, 0, 0, results, 0, NULL, NULL);
}

/* Returns the map's event. */
static cl_event write_through_map(cl_mem image)
{
    char *mapping;
    size_t pitch;
    cl_event mapped;
    CREATE(mapping, clEnqueueMapImage, queue, image, CL_FALSE, CL_MAP_WRITE, ORIGIN, WHOLE, &pitch, NULL,
           0, NULL, &mapped);
    CALL(clWaitForEvents, 1, &mapped);
    for (int row = 0; row < HEIGHT; row++)
        memcpy(mapping + row * pitch, source, 4 * WIDTH);
    CALL(clEnqueueUnmapMemObject, queue, image, mapping, 0, NULL, NULL);
    return mapped;
}

/* Each object is read by a kernel, and by the host. */
static void read_all(cl_mem a, cl_mem b, cl_mem buffer)
{
    for (int i = 0; i < 2; i++) {
        read_buffer(launch_on_image(kernels[FETCH], i ? a : b, NULL), CL_TRUE, sizeof results);
        read_image(i ? a : b, CL_TRUE);
    }
    cl_mem copy = new_buffer(BYTES, source);
    CALL(clSetKernelArg, kernels[COPY], 0, sizeof buffer, &buffer);
    CALL(clSetKernelArg, kernels[COPY], 1, sizeof copy, &copy);
    CALL(clSetKernelArg, kernels[COPY], 2, sizeof(cl_int4), &(cl_int4){.s = {BYTES}});
    launch(kernels[COPY], BYTES, 1);
    read_buffer(copy, CL_TRUE, BYTES);
    read_buffer(buffer, CL_TRUE, BYTES);
}

static void run_sequence(void)
{
    size_t limit;
    for (int i = 0; i < KERNELS; i++)
        CALL(clGetKernelWorkGroupInfo, kernels[i], device, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit, NULL);
    cl_mem buffer = new_buffer(BYTES, NULL);
    CALL(clEnqueueWriteBuffer, queue, buffer, CL_TRUE, 0, BYTES, source, 0, NULL, NULL);
    CALL(clFinish, queue);
    cl_mem a = new_image(), b = new_image();

    cl_sampler sampler;
    CALL(clEnqueueWriteImage, queue, a, CL_FALSE, ORIGIN, WHOLE, 0, 0, source, 0, NULL, NULL);
    CREATE(sampler, clCreateSampler, context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
    cl_mem sampled = launch_on_image(kernels[SAMPLE], a, sampler);
    CALL(clEnqueueFillImage, queue, a, source, CORNER, PART, 0, NULL, NULL);
    CALL(clEnqueueCopyImage, queue, a, b, ORIGIN, ORIGIN, WHOLE, 0, NULL, NULL);
    launch_on_image(kernels[WRITE], a, NULL);
    CALL(clEnqueueCopyImageToBuffer, queue, a, buffer, ORIGIN, WHOLE, 0, 0, NULL, NULL);
    read_buffer(buffer, CL_FALSE, BYTES);
    cl_event mapped = write_through_map(b);
    CALL(clEnqueueMigrateMemObjects, queue, 1, &b, 0, 0, NULL, NULL);
    read_image(b, CL_FALSE);

    CALL(clFinish, queue);
    read_buffer(sampled, CL_TRUE, sizeof results);
    read_all(a, b, buffer);
    CALL(clReleaseEvent, mapped);
    CALL(clReleaseSampler, sampler);
    while (object_count > 0)
        CALL(clReleaseMemObject, objects[--object_count]);
    CALL(clFinish, queue);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fprintf(stderr, "usage: sequence PLATFORM DEVICE SEQUENCES\n");
        return 2;
    }
    open_device(atoi(argv[1]), atoi(argv[2]));
    CREATE(queue, clCreateCommandQueue, context, device, 0);
    for (int i = 0; i < KERNELS; i++) {
        cl_program program;
        CREATE(program, clCreateProgramWithSource, context, 1, &SOURCES[i], NULL);
        CALL(clBuildProgram, program, 1, &device, "", NULL, NULL);
        CREATE(kernels[i], clCreateKernel, program, "run");
    }
    for (int i = 0; i < TEXELS; i++)
        coords[i] = (cl_int2){.s = {i % WIDTH, i / WIDTH}};
    for (int left = atoi(argv[3]); left > 0; left--)
        run_sequence();
    _Exit(0);
}
