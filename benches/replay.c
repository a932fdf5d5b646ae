/* Makes the calls of one of record.c's recordings, and nothing else: no texel is generated or judged.
 *
 *     replay PLATFORM DEVICE < RECORDING
 *
 * Writes to buffers have the recorded bytes, so kernels get their real coordinates and colours. Those are too
 * many to store, so the recording is replayed while it is made, a part at a time. Texels are arbitrary.
 * The output is the seconds of processor time that the calls took, in all threads. Reading them does not count. */

#include "bare.h"
#include "calls.h"

#include <dlfcn.h>
#include <search.h>
#include <time.h>

/* No transfer under the default --max-memory is larger. A pointer keeps its place within this alignment. */
enum { HOST_BYTES = 1 << 29, ALIGNMENT = 1 << 16 };
static _Alignas(ALIGNMENT) char memory[HOST_BYTES + ALIGNMENT];

/* One part of the recording: each call, and then the length and the words of each stored argument. */
static word part[HOST_BYTES / sizeof(word)];
/* A part ends at its first chance after this many words, so that it stays in the processor's cache. */
enum { USUAL_PART = 1 << 19, CALL_WORDS = sizeof(struct call) / sizeof(word) };

struct handle {
    word recorded, own;
};
static void *handles;

static int compare(const void *a, const void *b)
{
    word left = ((const struct handle *)a)->recorded, right = ((const struct handle *)b)->recorded;
    return (left > right) - (left < right);
}

static struct handle *find(word recorded)
{
    struct handle **found = tfind(&(struct handle){.recorded = recorded}, &handles, compare);
    return found ? *found : NULL;
}

static void remember(word recorded, word own)
{
    struct handle *handle = find(recorded);
    if (!handle) {
        handle = malloc(sizeof *handle);
        handle->recorded = recorded;
        tsearch(handle, &handles, compare);
    }
    handle->own = own;
}

/* Follows each call, and says whether the driver has then read all of the part. A case is taken to have one queue. */
static int may_end_part(const struct call *call)
{
    static int has_queued_write;
    int is_read = call->index == INDEX_OF_clEnqueueReadBuffer || call->index == INDEX_OF_clEnqueueReadImage;
    int blocks = (cl_bool)call->arguments[2];
    if (call->index == INDEX_OF_clFinish || (is_read && blocks))
        has_queued_write = 0;
    else if (call->index == INDEX_OF_clEnqueueWriteBuffer)
        has_queued_write |= !blocks;
    else
        return 0;
    return !has_queued_write;
}

/* The words for an argument's length, its bytes, and a zero that ends a string. */
static size_t stored_words(word length)
{
    return 2 + length / sizeof(word);
}

static void need_room(const word *at, word bytes)
{
    check(bytes <= sizeof part - (at - part) * sizeof(word) ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "loading a call");
}

/* Reads one call to `to`, and returns where it ends. A recording may end anywhere, which gives NULL. */
static word *load(word *to)
{
    const struct call *call = (struct call *)to;
    need_room(to, sizeof *call + sizeof(word));
    if (!fread(to, sizeof *call, 1, stdin))
        return NULL;
    to += CALL_WORDS;
    const char *letter = functions[call->index].letters;
    for (size_t i = 0; *letter; letter = next_letter(letter), i++) {
        if (!is_stored(*letter, call->arguments[i]))
            continue;
        if (!fread(to, sizeof *to, 1, stdin))
            return NULL;
        need_room(to, (stored_words(*to) + 1) * sizeof(word));
        to[stored_words(*to) - 1] = 0;
        if (fread(to + 1, 1, *to, stdin) != *to)
            return NULL;
        to += stored_words(*to);
    }
    return to;
}

/* Puts this process's handles among some words. */
static void translate(word *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct handle *handle = find(words[i]);
        if (handle)
            words[i] = handle->own;
    }
}

/* Makes the call that starts at `from`, and returns where it ends. */
static word *replay(word *from, const function *loader)
{
    struct call *call = (struct call *)from;
    from += CALL_WORDS;
    const char *letter = functions[call->index].letters, *name = functions[call->index].name;
    word *arguments = call->arguments, event = 0, string = 0;
    cl_int status = CL_SUCCESS;
    struct handle *handle;

    for (size_t i = 0; *letter; letter = next_letter(letter), i++) {
        if (!arguments[i] || *letter == 'n')
            continue;
        switch (*letter) {
        case 'h':
            handle = find(arguments[i]);
            check(handle && handle->own ? CL_SUCCESS : CL_INVALID_VALUE, "looking up a handle");
            arguments[i] = handle->own;
            if (strstr(name, "clRelease"))
                handle->own = 0;
            break;
        case '0': arguments[i] = 0; break;
        case 'C': arguments[i] = (word)context; break;
        case 'D': arguments[i] = (word)device; break;
        case 'm': arguments[i] = (word)memory + arguments[i] % ALIGNMENT; break;
        case 'e': arguments[i] = (word)&event; break;
        case 's': arguments[i] = (word)&status; break;
        default:
            if (*letter == 'w' || call->index == INDEX_OF_clSetKernelArg)
                translate(from + 1, *from / sizeof(word));
            string = (word)(from + 1);
            from += stored_words(*from);
            arguments[i] = *letter == 'T' ? (word)&string : string;
        }
    }
    word returned = INVOKE(loader[call->index], arguments);
    int returns_handle = letter[-1] == 's';
    check(returns_handle ? status : (cl_int)returned, name);
    if (returns_handle)
        remember(call->returned, returned);
    if (event)
        remember(call->event, event);
    return from;
}

int main(int argc, char **argv)
{
    function loader[FUNCTIONS];

    if (argc != 3) {
        fprintf(stderr, "usage: replay PLATFORM DEVICE < RECORDING\n");
        return 2;
    }
    open_device(atoi(argv[1]), atoi(argv[2]));
    for (size_t i = 0; i < FUNCTIONS; i++)
        loader[i] = (function)dlsym(dlopen(NULL, RTLD_NOW), functions[i].name);

    clock_t spent = clock();
    for (word *next = part; next;) {
        word *end = part;
        for (int is_complete = 0; !is_complete && (next = load(end)); end = next)
            is_complete = may_end_part((struct call *)end) && next - part > USUAL_PART;
        clock_t start = clock();
        for (word *call = part; call < end;)
            call = replay(call, loader);
        spent += clock() - start;
    }
    check(ferror(stdin) ? CL_INVALID_VALUE : CL_SUCCESS, "reading the recording");
    printf("%f\n", (double)spent / CLOCKS_PER_SEC);
    fflush(stdout);
    _Exit(0);
}
