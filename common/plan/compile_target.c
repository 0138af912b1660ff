/* The mapping's "name" and "preset": the table, topic or file of each row. */
#include "common/plan/compile_mapping.h"
#include "common/plan/probe.h"

enum {
    DAY_UTC,
    DAY_LOCAL,
    FOLDERS,
    ASSET,
    FIXED
};
static const char *const presets[] = {"day_utc", "day_local", "folders", "asset", "fixed", NULL};

static char *
as_literal(const char *text)
{
    GString *out = g_string_new(text);
    g_string_replace(out, "[", "[[", 0);
    g_string_replace(out, "]", "]]", 0);
    return g_string_free(out, FALSE);
}

/* The element slot that takes the most values: in a pairing, the one that varies. */
static const char *
find_asset_slot(const TlMatches *matches)
{
    const char *key = NULL;
    guint most = 0;
    for (guint slot = 0; slot < matches->slot_count; slot++) {
        if (matches->slots[slot].kind != TL_SLOT_ELEMENT || matches->slots[slot].all)
            continue;
        g_autoptr(GHashTable) elements = g_hash_table_new(NULL, NULL);
        for (guint32 match = 0; match < matches->count; match++)
            g_hash_table_add(elements, (void *)tl_matches_fill(matches, match, slot)->members[0].element);
        if (g_hash_table_size(elements) >= most) {
            most = g_hash_table_size(elements);
            key = matches->slots[slot].key;
        }
    }
    return key;
}

static char *
expand_asset(TlCompiler *compiler, TlSettings *settings, const char *base)
{
    const char *key = tl_compiler_has_matches(compiler) ? find_asset_slot(compiler->plan->matches) : NULL;
    if (key != NULL)
        return g_strdup_printf("%s/[%s.path]", base, key);
    if (compiler->pattern == NULL || compiler->plan->matches != NULL)
        tl_settings_problem(
            settings, "preset",
            "\"asset\" needs a pattern with an element slot; to split records, use {\"value\": \"[Column]\"}");
    return g_strdup(base);
}

static char *
expand_preset(TlCompiler *compiler, TlSettings *settings, const char *base)
{
    if (json_is_object(tl_settings_json(settings, "preset"))) {
        g_autoptr(TlSettings) preset = tl_settings_child(settings, "preset");
        tl_settings_require(preset, "value");
        return g_strdup_printf("%s_%s", base, tl_settings_string(preset, "value", ""));
    }
    const char *clock = compiler->pattern != NULL && !compiler->regrouped ? "scope" : "run";
    switch (tl_settings_choice(settings, "preset", presets, FIXED)) {
    case DAY_UTC:
        return g_strdup_printf("%s_[%s.gmttime.Format=yyyyMMdd]", base, clock);
    case DAY_LOCAL:
        return g_strdup_printf("%s_[%s.lcltime.Format=yyyyMMdd]", base, clock);
    case FOLDERS:
        return g_strdup_printf("[%s.gmttime.Format=yyyy'/'MM'/'dd]/%s", clock, base);
    case ASSET:
        return expand_asset(compiler, settings, base);
    default:
        return g_strdup(base);
    }
}

/* Either slash makes a folder, outside tokens. */
static void
turn_backslashes(char *text)
{
    gboolean in_token = FALSE;
    for (; *text != '\0'; text++) {
        if (!in_token && text[0] == '[' && text[1] == '[')
            text++;
        else if (*text == '[' || *text == ']')
            in_token = *text == '[';
        else if (!in_token && *text == '\\')
            *text = '/';
    }
}

static gboolean
changes_with_readings(const TlCompiler *compiler, const TlTerm *term)
{
    guint count;
    const guint *inputs = tl_term_inputs(term, &count);
    for (guint i = 0; i < count; i++) {
        const TlInput *input = tl_compiler_input(compiler, inputs[i]);
        if ((input->kind == TL_INPUT_SLOT_VALUE && input->type == TL_DOUBLE) || input->kind == TL_INPUT_INDEX ||
            input->kind == TL_INPUT_FRAME_ID || input->kind == TL_INPUT_FRAME_DURATION)
            return TRUE;
    }
    return FALSE;
}

static void
check_rate(TlCompiler *compiler, const TlTerm *term, const char *text, const char *path)
{
    guint count;
    const guint *inputs = tl_term_inputs(term, &count);
    for (guint i = 0; i < count; i++) {
        if (tl_compiler_lineage(compiler, inputs[i])->calculated) {
            tl_problem(compiler->problems, path,
                       "\"%s\" reads a calculated column, which a target's name cannot; use a slot, the time, a field "
                       "or a lookup's result",
                       text);
            return;
        }
    }
    if (changes_with_readings(compiler, term))
        tl_problem_warn(compiler->problems, path,
                        "\"%s\" changes with almost every row, and each name is a new target; name an asset or a day",
                        text);
    else if (tl_compiler_has_matches(compiler) && tl_probe_changes_within_hour(compiler, term))
        tl_problem_warn(
            compiler->problems, path,
            "\"%s\" changes with almost every row, and each name is a new target; format the time down to a "
            "day or an hour, as in [scope.gmttime.Format=yyyyMMdd]",
            text);
}

void
tl_compile_target(TlMappingDraft *draft, TlSettings *settings)
{
    TlCompiler *compiler = draft->compiler;
    g_autofree char *task_name = as_literal(compiler->plan->name);
    const char *name = tl_settings_string(settings, "name", task_name);
    gboolean has_preset = tl_settings_json(settings, "preset") != NULL;
    g_autofree char *text = expand_preset(compiler, settings, name);
    turn_backslashes(text);
    const char *path = has_preset ? "mapping.preset" : "mapping.name";
    draft->target = tl_compiler_value(compiler, text, path);
    check_rate(compiler, &draft->target, text, path);
    draft->mapping->named_by_run = g_regex_match_simple("\\[run\\.(gmt|lcl|utc)", text, G_REGEX_CASELESS, 0);

    const TlValue *constants = tl_compiler_constants(compiler, &draft->target);
    if (constants == NULL || draft->target.rate != TL_PER_RUN) {
        TlTerm *target = tl_compiler_alloc(compiler, sizeof *target);
        *target = draft->target;
        draft->mapping->target = target;
        return;
    }
    if (tl_compiler_input(compiler, draft->target.input)->kind == TL_INPUT_CONSTANT)
        tl_compiler_input(compiler, draft->target.input)->kind = TL_INPUT_FOLDED;
    char buffer[TL_VALUE_TEXT_MAX];
    TlText fixed = tl_value_show(constants[0], buffer);
    compiler->plan->target = tl_arena_copy(compiler->plan->arena, fixed.data, fixed.length);
    if (fixed.length == 0)
        tl_problem(compiler->problems, path, "a target's name cannot be empty");
}
