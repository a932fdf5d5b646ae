/* Finds the functions that take images or samplers. */
#pragma once

#include "common/tokens.h"

enum kind { OTHER, IMAGE, SAMPLER };

/* A parameter list that declares an image or a sampler. */
struct signature {
    const struct token *name, *close;
    size_t count;
    enum kind kind[MAX_ITEMS];
};

/* A name that a #define or typedef gives to an image or sampler type. */
struct alias {
    const struct token *name;
    enum kind kind;
};

struct scan {
    struct token *tokens; /* ends with a token of length 0 */
    struct alias *aliases;
    struct signature *signatures;
    size_t alias_count, signature_count;
};

bool uses_mipmaps(const struct token *tokens);

/* Signatures may use aliases, so find those first. */
void find_aliases(struct scan *scan);
void find_signatures(struct scan *scan);
