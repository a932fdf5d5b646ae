/* Adds the hidden parameters, and the macros that use them, to a program's source. */
#pragma once

#include "common/text.h"
#include "scan.h"

/* `slots` is the number of levels that each image parameter carries. */
void append_prelude(struct text *out, const struct scan *scan, size_t slots);
void append_rewritten(struct text *out, const struct scan *scan, const char *source);
