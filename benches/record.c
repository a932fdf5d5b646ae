/* Stands in for the OpenCL loader, through OPENCL_DYLIB_PATH, and records each process's calls for replay.c.
 * They go to the Unix socket $RECORDINGS, on a connection for each process. A process may have one thread. */

#define _GNU_SOURCE
#include "calls.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>

static FILE *open_recording(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", getenv("RECORDINGS"));
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return connect(connection, (struct sockaddr *)&address, sizeof address) ? NULL : fdopen(connection, "w");
}

/* Origins have a fourth word only with mip levels. cltest leaves a spare word after every array. */
static word length_of(const char *letter, const word *argument)
{
    switch (*letter) {
    case 'b': return argument[1];
    case 'B': return argument[-1];
    case 't': return strlen((char *)*argument);
    case 'T': return *(size_t *)argument[1];
    default: return sizeof(word) * (next_letter(letter) == letter + 2 ? letter[1] - '0' : (int)argument[-1]);
    }
}

static void store(FILE *file, const char *letter, const word *argument)
{
    word length = length_of(letter, argument);
    fwrite(&length, sizeof length, 1, file);
    fwrite(*letter == 'T' ? *(char **)*argument : (char *)*argument, 1, length, file);
}

static word forward(struct call call)
{
    static function loader[FUNCTIONS];
    static FILE *file;
    const char *letters = functions[call.index].letters;
    if (!loader[call.index])
        loader[call.index] = (function)dlsym(RTLD_NEXT, functions[call.index].name);
    call.returned = INVOKE(loader[call.index], call.arguments);
    if (strchr(letters, 's') ? !call.returned : (int32_t)call.returned != 0)
        return call.returned;

    word *argument = call.arguments;
    for (const char *letter = letters; *letter; letter = next_letter(letter), argument++)
        if (*letter == 'e' && *argument)
            call.event = *(word *)*argument;
    if (!file && !(file = open_recording()))
        abort();
    fwrite(&call, sizeof call, 1, file);
    argument = call.arguments;
    for (const char *letter = letters; *letter; letter = next_letter(letter), argument++)
        if (is_stored(*letter, *argument))
            store(file, letter, argument);
    /* Every case ends with this call, and a worker is killed. */
    if (call.index == INDEX_OF_clFinish)
        fflush(file);
    return call.returned;
}

#define DEFINE(name, letters)                                                                      \
    word name(PARAMETERS)                                                                          \
    {                                                                                              \
        return forward((struct call){INDEX_OF_##name, 0, 0, {a, b, c, d, e, f, g, h, i, j, k, l}}); \
    }
CALLS(DEFINE)
