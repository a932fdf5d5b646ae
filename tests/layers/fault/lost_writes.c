/*
 * Writes that the object's next command undoes, as when a driver takes the wrong copy for the latest.
 * The layer takes a snapshot before such a write, and copies it back before that command.
 */
#include "chain.h"

static stage *next_stage;

static const struct loss {
    enum fault fault;
    unsigned shapes;
    /* The object's command before the write, the write, and the command after it. 0 is any, or none. */
    unsigned before, write, after;
} losses[] = {
    {FAULT_migration_to_host_loses_kernel_write, ANY_PLAIN,   0,             BY_KERNEL_WRITE,           BY_MIGRATION_TO_HOST},
    {FAULT_migration_to_device_loses_unmap,      ANY_PLAIN,   0,             ANY_WRITE_MAP,             BY_MIGRATION_TO_DEVICE},
    {FAULT_partial_write_loses_kernel_write,     PLAIN_IMAGE, 0,             BY_KERNEL_WRITE,           BY_UPLOAD},
    {FAULT_invalidate_loses_earlier_copy,        ANY_PLAIN,   0,             BY_COPY_TO,                BY_INVALIDATING_MAP},
    {FAULT_partial_kernel_write_loses_clear,     PLAIN_IMAGE, 0,             BY_CLEAR,                  BY_KERNEL_WRITE},
    {FAULT_write_map_loses_clear,                PLAIN_IMAGE, 0,             BY_CLEAR,                  BY_WRITE_MAP},
    {FAULT_read_map_written_back_late,           ANY_PLAIN,   BY_READ_UNMAP, BY_KERNEL_WRITE | BY_FILL, ANY_ROUTE},
};

/* A memo's state is the routes that bring its copy back. */
static void visit(struct chain *chain, const struct use *use)
{
    struct object *object = use->object;
    struct memo *memo = &object->memos[LOST_WRITES];
    if (memo->copy && memo->state & use->routes)
        add_copy(chain, object, memo->copy, object->handle);
    forget_copy(memo);

    for (const struct loss *loss = losses; loss < losses + COUNT_OF(losses) && !memo->copy; loss++) {
        if (faults[loss->fault].planted && loss->shapes & object->shape && loss->write & use->routes
            && (!loss->before || loss->before & object->last_routes)) {
            memo->copy = add_snapshot(chain, object);
            memo->state = loss->after;
        }
    }
}

static cl_int run_command(struct command *command)
{
    struct chain chain = begin_chain(command, next_stage);
    for EACH_USE(use, command)
        if (!(use->routes & ANY_UNMAP))
            visit(&chain, use);
    add_command(&chain);
    return end_chain(&chain);
}

void install_lost_writes(cl_icd_dispatch *layer)
{
    (void)layer;
    next_stage = add_stage(run_command);
}
