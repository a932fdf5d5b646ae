/* Faults in command buffers. The layer replays its own copy of the recording, as plain commands. */
#include "chain.h"
#include "recordings.h"

#include <stdlib.h>

static stage *next_stage;

/* Whether the command at `later` must follow that at `earlier`, as far as the faults let it know. */
static bool follows(const struct recording *recording, size_t later, size_t earlier)
{
    const struct recorded *a = &recording->commands[earlier], *b = &recording->commands[later];
    if (!recording->is_out_of_order || !(PLANTED(replay_ignores_sync_points) || PLANTED(replay_ignores_barriers)))
        return true;
    for (cl_uint i = 0; i < b->wait_count; i++)
        if (b->wait_list[i] == a->point && !(PLANTED(replay_ignores_sync_points) && b->kept))
            return true;
    return !PLANTED(replay_ignores_barriers) && (!a->kept || (!b->kept && !b->wait_count));
}

/* The last command that can run now. */
static size_t pick(const struct recording *recording, const bool *is_done)
{
    for (size_t later = recording->count - 1;; later--) {
        bool is_ready = !is_done[later];
        for (size_t earlier = 0; is_ready && earlier < later; earlier++)
            is_ready = is_done[earlier] || !follows(recording, later, earlier);
        if (is_ready)
            return later;
    }
}

static void add_recorded(struct chain *chain, struct recording *recording, size_t index)
{
    struct recorded *recorded = &recording->commands[index];
    struct kept *kept = recorded->kept;
    struct command link = kept->command;
    if (PLANTED(second_replay_skips_fills) && link.pattern && recording->replay_count)
        return;
    if (PLANTED(replay_drops_image_to_buffer_copy) && link.type == CL_COMMAND_COPY_IMAGE_TO_BUFFER && index)
        return;
    if (PLANTED(replay_reads_fill_color_late) && link.type == CL_COMMAND_FILL_IMAGE)
        peek(kept->pattern, kept->given.pattern, link.pattern_bytes);
    if (PLANTED(replay_reads_kernel_arguments_late) && link.kernel)
        take_present_arguments(kept, &link);
    if (PLANTED(second_replay_copies_first_source) && link.from.handle) {
        if (!recorded->copy)
            recorded->copy = add_snapshot(chain, link.uses[0].object);
        if (recorded->copy)
            redirect(&link, link.uses, recorded->copy);
    }
    add_link(chain, link);
}

static cl_int replay(struct command *command)
{
    struct recording *recording = command->recording;
    if (!recording || recording->is_incomplete)
        return next_stage(command);

    struct chain chain = begin_chain(command, next_stage);
    bool *is_done = allocate(recording->count * sizeof *is_done);
    for (size_t i = 0; i < recording->count; i++) {
        size_t index = pick(recording, is_done);
        is_done[index] = true;
        if (recording->commands[index].kept)
            add_recorded(&chain, recording, index);
    }
    free(is_done);
    recording->replay_count++;
    return end_chain(&chain);
}

static bool is_ignored(const struct command *command, cl_uint index)
{
    return (PLANTED(replay_ignores_wait_list) && command->recording)
        || (PLANTED(replay_event_ignored) && command_of(command->wait_list[index]) == COMMAND_REPLAY);
}

static cl_int run_command(struct command *command)
{
    return pass_without(replay, command, is_ignored);
}

void install_replays(cl_icd_dispatch *layer)
{
    (void)layer;
    next_stage = add_stage(run_command);
}
