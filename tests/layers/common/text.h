/* Growing strings. */
#pragma once

#include "layer.h"

/* Starts zeroed; the owner frees `chars`. */
struct text {
    char *chars;
    size_t length;
};

/* realloc that does not return on failure. */
void *resize(void *block, size_t size);

void append_bytes(struct text *text, const char *bytes, size_t count);
__attribute__((format(printf, 2, 3))) void append(struct text *text, const char *format, ...);

/* Joins the strings given to clCreateProgramWithSource. False if they are not valid. */
bool append_source(struct text *text, cl_uint count, const char **strings, const size_t *lengths);

/* Defines `name` as a string holding the file at `path`, which is relative to tests/layers. */
#define EMBED(name, path) \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char name[] __attribute__((visibility("hidden")))
