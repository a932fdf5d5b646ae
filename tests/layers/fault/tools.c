#define _GNU_SOURCE
#include "tools.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("fault_layer: cannot apply a kernel fault: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _Exit(EXIT_BAD_SETTING);
}

struct folder make_folder(void)
{
    struct folder folder = {{0}, -1};
    const char *parent = getenv("TMPDIR");
    append(&folder.path, "%s/fault_layer-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(folder.path.chars) || (folder.descriptor = open(folder.path.chars, O_RDONLY | O_CLOEXEC)) < 0)
        give_up("%s: %s", folder.path.chars, strerror(errno));
    return folder;
}

void remove_folder(struct folder *folder)
{
    DIR *files = fdopendir(folder->descriptor);
    for (struct dirent *file; (file = readdir(files));)
        unlinkat(folder->descriptor, file->d_name, 0);
    closedir(files);
    rmdir(folder->path.chars);
    free(folder->path.chars);
}

void write_file(const struct folder *folder, const char *name, const void *bytes, size_t length)
{
    FILE *file = fdopen(openat(folder->descriptor, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), "w");
    if (!file || fwrite(bytes, 1, length, file) != length || fclose(file))
        give_up("%s/%s: %s", folder->path.chars, name, strerror(errno));
}

struct text read_file(const struct folder *folder, const char *name)
{
    FILE *file = fdopen(openat(folder->descriptor, name, O_RDONLY | O_CLOEXEC), "r");
    if (!file)
        give_up("%s/%s: %s", folder->path.chars, name, strerror(errno));
    struct text text = {0};
    char block[1 << 16];
    do
        append_bytes(&text, block, fread(block, 1, sizeof block, file));
    while (!feof(file) && !ferror(file));
    fclose(file);
    return text;
}

void run_tool(const struct folder *folder, const char *const *words)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addfchdir_np(&actions, folder->descriptor);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    pid_t child;
    int error = posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ), status = -1;
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        give_up("%s: %s", words[0], strerror(error));
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status)
        give_up("%s failed in %s", words[0], folder->path.chars);
}
