#include "scan.h"
#include "common/text.h"

#include <string.h>

bool uses_mipmaps(const struct token *tokens)
{
    struct list call;
    for (const struct token *token = tokens; token->length; token++) {
        bool is_access = begins(token, "read_image") || begins(token, "write_image");
        if (begins(token, "cl_khr_mipmap_image") || is(token, "get_image_num_mip_levels")
            || (is_access && token->length <= (int)strlen("write_imageui")
                && parse_list(token + 1, &call) && call.count >= 4))
            return true;
    }
    return false;
}

static enum kind kind_of_word(const struct scan *scan, const struct token *word)
{
    static const char *const image_words[] = {
        "image1d_t", "image1d_array_t", "image1d_buffer_t", "image2d_t", "image2d_array_t",
        "image2d_depth_t", "image2d_array_depth_t", "image3d_t",
        "read_only", "write_only", "read_write", "__read_only", "__write_only", "__read_write",
    };
    for (size_t i = 0; i < COUNT_OF(image_words); i++)
        if (is(word, image_words[i]))
            return IMAGE;
    for (size_t i = 0; i < scan->alias_count; i++)
        if (same_spelling(word, scan->aliases[i].name))
            return scan->aliases[i].kind;
    return is(word, "sampler_t") ? SAMPLER : OTHER;
}

/* The kind of type that the tokens from `first` up to, not including, `end` spell. */
static enum kind kind_of_type(const struct scan *scan, const struct token *first,
                              const struct token *end)
{
    enum kind kind = OTHER;
    for (const struct token *token = first; token < end; token++) {
        if (!is_word(token) || is(token, "pipe"))
            return OTHER;
        if (kind == OTHER)
            kind = kind_of_word(scan, token);
    }
    return kind;
}

static enum kind kind_of_parameter(const struct scan *scan, struct item parameter)
{
    bool is_named = is_word(parameter.last) && kind_of_word(scan, parameter.last) == OTHER;
    return is_named ? kind_of_type(scan, parameter.first, parameter.last) : OTHER;
}

void find_aliases(struct scan *scan)
{
    for (const struct token *token = scan->tokens; token->length; token++) {
        const struct token *end = token + 1;
        struct alias alias = {NULL, OTHER};
        if (is(token, "#") && is(token + 1, "define") && is_word(token + 2)) {
            while (end->length && !end->starts_line)
                end++;
            alias = (struct alias){token + 2, kind_of_type(scan, token + 3, end)};
        } else if (is(token, "typedef")) {
            while (is_word(end))
                end++;
            if (is(end, ";"))
                alias = (struct alias){end - 1, kind_of_type(scan, token + 1, end - 1)};
        }
        if (alias.kind != OTHER) {
            scan->aliases = resize(scan->aliases, (scan->alias_count + 1) * sizeof alias);
            scan->aliases[scan->alias_count++] = alias;
        }
    }
}

void find_signatures(struct scan *scan)
{
    struct list list;
    for (const struct token *token = scan->tokens; token->length; token++) {
        if (!parse_list(token + 1, &list))
            continue;
        struct signature signature = {.name = token, .close = list.close, .count = list.count};
        bool is_signature = false;
        for (size_t i = 0; i < list.count; i++) {
            signature.kind[i] = kind_of_parameter(scan, list.item[i]);
            is_signature |= signature.kind[i] != OTHER;
        }
        if (is_signature) {
            scan->signatures = resize(scan->signatures,
                                      (scan->signature_count + 1) * sizeof signature);
            scan->signatures[scan->signature_count++] = signature;
        }
    }
}
