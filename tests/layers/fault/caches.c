/*
 * Second copies of an object that miss a write. Just before such a write the layer takes a snapshot,
 * and the readers that would use the copy get the snapshot, until a write that is not missed.
 */
#include "chain.h"

#define HOST_READ (BY_DOWNLOAD | BY_READ_MAP)

/* A mapping changes the object from the map on, so that counts as the write. */
#define WRITES ((ANY_WRITE & ~BY_WRITE_UNMAP) | ANY_WRITE_MAP)

/* In place of the writer's shapes: the write is to the object itself. */
#define ITSELF 0

static stage *next_stage;

static const struct cache {
    enum fault fault;
    unsigned shapes;
    /* What makes the copy. With 0 it is always there. */
    unsigned made_by;
    unsigned writer_shapes, misses;
    unsigned serves;
} caches[] = {
    {FAULT_texture_stale_after_fill,         ANY_IMAGE,       BY_KERNEL_READ,         ITSELF,       BY_FILL,                   BY_KERNEL_READ},
    {FAULT_texture_stale_after_copy,         ANY_IMAGE,       BY_KERNEL_READ,         ITSELF,       BY_COPY_TO,                BY_KERNEL_READ},
    {FAULT_texture_stale_after_unmap,        ANY_IMAGE,       BY_KERNEL_READ,         ITSELF,       ANY_WRITE_MAP,             BY_KERNEL_READ},
    {FAULT_texture_stale_after_kernel,       ANY_IMAGE,       BY_KERNEL_READ,         ITSELF,       BY_KERNEL_WRITE,           BY_KERNEL_READ},
    {FAULT_texture_stale_across_queues,      ANY_IMAGE,       BY_KERNEL_READ,         ITSELF,       WRITES,                    BY_KERNEL_READ},
    {FAULT_host_copy_stale_after_kernel,     ANY_IMAGE,       BY_DOWNLOAD,            ITSELF,       BY_KERNEL_WRITE,           BY_DOWNLOAD},
    {FAULT_host_copy_stale_after_rect_write, ANY_BUFFER,      HOST_READ,              ITSELF,       BY_RECT_WRITE,             HOST_READ},
    {FAULT_map_stale_after_copy,             ANY_PLAIN,       BY_READ_MAP,            ITSELF,       BY_COPY_TO,                BY_READ_MAP},
    {FAULT_copy_source_stale_after_write,    ANY_IMAGE,       BY_COPY_FROM,           ITSELF,       BY_UPLOAD,                 BY_COPY_FROM},
    {FAULT_migrated_host_copy_stale,         ANY_PLAIN,       BY_MIGRATION_TO_HOST,   ITSELF,       BY_KERNEL_WRITE | BY_FILL, HOST_READ},
    {FAULT_migrated_device_copy_stale,       PLAIN_IMAGE,     BY_MIGRATION_TO_DEVICE, ITSELF,       BY_UPLOAD,                 BY_KERNEL_READ},
    {FAULT_clear_unseen_by_copy,             PLAIN_IMAGE,     0,                      ITSELF,       BY_CLEAR,                  BY_COPY_FROM},
    {FAULT_image_1d_stale_after_buffer,      BUFFER_IMAGE_1D, BY_KERNEL_READ,         ANY_BUFFER,   WRITES,                    BY_KERNEL_READ},
    {FAULT_image_2d_stale_after_buffer,      BUFFER_IMAGE_2D, ANY_ROUTE,              ANY_BUFFER,   BY_FILL | ANY_WRITE_MAP,   ANY_READ},
    {FAULT_buffer_stale_after_image,         ANY_BUFFER,      ANY_READ,               BUFFER_IMAGE, BY_KERNEL_WRITE | BY_FILL, HOST_READ | BY_COPY_FROM},
    {FAULT_view_stale_after_base,            VIEW,            ANY_READ,               PLAIN_IMAGE,  WRITES,                    BY_KERNEL_READ},
    {FAULT_base_stale_after_view,            PLAIN_IMAGE,     0,                      VIEW,         BY_UPLOAD | BY_COPY_TO,    BY_KERNEL_READ},
    {FAULT_sub_buffer_stale_after_sibling,   SUB_BUFFER,      ANY_ROUTE,              SUB_BUFFER,   WRITES,                    HOST_READ | BY_COPY_FROM},
    {FAULT_parent_stale_after_sub_buffer,    PLAIN_BUFFER,    ANY_READ,               SUB_BUFFER,   BY_KERNEL_WRITE | BY_FILL, HOST_READ},
};

/* A memo's state says whether the copy has been made, and its queue where. */
static const struct cache *cache_of(const struct object *object)
{
    for (size_t i = 0; i < COUNT_OF(caches); i++)
        if (faults[caches[i].fault].planted && caches[i].shapes & object->shape)
            return &caches[i];
    return NULL;
}

static bool misses(const struct object *object, const struct command *command, const struct use *write)
{
    const struct cache *cache = cache_of(object);
    const struct memo *memo = &object->memos[CACHES];
    if (!cache || (cache->made_by && !memo->state) || !(cache->misses & write->routes))
        return false;
    if (cache->fault == FAULT_texture_stale_across_queues && command->queue == memo->queue)
        return false;
    return write->object == object ? cache->writer_shapes == ITSELF : cache->writer_shapes & write->object->shape;
}

static void note_write(struct chain *chain, const struct use *write)
{
    for (struct object *alias = write->object->root; alias; alias = alias->next_alias) {
        struct memo *memo = &alias->memos[CACHES];
        if (!misses(alias, chain->command, write)) {
            forget_copy(memo);
            memo->state = false;
        } else if (!memo->copy) {
            memo->copy = add_snapshot(chain, alias);
        }
    }
}

static void serve(struct command *command, struct use *use)
{
    const struct cache *cache = cache_of(use->object);
    cl_mem copy = use->object->memos[CACHES].copy;
    if (command->mapping && use->routes & ANY_UNMAP && command->mapping->substitute)
        redirect(command, use, command->mapping->substitute);
    if (!copy || !(cache->serves & use->routes) || use->routes & WRITES)
        return;
    if (command->mapping) {
        if (use->object->root->flags & CL_MEM_USE_HOST_PTR)
            return;
        driver->clRetainMemObject(command->mapping->substitute = copy);
    }
    redirect(command, use, copy);
}

static cl_int run_command(struct command *command)
{
    struct chain chain = begin_chain(command, next_stage);
    for EACH_USE(use, command)
        if (use->routes & WRITES)
            note_write(&chain, use);
    for EACH_USE(use, command) {
        const struct cache *cache = cache_of(use->object);
        struct memo *memo = &use->object->memos[CACHES];
        serve(command, use);
        if (cache && cache->made_by & use->routes) {
            memo->state = true;
            memo->queue = command->queue;
        }
    }
    add_command(&chain);
    return end_chain(&chain);
}

void install_caches(cl_icd_dispatch *layer)
{
    (void)layer;
    next_stage = add_stage(run_command);
}
