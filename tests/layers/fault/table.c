#define _GNU_SOURCE
#include "table.h"
#include "common/text.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

int lock_layer(void)
{
    return pthread_mutex_lock(&lock);
}

void unlock_layer(int *unused)
{
    (void)unused;
    pthread_mutex_unlock(&lock);
}

void *allocate(size_t bytes)
{
    return memset(resize(NULL, larger(1, bytes)), 0, bytes);
}

static struct entry **link_to(struct table *table, const void *handle)
{
    struct entry **link = &table->buckets[(uintptr_t)handle % COUNT_OF(table->buckets)];
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

void *add_entry(struct table *table, const void *handle, size_t bytes)
{
    struct entry **link = link_to(table, handle), *entry = allocate(bytes);
    *entry = (struct entry){*link, handle};
    return *link = entry;
}

void *find_entry(struct table *table, const void *handle)
{
    return *link_to(table, handle);
}

void remove_entry(struct table *table, void *record)
{
    struct entry *entry = record, **link = link_to(table, entry->handle);
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    free(entry);
}
