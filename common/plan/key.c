#include "common/plan/key.h"

#include "common/plan/probe.h"
#include "common/plan/steps.h"

/* Whether a value is exactly one input, perhaps by way of other columns. */
static gboolean
find_original(const TlCompiler *compiler, const TlMapped *value, guint *input)
{
    *input = value->term.program == NULL ? tl_compiler_original(compiler, value->term.input) : 0;
    return value->term.program == NULL;
}

static gboolean
has_kind(const TlCompiler *compiler, const GArray *values, TlInputKind least, TlInputKind most)
{
    for (guint i = 0; i < values->len; i++) {
        guint input;
        if (find_original(compiler, &g_array_index(values, TlMapped, i), &input) &&
            tl_compiler_input(compiler, input)->kind >= least && tl_compiler_input(compiler, input)->kind <= most)
            return TRUE;
    }
    return FALSE;
}

/* Rows that go to different targets need no telling apart, so the target counts as a part of the key. */
static GArray *
list_values(const TlMappingDraft *draft, gboolean keys_only)
{
    GArray *values = g_array_new(FALSE, FALSE, sizeof(TlMapped));
    for (guint i = 0; i < draft->values->len; i++)
        if (!keys_only || tl_mapping_value(draft, i)->column.key)
            g_array_append_val(values, *tl_mapping_value(draft, i));
    return g_array_append_vals(values, &(TlMapped){.term = draft->target}, 1);
}

static gboolean
tells_times_apart(const TlCompiler *compiler, const GArray *values, TlTime least_step)
{
    return has_kind(compiler, values, TL_INPUT_FRAME_ID, TL_INPUT_FRAME_ID) ||
           (has_kind(compiler, values, TL_INPUT_INDEX, TL_INPUT_INDEX) &&
            has_kind(compiler, values, TL_INPUT_PAGE, TL_INPUT_PAGE_LAST)) ||
           tl_probe_tells_times_apart(compiler, values, least_step);
}

/* Marks the first value that is made from the time alone and is fine enough for the rows. */
static void
mark_time(TlMappingDraft *draft)
{
    for (guint i = 0; i < draft->values->len; i++) {
        TlMapped *value = tl_mapping_value(draft, i);
        if (tl_probe_reads(draft->compiler, &value->term) != TL_READS_TIME)
            continue;
        value->column.key = TRUE;
        g_autoptr(GArray) key = list_values(draft, TRUE);
        if (tells_times_apart(draft->compiler, key, TL_MILLISECOND))
            return;
        value->column.key = FALSE;
    }
}

static void
infer_key(TlMappingDraft *draft)
{
    const TlCompiler *compiler = draft->compiler;
    mark_time(draft);
    for (guint i = 0; i < draft->values->len; i++) {
        TlMapped *value = tl_mapping_value(draft, i);
        guint input;
        if (!find_original(compiler, value, &input))
            continue;
        const TlLineage *lineage = tl_compiler_lineage(compiler, input);
        if (lineage->identity || (lineage->lookup != NULL && lineage->lookup->largest > 1))
            value->column.key = TRUE;
    }
}

/* An inferred key column that can never be null says so, which lets a table have a primary key. */
static void
tighten_key(TlMappingDraft *draft)
{
    const TlCompiler *compiler = draft->compiler;
    for (guint i = 0; i < draft->values->len; i++) {
        TlMapped *value = tl_mapping_value(draft, i);
        guint number;
        if (!value->column.key || !find_original(compiler, value, &number))
            continue;
        const TlInput *input = tl_compiler_input(compiler, number);
        if (input->kind == TL_INPUT_ROW_TIME || (tl_compiler_lineage(compiler, number)->identity &&
                                                 compiler->plan->matches->slots[input->slot].kind == TL_SLOT_ELEMENT))
            value->column.nullable = FALSE;
    }
}

static const char *
advise_adding(const TlMappingDraft *draft, gboolean marked, const char *name, const char *token)
{
    if (draft->mapping->kind == TL_MAP_DOCUMENT)
        return tl_compiler_printf(draft->compiler, "add \"%s\": \"%s\" to the %s", name, token,
                                  marked ? "key" : "document");
    return tl_compiler_printf(draft->compiler, "add the column {\"name\": \"%s\", \"value\": \"%s\"%s}", name, token,
                              marked ? ", \"key\": true" : "");
}

static guint
find_differing_slot(const TlMatches *matches, const guint32 pair[2])
{
    for (guint slot = 0; slot < matches->slot_count; slot++) {
        const TlSlot *rule = &matches->slots[slot];
        if (rule->all || (rule->kind != TL_SLOT_ELEMENT && !rule->wildcard))
            continue;
        const TlMember *a = tl_matches_fill(matches, pair[0], slot)->members;
        const TlMember *b = tl_matches_fill(matches, pair[1], slot)->members;
        if (rule->kind == TL_SLOT_ELEMENT ? a->element != b->element
                                          : a->element == b->element && a->attribute != b->attribute)
            return slot;
    }
    return 0;
}

/* NULL if the values tell the matches apart. */
static const char *
advise_on_matches(const TlMappingDraft *draft, const GArray *values, gboolean marked)
{
    TlCompiler *compiler = draft->compiler;
    const TlMatches *matches = compiler->plan->matches;
    guint32 pair[2];
    if (has_kind(compiler, values, TL_INPUT_FRAME_ID, TL_INPUT_FRAME_ID) ||
        tl_probe_tells_matches_apart(compiler, values, pair))
        return NULL;
    g_autoptr(GString) out = g_string_new("the rows of \"");
    tl_matches_append_label(matches, pair[0], out);
    g_string_append(out, "\" cannot be told from those of \"");
    tl_matches_append_label(matches, pair[1], out);
    g_string_append_c(out, '"');

    guint differing = find_differing_slot(matches, pair);
    for (guint i = 0; i < values->len; i++) {
        guint input;
        const TlMapped *value = &g_array_index(values, TlMapped, i);
        if (value->text != NULL && find_original(compiler, value, &input) &&
            tl_compiler_lineage(compiler, input)->identity) {
            g_string_append_printf(out, ", as %s is the same for both", value->text);
            break;
        }
    }
    const TlSlot *slot = &matches->slots[differing];
    const char *token = tl_compiler_printf(compiler, "[%s.%s]", slot->key, slot->wildcard ? "name" : "path");
    return tl_compiler_printf(compiler, "%s: %s", out->str, advise_adding(draft, marked, slot->key, token));
}

static const char *
advise_on_lookup(const TlMappingDraft *draft, const GArray *key, const TlStep *step, gboolean marked)
{
    TlCompiler *compiler = draft->compiler;
    const TlLookup *table = step->lookup.table;
    g_autofree gboolean *chosen = g_new0(gboolean, table->result_count + 1);
    for (guint i = 0; i < key->len; i++) {
        guint input;
        if (find_original(compiler, &g_array_index(key, TlMapped, i), &input) &&
            tl_compiler_lineage(compiler, input)->lookup == table)
            chosen[tl_compiler_lineage(compiler, input)->result] = TRUE;
    }
    if (!step->lookup.fans_out || tl_lookup_tells_apart(table, chosen))
        return NULL;
    if (draft->mapping->kind == TL_MAP_WRITE_BACK)
        return tl_compiler_printf(compiler,
                                  "%s can give several rows for one key, but a tag has one value at a time: "
                                  "remove the repeats from it",
                                  table->file);
    guint missing = 0;
    for (guint result = 0; result < step->count; result++) {
        if (chosen[result])
            continue;
        chosen[missing = result] = TRUE;
        if (tl_lookup_tells_apart(table, chosen))
            break;
    }
    const char *token = tl_compiler_printf(compiler, "[%s]", step->names[missing]);
    return tl_compiler_printf(compiler, "%s can give several rows for one key, and they cannot be told apart: %s",
                              table->file, advise_adding(draft, marked, step->names[missing], token));
}

static const char *
advise_on_lookups(const TlMappingDraft *draft, const GArray *key, gboolean marked)
{
    const TlPlan *plan = draft->compiler->plan;
    const char *advice = NULL;
    for (guint i = 0; i < plan->step_count && advice == NULL; i++)
        if (plan->steps[i].kind == TL_STEP_LOOKUP)
            advice = advise_on_lookup(draft, key, &plan->steps[i], marked);
    return advice;
}

static void
keep_identity(TlMappingDraft *draft, const GArray *key)
{
    g_autoptr(GArray) identity = g_array_new(TRUE, TRUE, sizeof(const TlValue *));
    for (guint i = 0; i < key->len; i++) {
        const TlTerm *term = &g_array_index(key, TlMapped, i).term;
        const TlValue *constants = tl_compiler_constants(draft->compiler, term);
        if (constants != NULL && term->rate == TL_PER_MATCH)
            g_array_append_val(identity, constants);
    }
    draft->mapping->identity = tl_compiler_keep_array(draft->compiler, g_array_set_size(identity, identity->len + 1));
}

static void
clear_key(TlMappingDraft *draft)
{
    for (guint i = 0; i < draft->values->len; i++)
        tl_mapping_value(draft, i)->column.key = FALSE;
}

static void
warn_of_traps(const TlMappingDraft *draft, const GArray *key)
{
    TlCompiler *compiler = draft->compiler;
    if (compiler->plan->keyed) {
        if (!tells_times_apart(compiler, key, 1))
            tl_problem_warn(compiler->problems, "mapping",
                            "the key's time counts milliseconds, so readings less than one apart would share a key; "
                            "[scope.gmttime] keeps them apart");
        return;
    }
    g_autoptr(GArray) all = list_values(draft, FALSE);
    const char *advice = advise_on_matches(draft, all, FALSE);
    if (advice != NULL)
        tl_problem_warn(compiler->problems, "mapping", "%s", advice);
}

static void
key_pattern(TlMappingDraft *draft, gboolean marked)
{
    TlCompiler *compiler = draft->compiler;
    if (!marked)
        infer_key(draft);
    g_autoptr(GArray) key = list_values(draft, TRUE);
    const char *advice = advise_on_matches(draft, key, marked);
    if (advice == NULL && !tells_times_apart(compiler, key, TL_MILLISECOND))
        advice = tl_compiler_printf(compiler, "the rows of one match cannot be told apart by time: %s",
                                    advise_adding(draft, marked, "time", "[scope.gmttime]"));
    if (advice == NULL)
        advice = advise_on_lookups(draft, key, marked);
    compiler->plan->key_advice = advice;
    compiler->plan->keyed = advice == NULL;
    warn_of_traps(draft, key);
    if (advice == NULL) {
        tighten_key(draft);
        keep_identity(draft, key);
    } else if (!marked) {
        clear_key(draft);
    }
}

/* Rows keep the key of their source while every column of it is written unchanged, and no step multiplies them. */
static gboolean
inherit_key(TlMappingDraft *draft)
{
    const TlCompiler *compiler = draft->compiler;
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < draft->values->len; i++) {
        guint input;
        if (find_original(compiler, tl_mapping_value(draft, i), &input) &&
            tl_compiler_lineage(compiler, input)->source_key)
            tl_mapping_value(draft, i)->column.key = g_hash_table_add(found, GUINT_TO_POINTER(input));
    }
    guint wanted = 0;
    for (guint input = 0; input < compiler->inputs->len; input++)
        wanted += tl_compiler_lineage(compiler, input)->source_key;
    g_autoptr(GArray) key = list_values(draft, TRUE);
    if (wanted > 0 && g_hash_table_size(found) == wanted && advise_on_lookups(draft, key, FALSE) == NULL)
        return TRUE;
    clear_key(draft);
    return FALSE;
}

static void
key_write_back(TlMappingDraft *draft)
{
    TlPlan *plan = draft->compiler->plan;
    g_autoptr(GArray) key = g_array_new(FALSE, FALSE, sizeof(TlMapped));
    if (tl_compiler_has_matches(draft->compiler)) {
        plan->key_advice = advise_on_lookups(draft, key, FALSE);
        keep_identity(draft, g_array_append_vals(key, tl_mapping_value(draft, TL_ENTRY_TAG), 1));
    }
    plan->keyed = plan->key_advice == NULL;
}

void
tl_choose_key(TlMappingDraft *draft)
{
    gboolean marked = FALSE;
    for (guint i = 0; i < draft->values->len; i++)
        marked = marked || tl_mapping_value(draft, i)->column.key;
    draft->compiler->plan->key_marked = marked;
    if (draft->mapping->kind == TL_MAP_WRITE_BACK)
        key_write_back(draft);
    else if (tl_compiler_has_matches(draft->compiler))
        key_pattern(draft, marked);
    else
        draft->compiler->plan->keyed = marked || inherit_key(draft);
}
