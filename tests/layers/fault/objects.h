/* What the layer remembers of each memory object. All of it needs the lock. */
#pragma once

#include "fault.h"
#include "image.h"
#include "table.h"

/* Bits, so that a rule can name several. */
enum shape {
    PLAIN_BUFFER = 1 << 0,
    SUB_BUFFER = 1 << 1,
    PLAIN_IMAGE = 1 << 2,
    BUFFER_IMAGE_1D = 1 << 3,
    BUFFER_IMAGE_2D = 1 << 4,
    /* An image over an image. */
    VIEW = 1 << 5,

    ANY_BUFFER = PLAIN_BUFFER | SUB_BUFFER,
    BUFFER_IMAGE = BUFFER_IMAGE_1D | BUFFER_IMAGE_2D,
    ANY_IMAGE = PLAIN_IMAGE | BUFFER_IMAGE | VIEW,
    ANY_PLAIN = PLAIN_BUFFER | PLAIN_IMAGE,
};

/* The ways in which a command reaches an object. One use may have several: a clear is a fill too. */
enum route {
    BY_DOWNLOAD = 1 << 0,
    BY_COPY_FROM = 1 << 1,
    BY_KERNEL_READ = 1 << 2,
    BY_READ_MAP = 1 << 3,

    BY_UPLOAD = 1 << 4,
    BY_COPY_TO = 1 << 5,
    BY_KERNEL_WRITE = 1 << 6,
    BY_FILL = 1 << 7,
    BY_WRITE_UNMAP = 1 << 8,
    BY_DISCARD = 1 << 9,

    BY_WRITE_MAP = 1 << 10,
    BY_INVALIDATING_MAP = 1 << 11,
    BY_READ_UNMAP = 1 << 12,
    BY_MIGRATION_TO_HOST = 1 << 13,
    BY_MIGRATION_TO_DEVICE = 1 << 14,

    /* These two come with an upload or a copy, and with a fill of the whole object. */
    BY_RECT_WRITE = 1 << 15,
    BY_CLEAR = 1 << 16,

    ANY_READ = BY_DOWNLOAD | BY_COPY_FROM | BY_KERNEL_READ | BY_READ_MAP,
    ANY_WRITE = BY_UPLOAD | BY_COPY_TO | BY_KERNEL_WRITE | BY_FILL | BY_WRITE_UNMAP | BY_DISCARD,
    ANY_WRITE_MAP = BY_WRITE_MAP | BY_INVALIDATING_MAP,
    ANY_UNMAP = BY_READ_UNMAP | BY_WRITE_UNMAP,
    ANY_MIGRATION = BY_MIGRATION_TO_HOST | BY_MIGRATION_TO_DEVICE,
    ANY_ROUTE = (1 << 17) - 1,
};

/* A region that the application has mapped, until it enqueues the unmap. */
struct mapping {
    struct mapping *older;
    void *pointer;
    cl_map_flags flags;
    /* What the driver mapped, if a fault chose another object. Released with the mapping. */
    cl_mem substitute;
    struct staging *staging;

    /* For map_state.c. The queue is only to compare, and the snapshot is released with the mapping. */
    cl_command_queue queue;
    struct box box;
    cl_mem before;
};

/* What one group of faults keeps about an object. It starts zeroed. */
struct memo {
    /* Released with the object. */
    cl_mem copy;
    /* Freed with the object. */
    void *data;
    /* Only to compare: the queue may be gone. */
    cl_command_queue queue;
    unsigned state;
};

struct object {
    struct entry entry;
    cl_mem handle;
    cl_context context;
    enum shape shape;
    cl_mem_flags flags;

    /* A buffer is one row of one-byte pixels. */
    struct image image;
    /* Of a sub-buffer in its parent. */
    size_t offset;

    /* The root owns the memory, and may be the object itself. Its `next_alias` leads to all the others. */
    struct object *parent, *root, *next_alias;

    /* The application's references, and those of children and kept commands. */
    unsigned references, holds;
    /* Readings of a clock that ticks at each creation and last release; 0 if not yet released. */
    uint64_t created_at, released_at;

    /* The commands so far, in the order of their enqueueing. The present one is not yet among them. */
    unsigned all_routes, last_routes;
    /* Newest first. */
    struct mapping *mappings;

    struct memo memos[SEQUENCE_GROUPS];
};

/* NULL for an unknown handle. */
struct object *find_object(cl_mem handle);

/* The object created last, if it still exists. */
struct object *newest_object(void);

/* Keeps the record and the driver's object alive. */
void hold_object(struct object *object);
void drop_object(struct object *object);

void free_mapping(struct mapping *mapping);
void drop_staging(struct staging *staging);

/* Releases the memo's copy, if it has one. Commands that use the copy keep it alive. */
void forget_copy(struct memo *memo);

size_t object_bytes(const struct object *object);

/* Whether every access that is in bounds for `object` is in bounds for `other`, and means the same. */
bool can_replace(const struct object *other, const struct object *object);

/*
 * A driver object with the format and size of `object` and memory of its own, or NULL. It starts
 * with `data`, which are tightly packed and may be NULL.
 */
cl_mem create_twin(const struct object *object, void *data);

/* An image like `object` over another buffer, or NULL. */
cl_mem create_image_over(const struct object *object, cl_mem buffer, size_t row_pitch);

/* Bytes that are never zero, and the same in every run. */
void write_garbage(void *data, size_t bytes);
cl_mem create_garbage_buffer(cl_context context, size_t bytes);
cl_mem create_garbage_twin(const struct object *object);
