/* Faults in what a replay leaves behind: in its recording, and in the objects that it writes. */
#include "chain.h"
#include "holding.h"
#include "recordings.h"

static stage *next_stage;

/* A memo's copy is what the host read last, kept from just before a replay that writes the object. */
static cl_int keep_host_copies(struct command *command)
{
    struct chain chain = begin_chain(command, next_stage);
    for (size_t i = 0; command->recording && i < command->recording->count; i++) {
        struct kept *kept = command->recording->commands[i].kept;
        if (!kept)
            continue;
        for EACH_USE(use, &kept->command) {
            struct object *object = use->object;
            struct memo *memo = &object->memos[REPLAY_STATE];
            if (use->routes & ANY_WRITE && object->shape & ANY_PLAIN && object->last_routes == BY_DOWNLOAD && !memo->copy)
                memo->copy = add_snapshot(&chain, object);
        }
    }
    for EACH_USE(use, command) {
        struct memo *memo = &use->object->root->memos[REPLAY_STATE];
        if (memo->copy && use->routes == BY_DOWNLOAD && !use->object->parent)
            redirect(command, use, memo->copy);
        else
            forget_copy(memo);
    }
    add_command(&chain);
    return end_chain(&chain);
}

/* `origin` is room for the new one. */
static void add_offset_again(struct place *place, const struct object *object, size_t *origin)
{
    if (object->shape != SUB_BUFFER)
        return;
    for (int axis = 0; axis < 3; axis++)
        origin[axis] = place->origin[axis] + (axis ? 0 : 2 * object->offset);
    place->handle = object->parent->handle;
    place->origin = origin;
}

/* The order of recording suits every sync point. A copy that has left its parent does nothing. */
static cl_int replay_with_moved_copies(struct command *command)
{
    struct recording *recording = command->recording;
    if (!recording->replay_count) {
        cl_int error = next_stage(command);
        recording->replay_count = error == CL_SUCCESS;
        return error;
    }
    struct chain chain = begin_chain(command, next_stage);
    for (size_t i = 0; i < recording->count; i++) {
        if (!recording->commands[i].kept)
            continue;
        struct command link = recording->commands[i].kept->command;
        size_t from_origin[3], to_origin[3];
        if (link.from.handle) {
            add_offset_again(&link.from, link.uses[0].object, from_origin);
            add_offset_again(&link.to, link.uses[1].object, to_origin);
        }
        add_link(&chain, link);
    }
    return end_chain(&chain);
}

/* A memo's state says that a replay which writes the object was freed while it ran. */
void on_last_release(const struct recording *recording)
{
    for (size_t i = 0; is_pending(recording->last_replay) && i < recording->count; i++)
        if (recording->commands[i].kept)
            for EACH_USE(use, &recording->commands[i].kept->command)
                use->object->memos[REPLAY_STATE].state |= use->routes & ANY_WRITE;
}

/* A release has no queue, so the next command that uses the object does the damage. */
static cl_int spoil_after_freed_replay(struct command *command)
{
    struct chain chain = begin_chain(command, next_stage);
    for EACH_USE(use, command) {
        struct memo *memo = &use->object->memos[REPLAY_STATE];
        if (memo->state && !command->mapping)
            add_garbage(&chain, use->object);
        memo->state = 0;
    }
    if (add_command(&chain) && command->recording)
        keep_event(&command->recording->last_replay, chain.last);
    return end_chain(&chain);
}

static cl_int run_command(struct command *command)
{
    if (PLANTED(running_command_buffer_freed))
        return spoil_after_freed_replay(command);
    if (PLANTED(host_copy_stale_after_replay))
        return keep_host_copies(command);
    return command->recording && !command->recording->is_incomplete ? replay_with_moved_copies(command)
                                                                    : next_stage(command);
}

void install_replay_state(cl_icd_dispatch *layer)
{
    if (PLANTED(running_command_buffer_freed))
        install_holding(layer);
    next_stage = add_stage(run_command);
}
