/* Records found by their OpenCL handle, and the one lock that guards them all. */
#pragma once

#include "common/layer.h"

/* The first member of a record. */
struct entry {
    struct entry *next;
    const void *handle;
};

struct table {
    struct entry *buckets[1021];
};

/* Returns a zeroed record of this size, which is now in the table. */
void *add_entry(struct table *table, const void *handle, size_t bytes);

/* NULL if the handle is unknown. */
void *find_entry(struct table *table, const void *handle);

/* Frees the record too. */
void remove_entry(struct table *table, void *record);

/* Zeroed memory. Does not return on failure. */
void *allocate(size_t bytes);

/*
 * Holds the lock to the end of the block. It is recursive. It is held across the driver's calls
 * that do not wait, so the driver's callbacks must never take it, and nothing may wait under it.
 */
#define LOCKED __attribute__((cleanup(unlock_layer), unused)) int locked_ = lock_layer()
int lock_layer(void);
void unlock_layer(int *unused);
