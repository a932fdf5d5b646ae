/*
 * Faults of a driver that brings the wrong range of an object from one of its copies to the other.
 * A memo's copy has the older contents, which the layer puts back wherever that driver would have them.
 */
#include "chain.h"

#define PAGE_BYTES 4096
#define DEVICE_WRITE (BY_KERNEL_WRITE | BY_FILL | BY_COPY_TO)
#define HOST_ACCESS (BY_UPLOAD | BY_DOWNLOAD | BY_READ_MAP | ANY_WRITE_MAP | ANY_UNMAP)

static stage *next_stage;

/* A memo's data is the box of the latest upload. */
static void upload_last_box_only(struct chain *chain, const struct use *use)
{
    struct object *image = use->object;
    struct memo *memo = &image->memos[RANGES];
    if (use->routes != BY_UPLOAD) {
        if (memo->copy && use->routes == BY_KERNEL_READ) {
            add_box_copy(chain, image, image->handle, memo->copy, *(struct box *)memo->data);
            add_copy(chain, image, memo->copy, image->handle);
        }
        forget_copy(memo);
        return;
    }
    if (image->last_routes == BY_KERNEL_READ)
        memo->copy = add_snapshot(chain, image);
    if (!memo->data)
        memo->data = allocate(sizeof(struct box));
    *(struct box *)memo->data = box_at(chain->command->to.origin, chain->command->region);
}

/* Puts back the parent's bytes from `begin` to `end`, but for those of the sub-buffer. */
static void restore_around(struct chain *chain, const struct object *part, cl_mem older, size_t begin, size_t end)
{
    const struct object *parent = part->parent;
    size_t part_end = part->offset + object_bytes(part);
    if (begin < part->offset)
        add_box_copy(chain, parent, older, parent->handle, byte_range(begin, part->offset - begin));
    if (part_end < end)
        add_box_copy(chain, parent, older, parent->handle, byte_range(part_end, end - part_end));
}

static void write_back_whole_pages(struct chain *chain, const struct use *use)
{
    struct object *part = use->object;
    struct memo *memo = &part->memos[RANGES];
    size_t end = (part->offset + object_bytes(part) + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    if (!memo->copy)
        memo->copy = add_snapshot(chain, part->parent);
    else if (use->routes & DEVICE_WRITE)
        restore_around(chain, part, memo->copy, part->offset / PAGE_BYTES * PAGE_BYTES,
                       smaller(end, object_bytes(part->parent)));
}

static void migrate_part_for_whole(struct chain *chain, const struct use *use)
{
    struct object *object = use->object, *root = object->root;
    struct memo *memo = &root->memos[RANGES];
    if (memo->copy && object->shape == SUB_BUFFER && use->routes == BY_MIGRATION_TO_HOST)
        restore_around(chain, object, memo->copy, 0, object_bytes(root));
    if (object == root && use->routes & DEVICE_WRITE) {
        if (!memo->copy && root->next_alias)
            memo->copy = add_snapshot(chain, root);
    } else if (use->routes != BY_KERNEL_READ && use->routes != BY_COPY_FROM) {
        forget_copy(memo);
    }
}

static void migrate_first_layer_only(struct chain *chain, const struct use *use)
{
    struct object *array = use->object;
    struct memo *memo = &array->memos[RANGES];
    int axis = array->image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : 2;
    struct box other_layers = box_at((size_t[3]){0}, array->image.size);
    other_layers.origin[axis]++;
    other_layers.region[axis]--;
    if (memo->copy && use->routes == BY_MIGRATION_TO_DEVICE && other_layers.region[axis])
        add_box_copy(chain, array, memo->copy, array->handle, other_layers);
    if (use->routes == BY_MIGRATION_TO_HOST) {
        if (!memo->copy)
            memo->copy = add_snapshot(chain, array);
    } else if (!(use->routes & HOST_ACCESS)) {
        forget_copy(memo);
    }
}

static cl_int run_command(struct command *command)
{
    struct chain chain = begin_chain(command, next_stage);
    for EACH_USE(use, command) {
        const struct object *object = use->object;
        cl_mem_object_type type = object->image.type;
        if (PLANTED(dirty_box_is_last_upload) && object->shape == PLAIN_IMAGE && !object->next_alias)
            upload_last_box_only(&chain, use);
        if (PLANTED(sub_buffer_written_back_in_pages) && object->shape == SUB_BUFFER)
            write_back_whole_pages(&chain, use);
        if (PLANTED(sub_buffer_migration_moves_parent) && object->root->shape == PLAIN_BUFFER)
            migrate_part_for_whole(&chain, use);
        if (PLANTED(migration_back_moves_first_layer)
            && (type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY))
            migrate_first_layer_only(&chain, use);
    }
    add_command(&chain);
    return end_chain(&chain);
}

void install_ranges(cl_icd_dispatch *layer)
{
    (void)layer;
    next_stage = add_stage(run_command);
}
