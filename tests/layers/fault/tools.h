/* A scratch folder, and the tools that run on its files. A failure ends the process with status 78. */
#pragma once

#include "common/text.h"

/* For a kernel fault that cannot be applied: it must not pass for an unnoticed one. */
__attribute__((noreturn, format(printf, 1, 2))) void give_up(const char *format, ...);

struct folder {
    struct text path;
    int descriptor;
};

struct folder make_folder(void);
void remove_folder(struct folder *folder);
void write_file(const struct folder *folder, const char *name, const void *bytes, size_t length);
struct text read_file(const struct folder *folder, const char *name);

/* Runs a program from the path, in the folder. The words end with NULL. */
void run_tool(const struct folder *folder, const char *const *words);
