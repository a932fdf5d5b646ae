/*
 * Maps through a staging block, as a discrete device does, and the faults of such drivers. The block
 * is filled when the map runs and written back when the unmap runs, whenever those are.
 */
#include "chain.h"
#include "host_cache.h"

#include <stdatomic.h>
#include <stdlib.h>

#define BLOCK_ALIGNMENT 4096

static stage *next_stage;

struct staging {
    /* One for the mapping, and one for each host step that has yet to run. */
    atomic_uint references;
    /* What the driver mapped, and what the application sees. They are the same in uncached host memory. */
    struct block mapped, shown;
    /* NULL in host memory. */
    void *allocation;
};

void drop_staging(struct staging *staging)
{
    if (--staging->references)
        return;
    free(staging->allocation);
    free(staging);
}

static void spoil_block(struct block block)
{
    for (size_t z = 0; z < block.region[2]; z++)
        for (size_t y = 0; y < block.region[1]; y++)
            write_garbage(pixel_at(block, 0, y, z), block.region[0] * block.step[0]);
}

static void spoil(void *data)
{
    struct staging *staging = data;
    spoil_block(staging->shown);
    drop_staging(staging);
}

static void fill(void *data)
{
    struct staging *staging = data;
    copy_block(staging->shown, staging->mapped);
    drop_staging(staging);
}

static void write_back(void *data)
{
    struct staging *staging = data;
    copy_block(staging->mapped, staging->shown);
    drop_staging(staging);
}

static void add_step(struct chain *chain, void (*step)(void *), struct staging *staging)
{
    staging->references++;
    add_host_step(chain, step, staging);
}

static bool stages_device_memory(const struct object *object)
{
    return PLANTED(maps_staged) || (PLANTED(map_pitches_padded) && object->shape & ANY_IMAGE)
        || PLANTED(unmap_finds_newest_mapping) || PLANTED(second_map_not_filled)
        || PLANTED(first_unmap_frees_all_staging) || PLANTED(map_ignores_wait_list)
        || PLANTED(unmap_event_ignored);
}

/* Makes a block with longer rows and slices, and tells the application its pitches. */
static void allocate_block(struct staging *staging, struct command *command, const struct image *image)
{
    bool layers_are_rows = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    bool has_slices = image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY || image->type == CL_MEM_OBJECT_IMAGE3D;
    size_t row_pitch = (command->region[0] + 3) * image->pixel_bytes;
    size_t slice_pitch = row_pitch * (layers_are_rows ? 2 : has_slices ? command->region[1] + 1 : 0);
    if (command->row_pitch_out)
        *command->row_pitch_out = row_pitch;
    if (command->slice_pitch_out)
        *command->slice_pitch_out = slice_pitch;

    struct block *block = &staging->shown;
    *block = host_block(image, command->region, row_pitch, slice_pitch, NULL);
    size_t bytes = has_slices ? block->step[2] * block->region[2] : block->step[1] * block->region[1];
    unsigned char *start = staging->allocation = allocate(bytes + BLOCK_ALIGNMENT);
    block->data = start + -(uintptr_t)start % BLOCK_ALIGNMENT;
    write_garbage(block->data, bytes);
}

static bool skips_filling(const struct object *object, const struct staging *staging)
{
    if (staging->allocation)
        return PLANTED(second_map_not_filled) && object->mappings;
    return PLANTED(host_memory_refreshed_once) && object->all_routes & ANY_UNMAP
        && object->last_routes & (BY_KERNEL_WRITE | BY_COPY_TO | BY_FILL);
}

static cl_int map(struct command *command)
{
    struct object *object = command->uses[0].object;
    bool is_in_host_memory = object->root->flags & CL_MEM_USE_HOST_PTR;
    struct chain chain = begin_chain(command, next_stage);
    if (!add_command(&chain) || !(is_in_host_memory || stages_device_memory(object)))
        return end_chain(&chain);

    struct staging *staging = command->mapping->staging = allocate(sizeof *staging);
    staging->references = 1;
    staging->mapped = staging->shown = host_block(&object->image, command->region,
                                                  command->row_pitch_out ? *command->row_pitch_out : 0,
                                                  command->slice_pitch_out ? *command->slice_pitch_out : 0,
                                                  command->host);
    if (!is_in_host_memory)
        allocate_block(staging, command, &object->image);
    else if (in_host_memory(object, command->host))
        staging->shown.data = in_host_memory(object, command->host);
    command->host = staging->shown.data;

    if (command->flags & CL_MAP_WRITE_INVALIDATE_REGION) {
        if (is_in_host_memory && PLANTED(maps_staged))
            add_step(&chain, spoil, staging);
    } else if (staging->shown.data != staging->mapped.data && !skips_filling(object, staging)) {
        add_step(&chain, fill, staging);
    }
    return end_chain(&chain);
}

static cl_int unmap(struct command *command)
{
    struct mapping *mapping = command->mapping, *newest = command->uses[0].object->mappings;
    struct staging *staging = mapping->staging;
    bool is_lost = PLANTED(unmap_finds_newest_mapping) && mapping != newest && staging->allocation;

    struct chain chain = begin_chain(command, next_stage);
    if (mapping->flags != CL_MAP_READ && staging->shown.data != staging->mapped.data && !is_lost)
        add_step(&chain, write_back, staging);
    else if (staging->allocation)
        add_step(&chain, spoil, staging); /* Keeps the block until the unmap runs. */
    for (struct mapping *other = newest; other && PLANTED(first_unmap_frees_all_staging); other = other->older)
        if (other != mapping && other->staging && other->staging->allocation)
            add_step(&chain, spoil, other->staging);
    command->host = staging->mapped.data;
    add_command(&chain);
    return end_chain(&chain);
}

static bool is_map(const struct command *command)
{
    return command->mapping && command->type != CL_COMMAND_UNMAP_MEM_OBJECT;
}

static cl_int stage_mapping(struct command *command)
{
    if (is_map(command))
        return map(command);
    return command->mapping && command->mapping->staging ? unmap(command) : next_stage(command);
}

/* These dropped waits would not show if the application saw the object's own memory. */
static bool is_ignored(const struct command *command, cl_uint index)
{
    cl_event event = command->wait_list[index];
    return (PLANTED(map_ignores_wait_list) && is_map(command))
        || (PLANTED(unmap_event_ignored) && !command->mapping && command_of(event) == CL_COMMAND_UNMAP_MEM_OBJECT);
}

static cl_int run_command(struct command *command)
{
    return pass_without(stage_mapping, command, is_ignored);
}

void install_staging(cl_icd_dispatch *layer)
{
    if (PLANTED(host_memory_cached) || PLANTED(host_memory_refreshed_once))
        install_host_cache(layer);
    next_stage = add_stage(run_command);
}
