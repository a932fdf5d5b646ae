/* The OpenCL C that goes before a program's source. */
#pragma once

#include "common/text.h"

/* Appends wrappers for those built-ins and image types that `source` and the faults both need. */
void append_prelude(struct text *out, const char *source);
