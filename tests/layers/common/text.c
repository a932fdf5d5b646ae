#include "text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *resize(void *block, size_t size)
{
    block = realloc(block, size ? size : 1);
    if (!block) {
        fprintf(stderr, "%s: out of memory\n", layer_name);
        abort();
    }
    return block;
}

void append_bytes(struct text *text, const char *bytes, size_t count)
{
    text->chars = resize(text->chars, text->length + count + 1);
    memcpy(text->chars + text->length, bytes, count);
    text->length += count;
    text->chars[text->length] = '\0';
}

void append(struct text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t count = (size_t)vsnprintf(NULL, 0, format, args);
    va_end(args);
    text->chars = resize(text->chars, text->length + count + 1);
    va_start(args, format);
    vsnprintf(text->chars + text->length, count + 1, format, args);
    va_end(args);
    text->length += count;
}

bool append_source(struct text *text, cl_uint count, const char **strings, const size_t *lengths)
{
    cl_uint joined = 0;
    append_bytes(text, "", 0);
    for (; strings && joined < count && strings[joined]; joined++) {
        size_t limit = lengths && lengths[joined] ? lengths[joined] : strlen(strings[joined]);
        append_bytes(text, strings[joined], strnlen(strings[joined], limit));
    }
    return count && joined == count;
}
