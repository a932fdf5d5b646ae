/* Commands and queries that confuse an object with the one whose memory it shares. */
#include "chain.h"

#define HOST_ACCESS_FLAGS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_POINTER_FLAGS (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

static cl_icd_dispatch next;
static stage *next_stage;

static bool is_over_sub_buffer(const struct object *object)
{
    return object->shape & BUFFER_IMAGE && object->parent->shape == SUB_BUFFER;
}

static bool uses_parent(const struct command *command, const struct use *use)
{
    const struct object *object = use->object;
    if (object->shape == VIEW)
        return PLANTED(view_sampled_as_base) && use->routes == BY_KERNEL_READ
            && object->parent->all_routes & BY_KERNEL_READ;
    return object->shape == SUB_BUFFER
        && ((PLANTED(sub_buffer_offset_lost_in_fill) && command->type == CL_COMMAND_FILL_BUFFER)
            || (PLANTED(sub_buffer_offset_lost_in_rect_read) && command->type == CL_COMMAND_READ_BUFFER_RECT)
            || (PLANTED(sub_buffer_offset_lost_in_image_copy) && command->type == CL_COMMAND_COPY_IMAGE_TO_BUFFER));
}

static cl_mem image_at_start_of_root(struct object *image)
{
    struct memo *memo = &image->memos[ALIASES];
    size_t row_pitch = 0;
    if (image->shape == BUFFER_IMAGE_2D)
        driver->clGetImageInfo(image->handle, CL_IMAGE_ROW_PITCH, sizeof row_pitch, &row_pitch, NULL);
    return memo->copy ? memo->copy : (memo->copy = create_image_over(image, image->root->handle, row_pitch));
}

static cl_int run_command(struct command *command)
{
    for EACH_USE(use, command) {
        if (uses_parent(command, use))
            redirect(command, use, use->object->parent->handle);
        if (PLANTED(sub_buffer_offset_lost_in_texture) && command->kernel && is_over_sub_buffer(use->object))
            redirect(command, use, image_at_start_of_root(use->object));
    }
    return next_stage(command);
}

static bool has_older_sibling(const struct object *object)
{
    for (const struct object *alias = object->root; alias; alias = alias->next_alias)
        if (alias->shape == SUB_BUFFER && alias->created_at < object->created_at)
            return true;
    return false;
}

static void damage_answer(const struct object *object, cl_mem_info name, void *out)
{
    switch (name) {
    case CL_MEM_OFFSET:
        if (PLANTED(query_second_offset_zero) && object->shape == SUB_BUFFER && has_older_sibling(object))
            *(size_t *)out = 0;
        break;
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        if (PLANTED(query_parent_is_root) && is_over_sub_buffer(object))
            *(cl_mem *)out = object->root->handle;
        break;
    case CL_MEM_FLAGS:
        if (PLANTED(query_flags_not_inherited) && object->shape == SUB_BUFFER)
            *(cl_mem_flags *)out &= ~(object->parent->flags & (HOST_ACCESS_FLAGS | HOST_POINTER_FLAGS));
        break;
    case CL_MEM_HOST_PTR:
        if (PLANTED(query_host_pointer_lacks_offset) && object->shape == SUB_BUFFER)
            next.clGetMemObjectInfo(object->parent->handle, name, sizeof(void *), out, NULL);
        break;
    case CL_MEM_MAP_COUNT:
        if (PLANTED(query_map_count_stops_at_one))
            *(cl_uint *)out = *(cl_uint *)out > 0;
        break;
    }
}

static cl_int CL_API_CALL get_mem_object_info(cl_mem handle, cl_mem_info name, size_t capacity,
                                              void *out, size_t *size_out)
{
    LOCKED;
    cl_int error = next.clGetMemObjectInfo(handle, name, capacity, out, size_out);
    if (error == CL_SUCCESS && out && find_object(handle))
        damage_answer(find_object(handle), name, out);
    return error;
}

void install_aliases(cl_icd_dispatch *layer)
{
    next = *layer;
    next_stage = add_stage(run_command);
    layer->clGetMemObjectInfo = get_mem_object_info;
}
