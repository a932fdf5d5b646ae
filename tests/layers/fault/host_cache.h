/* Gives a CL_MEM_USE_HOST_PTR object memory of its own, as a discrete device does. Maps join the two. */
#pragma once

#include "objects.h"

void install_host_cache(cl_icd_dispatch *layer);

/* Where an address in the object's own memory is in the application's. NULL if it is not in there. */
void *in_host_memory(const struct object *object, const void *address);
