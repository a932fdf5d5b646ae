/* Every call that creates an image passes the groups' clCreateImage, and reaches the driver as itself. */
#pragma once

#include "common/layer.h"

enum creator { PLAIN, WITH_PROPERTIES, LEGACY };

/* The call that this thread is in. */
enum creator present_creator(void);

/* Makes that call to the driver. */
cl_mem CL_API_CALL create_image_as_asked(cl_context context, cl_mem_flags flags,
                                         const cl_image_format *format, const cl_image_desc *desc,
                                         void *host_ptr, cl_int *error_out);
