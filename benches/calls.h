/* The calls that record.c stores and replay.c makes again: those of the first release's plans, less the
 * queries. Any other is left out, which shortens the replay, or ends it at a handle that it does not know.
 *
 * A recording has, for each call that succeeded, a `struct call`. Then it has the length and the bytes of what each
 * argument points to, where that is not NULL and its letter is one of the first five below.
 *
 *     b  bytes, as many as the next argument says     t  a string
 *     B  the same by the argument before              T  an array of one string, before that of its length
 *     w  words, among which may be handles
 *
 *     n  a number      h  a handle      C  the context      D  the device      0  what may be NULL
 *     m  host memory   e  where the event goes      s  where the status goes, in a call that returns a handle
 *
 * A digit after w is the number of words. Without one, the argument before gives it. */

#include <stdint.h>
#include <string.h>

#define WAITS "nwe"
#define CALLS(X)                                                                                   \
    X(clCreateCommandQueue, "CDns")                                                                \
    X(clCreateBuffer, "Cnnms")                                                                     \
    X(clCreateImage, "Cnw1w9ms")                                                                   \
    X(clCreateSampler, "Cnnns")                                                                    \
    X(clCreateProgramWithSource, "CnT0s")                                                          \
    X(clBuildProgram, "h00t00")                                                                    \
    X(clCreateKernel, "hts")                                                                       \
    X(clSetKernelArg, "hnnB")                                                                      \
    X(clEnqueueNDRangeKernel, "hhnw3w3w3" WAITS)                                                   \
    X(clEnqueueWriteBuffer, "hhnnnB" WAITS)                                                        \
    X(clEnqueueReadBuffer, "hhnnnm" WAITS)                                                         \
    X(clEnqueueFillBuffer, "hhbnnn" WAITS)                                                         \
    X(clEnqueueWriteImage, "hhnw4w3nnm" WAITS)                                                     \
    X(clEnqueueReadImage, "hhnw4w3nnm" WAITS)                                                      \
    X(clEnqueueFillImage, "hhw2w4w3" WAITS)                                                        \
    X(clEnqueueCopyImage, "hhhw4w4w3" WAITS)                                                       \
    X(clEnqueueCopyImageToBuffer, "hhhw4w3n" WAITS)                                                \
    X(clEnqueueCopyBufferToImage, "hhhnw4w3" WAITS)                                                \
    X(clEnqueueMapImage, "hhnnw4w3mm" WAITS "s")                                                   \
    X(clEnqueueMapBuffer, "hhnnnn" WAITS "s")                                                      \
    X(clEnqueueUnmapMemObject, "hhh" WAITS)                                                        \
    X(clWaitForEvents, "nw")                                                                       \
    X(clFinish, "h")                                                                               \
    X(clReleaseEvent, "h")                                                                         \
    X(clReleaseMemObject, "h")                                                                     \
    X(clReleaseSampler, "h")                                                                       \
    X(clReleaseKernel, "h")                                                                        \
    X(clReleaseProgram, "h")                                                                       \
    X(clReleaseCommandQueue, "h")

enum { MOST_ARGUMENTS = 12 };

/* On a 64-bit machine each argument takes one word, and a function ignores the words after its own. */
typedef uint64_t word;
#define PARAMETERS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l
typedef word (*function)(PARAMETERS);
#define INVOKE(it, w) (it)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11])

#define INDEX(name, letters) INDEX_OF_##name,
#define ROW(name, letters) {#name, letters},
enum { CALLS(INDEX) FUNCTIONS };
static const struct {
    const char *name, *letters;
} functions[] = {CALLS(ROW)};

struct call {
    word index, returned, event, arguments[MOST_ARGUMENTS];
};

/* Whether the recording has what an argument with this letter points to. */
static int is_stored(char letter, word argument)
{
    return argument && strchr("bBwtT", letter);
}

/* Steps over one argument's letter, and its digit. */
static const char *next_letter(const char *letter)
{
    return letter + (letter[0] == 'w' && letter[1] >= '1' && letter[1] <= '9' ? 2 : 1);
}
