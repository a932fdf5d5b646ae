/* Makes the calls of one of record.c's recordings, and nothing else: no texel is generated or judged.
 *
 *     replay PLATFORM DEVICE 1 < RECORDING
 *
 * Every upload of a buffer has zeros, so a kernel's coordinates all name the first texel. */

#include "bare.h"
#include "calls.h"

#include <dlfcn.h>
#include <search.h>

/* No transfer under the default --max-memory is larger. A pointer keeps its place within this alignment. */
enum { HOST_BYTES = 1 << 29, ALIGNMENT = 1 << 16 };
static _Alignas(ALIGNMENT) char memory[HOST_BYTES + ALIGNMENT], zeros[HOST_BYTES];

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

/* Reads what an argument points to, with this process's handles in it. A recording may end anywhere. */
static void load(word *to)
{
    word length;
    if (!fread(&length, sizeof length, 1, stdin) || length >= MOST_BYTES || fread(to, 1, length, stdin) != length)
        _Exit(!feof(stdin));
    ((char *)to)[length] = '\0';
    for (size_t i = 0; i < length / sizeof(word); i++) {
        struct handle *handle = find(to[i]);
        if (handle)
            to[i] = handle->own;
    }
}

static void replay(struct call *call, function driver)
{
    static word pointees[MOST_ARGUMENTS][MOST_BYTES / sizeof(word)];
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
        case 'z': arguments[i] = (word)zeros; break;
        case 'e': arguments[i] = (word)&event; break;
        case 's': arguments[i] = (word)&status; break;
        default:
            load(pointees[i]);
            string = (word)pointees[i];
            arguments[i] = *letter == 'T' ? (word)&string : string;
        }
    }
    word returned = INVOKE(driver, arguments);
    int returns_handle = letter[-1] == 's';
    check(returns_handle ? status : (cl_int)returned, name);
    if (returns_handle)
        remember(call->returned, returned);
    if (event)
        remember(call->event, event);
}

int main(int argc, char **argv)
{
    function loader[FUNCTIONS];
    struct call call;

    if (argc != 4) {
        fprintf(stderr, "usage: replay PLATFORM DEVICE 1 < RECORDING\n");
        return 2;
    }
    open_device(atoi(argv[1]), atoi(argv[2]));
    for (size_t i = 0; i < FUNCTIONS; i++)
        loader[i] = (function)dlsym(dlopen(NULL, RTLD_NOW), functions[i].name);
    while (fread(&call, sizeof call, 1, stdin))
        replay(&call, loader[call.index]);
    _Exit(0);
}
