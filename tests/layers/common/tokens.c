#include "tokens.h"
#include "text.h"

#include <ctype.h>
#include <string.h>

static bool is_word_char(char c) { return isalnum((unsigned char)c) || c == '_'; }
bool is_word(const struct token *token) { return is_word_char(*token->start); }

bool begins(const struct token *token, const char *prefix)
{
    return (size_t)token->length >= strlen(prefix) && !strncmp(token->start, prefix, strlen(prefix));
}

bool is(const struct token *token, const char *spelling)
{
    return (size_t)token->length == strlen(spelling) && begins(token, spelling);
}

bool same_spelling(const struct token *a, const struct token *b)
{
    return a->length == b->length && !memcmp(a->start, b->start, (size_t)a->length);
}

/* Skips white space, comments and line continuations. */
static const char *skip_blanks(const char *at, bool *saw_newline)
{
    for (;;) {
        if (at[0] == '\\' && (at[1] == '\n' || (at[1] == '\r' && at[2] == '\n'))) {
            at = strchr(at, '\n') + 1;
        } else if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\n");
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else if (isspace((unsigned char)*at)) {
            *saw_newline |= *at++ == '\n';
        } else {
            return at;
        }
    }
}

static const char *token_end(const char *at)
{
    char first = *at;
    if (!first)
        return at;
    at++;
    if (is_word_char(first)) {
        while (is_word_char(*at))
            at++;
    } else if (first == '"' || first == '\'') {
        while (*at && *at != first && *at != '\n')
            at += at[0] == '\\' && at[1] ? 2 : 1;
        at += *at == first;
    }
    return at;
}

struct token *tokenise(const char *source)
{
    struct token *tokens = resize(NULL, (strlen(source) + 1) * sizeof *tokens);
    for (struct token *token = tokens;; token++) {
        token->starts_line = false;
        token->start = skip_blanks(source, &token->starts_line);
        source = token_end(token->start);
        token->length = (int)(source - token->start);
        if (!token->length)
            return tokens;
    }
}

bool parse_list(const struct token *open, struct list *list)
{
    if (!is(open, "("))
        return false;
    list->count = 0;
    const struct token *first = open + 1;
    int depth = 0;
    for (const struct token *token = first; token->length; token++) {
        if (depth == 0 && (is(token, ",") || is(token, ")"))) {
            if (token == first || list->count == MAX_ITEMS)
                return false;
            list->item[list->count++] = (struct item){first, token - 1};
            first = token + 1;
            list->close = token;
            if (is(token, ")"))
                return true;
        } else {
            depth += is(token, "(") + is(token, "{") - is(token, ")") - is(token, "}");
        }
    }
    return false;
}
