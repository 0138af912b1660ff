/* The mapping's "write_back", and the rules that keep a task from feeding on itself or racing itself. */
#include "common/plan/compile_mapping.h"

static int
find_slot(const TlMatches *matches, const char *to)
{
    if (matches == NULL || to == NULL)
        return -1;
    int slot = tl_slot_find(matches, to);
    return slot >= 0 && matches->slots[slot].kind != TL_SLOT_ELEMENT ? slot : -1;
}

void
tl_find_written_slots(const TlMatches *matches, const json_t *mapping, gboolean *written)
{
    size_t i;
    json_t *entry;
    json_array_foreach (json_object_get(mapping, "write_back"), i, entry) {
        int slot = find_slot(matches, json_string_value(json_object_get(entry, "to")));
        if (slot >= 0)
            written[slot] = TRUE;
    }
}

/* The tag of each match, and null where its element has none. */
static TlTerm
compile_slot_tag(TlCompiler *compiler, guint slot, const char *path)
{
    const TlMatches *matches = compiler->plan->matches;
    TlValue *tags = tl_arena_array(compiler->plan->arena, TlValue, matches->count);
    guint32 lacking = 0;
    for (guint32 match = 0; match < matches->count; match++) {
        const TlFill *fill = tl_matches_fill(matches, match, slot);
        guint32 tag = fill->members[0].tag;
        tags[match] = tag != TL_NONE ? tl_string(tl_names_get(matches->tags, tag)) : TL_NULL_VALUE;
        lacking += tag == TL_NONE;
    }
    const char *key = matches->slots[slot].key;
    if (matches->slots[slot].all)
        tl_problem(compiler->problems, path, "\"%s\" holds many attributes; write to a slot that holds one", key);
    else if (lacking == matches->count)
        tl_problem(compiler->problems, path, "\"%s\" has no tag to write to; give its attribute a \"tag\"", key);
    else if (lacking > 0)
        tl_problem_warn(compiler->problems, path, "%u of %u matches have no tag in \"%s\", and write nothing to it",
                        lacking, matches->count, key);
    TlInput input = {.kind = TL_INPUT_CONSTANT, .type = TL_STRING, .rate = TL_PER_MATCH, .constants = tags};
    return tl_compiler_term_of(compiler, tl_compiler_add_input(compiler, input));
}

static void
compile_tag(TlMappingDraft *draft, const char *to, const char *path)
{
    TlCompiler *compiler = draft->compiler;
    gboolean has_matches = tl_compiler_has_matches(compiler);
    int slot = has_matches ? find_slot(compiler->plan->matches, to) : -1;
    guint errors = compiler->problems->errors->len;
    TlTerm term = slot >= 0 ? compile_slot_tag(compiler, (guint)slot, path) : tl_compiler_value(compiler, to, path);
    if (has_matches && to != NULL && errors == compiler->problems->errors->len &&
        tl_compiler_constants(compiler, &term) == NULL)
        tl_problem(
            compiler->problems, path,
            "\"%s\" changes from row to row; give a slot's bare key, or a tag that is fixed for a match, such as "
            "\"[e1.name].Power\"",
            to);
    TlMapped *tag = tl_mapping_add(draft, path, term, path, to);
    tag->column.type = TL_STRING;
    tag->column.nullable = slot >= 0;
}

static void
compile_time(TlMappingDraft *draft, TlSettings *settings, const char *place)
{
    TlCompiler *compiler = draft->compiler;
    const char *path = tl_compiler_printf(compiler, "%s.time", place);
    const char *text = tl_settings_string(settings, "time", NULL);
    if (compiler->pattern != NULL && !compiler->regrouped) {
        if (text != NULL)
            tl_problem(compiler->problems, path, "a pattern's readings are written at their row's time; remove this");
        text = "[scope.gmttime]";
    } else if (text == NULL && tl_scope_find(compiler, "Timestamp") >= 0) {
        text = "[Timestamp]";
    } else if (text == NULL) {
        tl_problem(compiler->problems, path, "records have no time of their own; give one, such as \"[Timestamp]\"");
    }
    TlMapped *time = tl_mapping_add(draft, path, tl_compiler_value(compiler, text, path), path, text);
    time->column.type = TL_TIMESTAMP;
    time->column.nullable = FALSE;
}

static void
compile_entry(TlMappingDraft *draft, json_t *json, const char *place)
{
    TlCompiler *compiler = draft->compiler;
    g_autoptr(TlSettings) settings = tl_settings_open(json, place, compiler->problems);
    const char *to = tl_settings_require(settings, "to") ? tl_settings_string(settings, "to", NULL) : NULL;
    const char *text = tl_settings_require(settings, "value") ? tl_settings_string(settings, "value", NULL) : NULL;
    compile_tag(draft, to, tl_compiler_printf(compiler, "%s.to", place));
    compile_time(draft, settings, place);

    const char *path = tl_compiler_printf(compiler, "%s.value", place);
    TlMapped *value =
        tl_mapping_add(draft, to != NULL ? to : path, tl_compiler_value(compiler, text, path), path, text);
    TlType type = value->column.type;
    if (type > TL_STRING)
        value->column.type = type == TL_INT32 ? TL_INT64 : type == TL_FLOAT ? TL_DOUBLE : TL_STRING;
}

/* By tag: whether a slot that is not written holds it. The caller frees it. */
static gboolean *
find_read_tags(const TlCompiler *compiler)
{
    const TlMatches *matches = compiler->plan->matches;
    gboolean *read = g_new0(gboolean, tl_names_count(matches->tags) + 1);
    for (guint32 match = 0; match < matches->count; match++) {
        for (guint slot = 0; slot < matches->slot_count; slot++) {
            const TlFill *fill = tl_matches_fill(matches, match, slot);
            for (guint32 i = 0; !compiler->written[slot] && i < fill->count; i++)
                if (fill->members[i].tag != TL_NONE)
                    read[fill->members[i].tag] = TRUE;
        }
    }
    return read;
}

static void
check_tags(TlCompiler *compiler, const TlMapped *to, const gboolean *read, TlNames *written)
{
    const TlMatches *matches = compiler->plan->matches;
    const TlValue *tags = tl_compiler_constants(compiler, &to->term);
    for (guint32 match = 0; tags != NULL && match < matches->count; match++) {
        char buffer[TL_VALUE_TEXT_MAX];
        TlText tag = tl_value_show(tags[to->term.rate == TL_PER_RUN ? 0 : match], buffer);
        if (tag.length == 0)
            continue;
        guint32 bound = tl_names_find(matches->tags, tag);
        guint32 before = tl_names_count(written);
        if (bound != TL_NONE && read[bound]) {
            tl_problem(compiler->problems, to->path,
                       "the task reads the tag \"%.*s\", so it may not write it; write to another", TL_TEXT_ARGS(tag));
            return;
        }
        if (tl_names_add(written, tag) < before) {
            tl_problem(
                compiler->problems, to->path,
                "the tag \"%.*s\" would be written twice, by two matches or two entries; give each its own, as in "
                "\"[e1.path].Power\" with the element that varies",
                TL_TEXT_ARGS(tag));
            return;
        }
    }
}

void
tl_compile_write_back(TlMappingDraft *draft, json_t *entries)
{
    TlCompiler *compiler = draft->compiler;
    draft->mapping->kind = TL_MAP_WRITE_BACK;
    compiler->plan->writes_back = TRUE;
    if (json_array_size(entries) == 0 || json_array_size(entries) > TL_COLUMNS_MAX) {
        tl_problem(compiler->problems, "mapping.write_back",
                   "must be an array of 1 to %d objects such as {\"value\": \"[y1]\", \"to\": \"a4\"}", TL_COLUMNS_MAX);
        return;
    }
    size_t i;
    json_t *entry;
    json_array_foreach (entries, i, entry)
        compile_entry(draft, entry, tl_compiler_printf(compiler, "mapping.write_back[%zu]", i));
    if (!tl_compiler_has_matches(compiler))
        return;
    g_autofree gboolean *read = find_read_tags(compiler);
    g_autoptr(TlNames) written = tl_names_new(FALSE);
    for (guint value = TL_ENTRY_TAG; value < draft->values->len; value += TL_ENTRY_WIDTH)
        check_tags(compiler, tl_mapping_value(draft, value), read, written);
}
