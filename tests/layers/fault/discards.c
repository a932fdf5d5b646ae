/* Contents thrown away that are still needed: by a release, a migration or a map. */
#include "chain.h"

static stage *next_stage;

static bool is_freed_with_parent(const struct object *object)
{
    return object->parent && object->parent->released_at && !object->memos[DISCARDS].state
        && ((PLANTED(sub_buffer_freed_with_parent) && object->shape == SUB_BUFFER)
            || (PLANTED(image_freed_with_buffer) && object->shape & BUFFER_IMAGE)
            || (PLANTED(view_freed_with_base) && object->shape == VIEW));
}

/* The object whose contents are lost before this use, or NULL. */
static struct object *victim_of(const struct use *use)
{
    struct object *object = use->object;
    if (is_freed_with_parent(object)) {
        object->memos[DISCARDS].state = true;
        return object;
    }
    if (PLANTED(discard_flag_remembered) && object->all_routes & BY_DISCARD && use->routes & ANY_MIGRATION)
        return object;
    bool spreads = (PLANTED(discard_spreads_to_parent) && use->routes & BY_DISCARD)
        || (PLANTED(invalidate_spreads_to_parent) && use->routes & BY_INVALIDATING_MAP);
    return spreads && object->shape == SUB_BUFFER ? object->parent : NULL;
}

static bool has_live_writer(const struct object *root)
{
    for (const struct object *alias = root; alias; alias = alias->next_alias)
        if (alias->shape == SUB_BUFFER && alias->all_routes & ANY_WRITE && !alias->released_at)
            return true;
    return false;
}

/* A buffer's memo has its contents from before the writes that it has yet to collect from sub-buffers. */
static void collect_from_sub_buffers(struct chain *chain, const struct use *use)
{
    struct object *root = use->object->root;
    struct memo *memo = &root->memos[DISCARDS];
    if (use->object == root) {
        if (memo->copy && !has_live_writer(root))
            add_copy(chain, root, memo->copy, root->handle);
        forget_copy(memo);
    } else if (use->object->shape == SUB_BUFFER && use->routes & ANY_WRITE && !memo->copy) {
        memo->copy = add_snapshot(chain, root);
    }
}

static cl_int run_command(struct command *command)
{
    if (command->type == CL_COMMAND_UNMAP_MEM_OBJECT)
        return next_stage(command);
    struct chain chain = begin_chain(command, next_stage);
    for EACH_USE(use, command) {
        struct object *victim = victim_of(use);
        if (victim)
            add_garbage(&chain, victim);
        if (PLANTED(released_sub_buffer_not_written_back))
            collect_from_sub_buffers(&chain, use);
    }
    add_command(&chain);
    return end_chain(&chain);
}

void install_discards(cl_icd_dispatch *layer)
{
    (void)layer;
    next_stage = add_stage(run_command);
}
