#include "rewrite.h"
#include "mip.h"

EMBED(fixed_prelude, "mip/prelude.cl");

/* Replaces a built-in by a macro that picks its form by the number of arguments. */
static void append_builtin(struct text *out, const char *name, const char *forms, bool may_blend)
{
    static const char define[] =
        "#define %s(...) MIP__SIXTH(__VA_ARGS__, %s, MIP__NATIVE, MIP__NATIVE, ~, ~)"
        "(%s%s, %d, __VA_ARGS__)\n";
    /* PoCL's built-ins are already macros, for functions that carry a prefix. */
    append(out, "#ifdef %s\n#undef %s\n", name, name);
    append(out, define, name, forms, "_cl_", name, may_blend);
    append(out, "#else\n");
    append(out, define, name, forms, "", name, may_blend);
    append(out, "#endif\n");
}

static void append_level_macros(struct text *out, size_t slots)
{
    append(out, "#define MIP__IMAGE_PARAMS(type, image) int MIP__COUNT(image)");
    for (size_t i = 1; i < slots; i++)
        append(out, ", type MIP__JOIN(image, __mip_%zu)", i);
    append(out, "\n#define MIP__LEVELS(image) MIP__COUNT(image)");
    for (size_t i = 1; i < slots; i++)
        append(out, ", MIP__JOIN(image, __mip_%zu)", i);
    append(out, "\n#define MIP__ON_LEVEL(level, call, image, a, b) switch (level) {");
    for (size_t i = 1; i < slots; i++)
        append(out, " case %zu: call(MIP__JOIN(image, __mip_%zu), a, b); break;", i, i);
    append(out, " default: call(image, a, b); }\n");
}

/* The constant serves functions where a sampler of the same name is not a parameter. */
static void append_sampler_names(struct text *out, const struct scan *scan)
{
    struct list list;
    for (size_t s = 0; s < scan->signature_count; s++) {
        parse_list(scan->signatures[s].name + 1, &list);
        for (size_t i = 0; i < list.count; i++) {
            if (scan->signatures[s].kind[i] != SAMPLER)
                continue;
            int length = list.item[i].last->length;
            const char *name = list.item[i].last->start;
            append(out, "#ifndef MIP__SAMPLER_%.*s\n", length, name);
            append(out, "#define MIP__SAMPLER_%.*s ~, %.*s__mip_sampling\n", length, name, length, name);
            append(out, "static __constant float4 %.*s__mip_sampling __attribute__((unused))"
                        " = MIP__DEFAULT_SAMPLING;\n#endif\n", length, name);
        }
    }
}

void append_prelude(struct text *out, const struct scan *scan, size_t slots)
{
    static const char read_forms[] = "MIP__READ_GRADIENT, MIP__READ_LOD";
    static const char write_forms[] = "MIP__NATIVE, MIP__WRITE_LOD";

    append(out, "%s#define MIP__ARRAY_INDEX(index, size) %s\n", REWRITTEN_MARK,
           normalise_array_index ? "((clamp(rint(index), 0.0f, size - 1.0f) + 0.25f) / size)"
                                 : "index");
    append(out, "%s", fixed_prelude);
    append(out, "#define MIP__READ_FAULT(lod) %s\n",
           fault == READ_IGNORES_LOD                ? "0.0f"
           : fault == NEGATIVE_LOD_TAKES_LAST_LEVEL ? "((lod) < 0.0f ? MAXFLOAT : (lod))"
                                                    : "(lod)");
    append(out, "#define MIP__EXPLICIT_SAMPLING(sampling) %s\n",
           fault == EXPLICIT_LOD_IGNORES_MINIMUM ? "(float4)(0.0f, (sampling).yzw)" : "sampling");
    append(out, "#define MIP__COMBINE(x, y) %s\n",
           fault == GRADIENTS_AVERAGED ? "(0.5f * (x + y))" : "fmax(x, y)");
    append(out, "#define MIP__WRITE_FAULT(lod) (lod - %d)\n", fault == WRITE_LOD_OFF_BY_ONE);
    append_level_macros(out, slots);
    append_sampler_names(out, scan);
    append_builtin(out, "read_imagef", read_forms, true);
    append_builtin(out, "read_imagei", read_forms, false);
    append_builtin(out, "read_imageui", read_forms, false);
    append_builtin(out, "write_imagef", write_forms, false);
    append_builtin(out, "write_imagei", write_forms, false);
    append_builtin(out, "write_imageui", write_forms, false);
    append(out, "#line 1\n");
}

/* Copies tokens onto one line, keeping together those that touch in the source. */
static void append_tokens(struct text *out, const struct token *first, const struct token *last)
{
    for (const struct token *token = first; token <= last; token++) {
        bool apart = token != first && token[-1].start + token[-1].length != token->start;
        append(out, "%s%.*s", apart ? " " : "", token->length, token->start);
    }
}

static void append_hidden_parameters(struct text *out, const struct signature *signature,
                                     const struct list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        if (signature->kind[i] == OTHER)
            continue;
        append(out, ", MIP__%s_PARAMS(", signature->kind[i] == IMAGE ? "IMAGE" : "SAMPLER");
        append_tokens(out, list->item[i].first, list->item[i].last - 1);
        append(out, ", %.*s)", list->item[i].last->length, list->item[i].last->start);
    }
}

static void append_hidden_arguments(struct text *out, const struct signature *callee,
                                    const struct list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        if (callee->kind[i] == OTHER)
            continue;
        append(out, ", MIP__%s(", callee->kind[i] == IMAGE ? "LEVELS" : "SAMPLING");
        append_tokens(out, list->item[i].first, list->item[i].last);
        append(out, ")");
    }
}

/* Writes what has to be added to the list that follows `name`, if anything. */
static void append_hidden_items(struct text *out, const struct scan *scan,
                                const struct token *name, const struct list *list)
{
    const struct signature *callee = NULL;
    for (size_t i = 0; i < scan->signature_count; i++) {
        const struct signature *signature = &scan->signatures[i];
        if (signature->name == name) {
            append_hidden_parameters(out, signature, list);
            return;
        }
        if (is_word(name) && same_spelling(signature->name, name) && signature->count == list->count)
            callee = signature;
    }
    if (callee)
        append_hidden_arguments(out, callee, list);
}

static const struct token *matching_open(const struct token *tokens, const struct token *close)
{
    int depth = 0;
    for (const struct token *token = close; token > tokens; token--) {
        depth += is(token, ")") - is(token, "(");
        if (depth == 0)
            return token;
    }
    return NULL;
}

void append_rewritten(struct text *out, const struct scan *scan, const char *source)
{
    struct list list;
    for (const struct token *token = scan->tokens; token->length; token++) {
        const struct token *open = is(token, ")") ? matching_open(scan->tokens, token) : NULL;
        if (open && parse_list(open, &list)) {
            append_bytes(out, source, (size_t)(token->start - source));
            source = token->start;
            append_hidden_items(out, scan, open - 1, &list);
        }
    }
    append(out, "%s", source);
}
