/* The OpenCL C that goes before a program's source. */
#pragma once

#include "common/text.h"

/* Appends wrappers for those built-ins and image types that `source` and the faults both need. */
void append_prelude(struct text *out, const char *source);

/* For a module, which has no macros: what goes before a function's name in calls of it. It may be empty. */
const char *redirection_of(const char *function);

/* For a module too: the CLK_ bits that a constant sampler ends up with. */
unsigned module_sampler(unsigned bits);
