/*
 * Faults of a driver that uploads an object's host data at its first use, since creation has no queue.
 * The layer takes a snapshot before the first command, and copies it back when the upload is late.
 */
#include "chain.h"
#include "kept.h"

#include <string.h>

static cl_icd_dispatch next;
static stage *next_stage;

/* A memo's state. Its queue is that of the first command, and its data a `struct source`. */
enum { UNUSED, FIRST_USED_ITSELF, FIRST_USED_BY_SUB_BUFFER };

struct source {
    const void *pointer;
    unsigned char bytes[];
};

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t bytes,
                                        void *host_ptr, cl_int *error_out)
{
    cl_mem buffer = next.clCreateBuffer(context, flags, bytes, host_ptr, error_out);
    LOCKED;
    if (buffer && flags & CL_MEM_COPY_HOST_PTR && PLANTED(initial_source_read_late)) {
        struct source *source = find_object(buffer)->memos[INITIAL_UPLOADS].data = allocate(sizeof *source + bytes);
        source->pointer = host_ptr;
        memcpy(source->bytes, host_ptr, bytes);
    }
    return buffer;
}

static void upload_from_source(struct chain *chain, const struct object *object, struct source *source)
{
    peek(source->bytes, source->pointer, object_bytes(object));
    cl_mem twin = create_twin(object, source->bytes);
    if (twin) {
        add_copy(chain, object, twin, object->handle);
        driver->clReleaseMemObject(twin);
    }
}

static void use_first(struct chain *chain, const struct use *use)
{
    struct object *root = use->object->root;
    struct memo *memo = &root->memos[INITIAL_UPLOADS];
    memo->state = use->object->shape == SUB_BUFFER ? FIRST_USED_BY_SUB_BUFFER : FIRST_USED_ITSELF;
    memo->queue = chain->command->queue;
    if (PLANTED(initial_upload_lost_by_migration) && use->routes & ANY_MIGRATION)
        add_garbage(chain, root);
    else if (memo->data && use->object == root && use->routes == BY_COPY_FROM)
        upload_from_source(chain, root, memo->data);
    else if (!(PLANTED(initial_upload_waits_for_kernel) && chain->command->kernel))
        memo->copy = add_snapshot(chain, root);
}

static bool uploads_now(const struct command *command, const struct use *use)
{
    const struct object *object = use->object;
    const struct memo *memo = &object->memos[INITIAL_UPLOADS];
    return (PLANTED(initial_upload_repeated_per_queue) && command->queue != memo->queue)
        || (PLANTED(initial_upload_waits_for_kernel) && object->shape == PLAIN_IMAGE && command->kernel
            && !(object->all_routes & (BY_UPLOAD | ANY_UNMAP)))
        || (PLANTED(initial_upload_missed_by_sub_buffer) && memo->state == FIRST_USED_BY_SUB_BUFFER)
        || (PLANTED(migration_uploads_host_memory_again) && object->flags & CL_MEM_USE_HOST_PTR
            && use->routes & BY_MIGRATION_TO_DEVICE && !(object->all_routes & ANY_UNMAP));
}

static cl_int run_command(struct command *command)
{
    struct chain chain = begin_chain(command, next_stage);
    for EACH_USE(use, command) {
        struct object *root = use->object->root;
        struct memo *memo = &root->memos[INITIAL_UPLOADS];
        if (!(root->flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR)) || use->routes & ANY_UNMAP)
            continue;
        if (memo->state == UNUSED) {
            use_first(&chain, use);
        } else if (memo->copy && use->object == root && uploads_now(command, use)) {
            add_copy(&chain, root, memo->copy, root->handle);
            forget_copy(memo);
        }
    }
    add_command(&chain);
    return end_chain(&chain);
}

void install_initial_uploads(cl_icd_dispatch *layer)
{
    next = *layer;
    next_stage = add_stage(run_command);
    layer->clCreateBuffer = create_buffer;
}
