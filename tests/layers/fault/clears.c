/* Faults of a driver that only notes a fill, and carries it out later. */
#include "chain.h"
#include "kept.h"

#include <string.h>

static stage *next_stage;

/* An object's latest fill: a memo's data. Its state is whether that is a clear that is yet to be resolved. */
struct fill {
    struct box box;
    size_t pattern_bytes;
    _Alignas(16) unsigned char pattern[MAX_PATTERN_BYTES];
};

static void add_fill(struct chain *chain, const struct object *object, const struct fill *fill)
{
    add_link(chain, (struct command){object->shape & ANY_BUFFER ? CL_COMMAND_FILL_BUFFER : CL_COMMAND_FILL_IMAGE,
                                     .to = IN(object->handle, fill->box.origin), .region = fill->box.region,
                                     .pattern = fill->pattern, .pattern_bytes = fill->pattern_bytes});
}

static cl_int run_fill(struct command *command, const struct use *use)
{
    struct object *object = use->object;
    struct memo *memo = &object->memos[CLEARS];
    struct fill *earlier = memo->data ? memo->data : (memo->data = allocate(sizeof *earlier));
    bool follows_clear = object->shape == PLAIN_IMAGE && object->last_routes & BY_CLEAR;
    if (PLANTED(second_clear_keeps_first_color) && follows_clear && use->routes & BY_CLEAR)
        command->pattern = earlier->pattern;
    if (PLANTED(partial_fill_recolors_clear) && follows_clear) {
        command->to.origin = earlier->box.origin;
        command->region = earlier->box.region;
    }

    struct chain chain = begin_chain(command, next_stage);
    if (add_command(&chain)) {
        if (PLANTED(buffer_fills_swapped) && object->shape & ANY_BUFFER && object->last_routes & BY_FILL)
            add_fill(&chain, object, earlier);
        earlier->box = box_at(command->to.origin, command->region);
        earlier->pattern_bytes = command->pattern_bytes;
        memmove(earlier->pattern, command->pattern, command->pattern_bytes);
        memo->state = object->shape == PLAIN_IMAGE && use->routes & BY_CLEAR;
    }
    return end_chain(&chain);
}

static cl_int run_command(struct command *command)
{
    if (command->pattern && command->use_count && command->pattern_bytes <= MAX_PATTERN_BYTES)
        return run_fill(command, command->uses);

    struct chain chain = begin_chain(command, next_stage);
    for EACH_USE(use, command) {
        struct memo *memo = &use->object->memos[CLEARS];
        if (PLANTED(clear_resolved_after_write) && memo->state && use->routes == BY_KERNEL_READ)
            add_fill(&chain, use->object, memo->data);
        if (!(use->routes & (BY_UPLOAD | BY_COPY_TO)))
            memo->state = false;
    }
    add_command(&chain);
    return end_chain(&chain);
}

void install_clears(cl_icd_dispatch *layer)
{
    (void)layer;
    next_stage = add_stage(run_command);
}
