/* Faults in clGetKernelArgInfo for images. */
#include "fault.h"

#include <string.h>

static cl_icd_dispatch next;

static cl_int CL_API_CALL get_kernel_arg_info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name,
                                              size_t capacity, void *out, size_t *size_out)
{
    char type[64] = "";
    next.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL);
    if (PLANTED(parameter_buffer_image_named_1d) && name == CL_KERNEL_ARG_TYPE_NAME && !strcmp(type, "image1d_buffer_t"))
        return answer("image1d_t", sizeof "image1d_t", capacity, out, size_out);

    cl_int error = next.clGetKernelArgInfo(kernel, index, name, capacity, out, size_out);
    if (error != CL_SUCCESS || !out || strncmp(type, "image", strlen("image")))
        return error;
    cl_uint *qualifier = out;
    if (PLANTED(parameter_image_is_private) && name == CL_KERNEL_ARG_ADDRESS_QUALIFIER)
        *qualifier = CL_KERNEL_ARG_ADDRESS_PRIVATE;
    if (PLANTED(parameter_read_write_as_write_only) && name == CL_KERNEL_ARG_ACCESS_QUALIFIER
        && *qualifier == CL_KERNEL_ARG_ACCESS_READ_WRITE)
        *qualifier = CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    return CL_SUCCESS;
}

void install_parameter_queries(cl_icd_dispatch *layer)
{
    next = *layer;
    layer->clGetKernelArgInfo = get_kernel_arg_info;
}
