/* OpenCL C source as tokens and parenthesised lists. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define MAX_ITEMS 256

/* A word or a single other character. The source is scanned without being preprocessed. */
struct token {
    const char *start;
    int length;
    bool starts_line;
};

/* A run of tokens: one parameter or one argument. */
struct item {
    const struct token *first, *last;
};

/* The comma-separated contents of a pair of parentheses. */
struct list {
    struct item item[MAX_ITEMS];
    size_t count;
    const struct token *close;
};

/* The array ends with a token of length 0; the caller frees it. */
struct token *tokenise(const char *source);

bool is_word(const struct token *token);
bool begins(const struct token *token, const char *prefix);
bool is(const struct token *token, const char *spelling);
bool same_spelling(const struct token *a, const struct token *b);

/* False unless `open` starts a closed list whose items are all non-empty. */
bool parse_list(const struct token *open, struct list *list);
