#include "common/plan/binder.h"

#include "common/base/error.h"
#include "common/base/hint.h"

/* For the inputs that their fields alone tell apart. */
static guint
share_plain(TlCompiler *compiler, TlInput input)
{
    g_autofree char *key = g_strdup_printf("%d %d %u %d %d %s", input.kind, input.type, input.slot, input.form,
                                           input.previous, input.name != NULL ? input.name : "");
    return tl_compiler_share(compiler, key, input);
}

guint
tl_bind_field(TlCompiler *compiler, const char *name)
{
    const char *kept = tl_compiler_printf(compiler, "%s", name);
    return share_plain(compiler, (TlInput){.kind = TL_INPUT_FIELD, .rate = TL_PER_ROW, .name = kept});
}

guint
tl_bind_unknown(TlCompiler *compiler)
{
    return tl_bind_field(compiler, "");
}

static gboolean
require_zone(const TlCompiler *compiler, const TlProperty *property, GError **error)
{
    return property->id != TL_PROPERTY_LCLTIME || compiler->zone_stated ||
           tl_fail(error, TL_ERROR_INVALID,
                   "lcltime needs the task to state its \"timezone\", such as \"Europe/Berlin\" or \"local\"");
}

static TlTimeForm
time_form(const TlProperty *property)
{
    return tl_property_is_time(property) ? (TlTimeForm)(property->id - TL_PROPERTY_GMTTIME) : TL_AS_GMTTIME;
}

gboolean
tl_bind_plain(TlCompiler *compiler, TlInput plain, const TlProperty *property, guint *input, GError **error)
{
    if (property->type != TL_NULL)
        plain.type = property->type;
    plain.rate = property->rate;
    plain.form = time_form(property);
    *input = share_plain(compiler, plain);
    return require_zone(compiler, property, error);
}

static gboolean
bind_run(TlCompiler *compiler, const char *name, guint *input, GError **error)
{
    const TlPlan *plan = compiler->plan;
    const TlProperty *property = tl_property_find(TL_KEY_RUN, name, error);
    if (property == NULL)
        return FALSE;
    *input = tl_compiler_add_constant(compiler, tl_property_is_time(property)
                                                    ? tl_time_value(plan->bundle->now, time_form(property), plan->zone)
                                                    : tl_string(tl_text(plan->name)));
    return require_zone(compiler, property, error);
}

static TlInputKind
kind_of_row_property(TlPropertyId id)
{
    switch (id) {
    case TL_PROPERTY_PAGE:
        return TL_INPUT_PAGE;
    case TL_PROPERTY_FIRSTUTC:
        return TL_INPUT_PAGE_FIRST;
    case TL_PROPERTY_LASTUTC:
        return TL_INPUT_PAGE_LAST;
    case TL_PROPERTY_INDEX:
        return TL_INPUT_INDEX;
    case TL_PROPERTY_NAME:
        return TL_INPUT_FRAME_NAME;
    case TL_PROPERTY_ID:
        return TL_INPUT_FRAME_ID;
    case TL_PROPERTY_VALUE:
        return TL_INPUT_FRAME_VALUE;
    case TL_PROPERTY_ENDTIME:
        return TL_INPUT_FRAME_END;
    case TL_PROPERTY_DURATION:
        return TL_INPUT_FRAME_DURATION;
    default:
        return TL_INPUT_ROW_TIME;
    }
}

/* A property of the scope or of the frame. */
static gboolean
bind_row(TlCompiler *compiler, TlKeyKind key, const char *name, guint *input, GError **error)
{
    if (key == TL_KEY_FRAME && !compiler->has_frames)
        return tl_fail(error, TL_ERROR_INVALID, "tf1 is the row's event frame, but \"rows\" has no \"frames\"");
    const TlProperty *property = tl_property_find(key, name, error);
    if (property == NULL)
        return FALSE;
    TlInput plain = {.kind = kind_of_row_property(property->id)};
    const TlTimeline *timeline = compiler->plan->timeline;
    if (plain.kind == TL_INPUT_FRAME_VALUE && timeline != NULL && timeline->frames.condition != NULL)
        plain.type = tl_program_type(timeline->frames.condition);
    return tl_bind_plain(compiler, plain, property, input, error);
}

static gboolean
bind_column(TlCompiler *compiler, int number, const char *name, guint *input, GError **error)
{
    const TlKnownColumn *column = tl_compiler_column(compiler, (guint)number);
    const TlProperty *property = tl_property_find(TL_KEY_COLUMN, name, error);
    if (property == NULL)
        return FALSE;
    *input = column->input;
    if (property->id == TL_PROPERTY_QUALITY) {
        TlInput quality = {
            .kind = TL_INPUT_COLUMN_QUALITY, .type = TL_STRING, .rate = TL_PER_ROW, .name = column->name};
        *input = tl_compiler_add_input(compiler, quality);
        tl_compiler_lineage(compiler, *input)->calculated = tl_compiler_lineage(compiler, column->input)->calculated;
    }
    return TRUE;
}

static gboolean
has_property(TlKeyKind key, const char *name)
{
    return tl_property_find(key, name, NULL) != NULL;
}

static gboolean
is_scope_key(const char *key)
{
    return g_ascii_strcasecmp(key, "scope") == 0 || g_ascii_strcasecmp(key, "global") == 0;
}

static gboolean
is_pattern_key(const TlCompiler *compiler, const char *key)
{
    const char *slot;
    json_t *value;
    json_object_foreach (compiler->pattern, slot, value)
        if (g_ascii_strcasecmp(slot, key) == 0)
            return TRUE;
    return compiler->pattern != NULL && (is_scope_key(key) || g_ascii_strcasecmp(key, "tf1") == 0);
}

static gboolean
unknown_key(const TlCompiler *compiler, const char *key, GError **error)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    const char *slot;
    json_t *value;
    if (!compiler->regrouped)
        json_object_foreach (compiler->pattern, slot, value)
            g_ptr_array_add(keys, (char *)slot);
    for (guint i = 0; i < compiler->columns->len; i++)
        g_ptr_array_add(keys, (char *)tl_compiler_column(compiler, i)->name);
    if (tl_compiler_has_matches(compiler))
        g_ptr_array_add(keys, "scope");
    if (compiler->has_frames)
        g_ptr_array_add(keys, "tf1");
    g_ptr_array_add(keys, "run");
    g_autofree char *hint = tl_hint(key, keys, "keys");
    return tl_fail(error, TL_ERROR_INVALID, "no slot or column is called \"%s\" at this point%s", key, hint);
}

static gboolean
bind_pattern_key(TlCompiler *compiler, const char *key, const char *property, const TlToken *token, guint *input,
                 GError **error)
{
    if (compiler->regrouped)
        return tl_fail(error, TL_ERROR_INVALID,
                       "after a transpose, rows have only their columns: put %s in one with add_column before it",
                       token->text);
    if (compiler->plan->matches == NULL) {
        *input = tl_bind_unknown(compiler);
        return TRUE;
    }
    int slot = tl_slot_find(compiler->plan->matches, key);
    if (slot >= 0)
        return tl_bind_slot(compiler, (guint)slot, property, token, input, error);
    return bind_row(compiler, is_scope_key(key) ? TL_KEY_SCOPE : TL_KEY_FRAME, property, input, error);
}

/* A column hides a slot of its name, unless only the slot is spelt exactly so. */
static int
find_column(const TlCompiler *compiler, const char *name)
{
    int found = tl_scope_find(compiler, name);
    if (found < 0 || compiler->regrouped || strcmp(tl_compiler_column(compiler, (guint)found)->name, name) == 0)
        return found;
    return json_object_get(compiler->pattern, name) != NULL ? -1 : found;
}

static gboolean
bind_name(TlCompiler *compiler, const TlToken *token, guint *input, gboolean *is_slot, GError **error)
{
    int column = find_column(compiler, token->name);
    if (column >= 0)
        return bind_column(compiler, column, "value", input, error);

    const char *dot = strrchr(token->name, '.');
    g_autofree char *key = dot != NULL ? g_strndup(token->name, (size_t)(dot - token->name)) : g_strdup(token->name);
    const char *property = dot != NULL ? dot + 1 : "value";
    gboolean open = tl_scope_is_open_to(compiler, token->name);
    column = find_column(compiler, key);
    if (column >= 0 && has_property(TL_KEY_COLUMN, property))
        return bind_column(compiler, column, property, input, error);

    /* A step may have named its columns after a slot, as split_column does with "mode.1". */
    gboolean whole_name_is_data = open && (compiler->regrouped ? dot == NULL
                                                               : !tl_scope_is_open_to(compiler, key) &&
                                                                     !has_property(TL_KEY_ATTRIBUTE, property));
    if (is_pattern_key(compiler, key) && !whole_name_is_data) {
        *is_slot = compiler->plan->matches == NULL || tl_slot_find(compiler->plan->matches, key) >= 0;
        return bind_pattern_key(compiler, key, property, token, input, error);
    }
    if (g_ascii_strcasecmp(key, "run") == 0 && (!open || has_property(TL_KEY_RUN, property)))
        return bind_run(compiler, property, input, error);
    if (is_scope_key(key) && has_property(TL_KEY_SCOPE, property))
        return tl_fail(error, TL_ERROR_INVALID,
                       "only the rows of a pattern have a scope: read a field of the record, or [run.gmttime]");
    if (open) {
        *input = tl_bind_field(compiler, token->name);
        return TRUE;
    }
    return column >= 0 ? bind_column(compiler, column, property, input, error) : unknown_key(compiler, key, error);
}

gboolean
tl_bind_token(void *user, const TlToken *token, TlBinding *binding, GError **error)
{
    TlCompiler *compiler = user;
    gboolean is_slot = FALSE;
    if (!bind_name(compiler, token, &binding->input, &is_slot, error))
        return FALSE;
    if (!is_slot && token->uom != NULL)
        return tl_fail(error, TL_ERROR_INVALID,
                       "only a slot has a unit to convert from; use convert([%s], 'FROM', '%s')", token->name,
                       token->uom);
    if (!is_slot && token->rollup != TL_ROLLUP_NONE)
        return tl_fail(error, TL_ERROR_INVALID,
                       "\"%s\" is one value: a roll-up reads an attribute of an element slot with \"all\": true",
                       token->name);
    TlInput *input = tl_compiler_input(compiler, binding->input);
    if (compiler->in_timeline)
        input->last_use = 1;
    binding->type = input->type;
    binding->rate = input->rate;
    return TRUE;
}

static json_t *
type_json(TlType type)
{
    return type != TL_NULL ? json_string(tl_type_name(type)) : json_null();
}

static void
list_tokens(json_t *list, TlKeyKind kind, const char *key, TlType own_type)
{
    const TlKeyInfo *info = tl_key_info(kind);
    for (const TlProperty *property = info->properties; property < info->properties + info->count; property++) {
        json_t *token = property->id == TL_PROPERTY_VALUE && kind != TL_KEY_FRAME
                            ? json_sprintf("[%s]", key)
                            : json_sprintf("[%s.%s]", key, property->name);
        json_array_append_new(list, json_pack("{so ss ss so ss}", "token", token, "key", key, "kind", info->name,
                                              "type", type_json(property->type != TL_NULL ? property->type : own_type),
                                              "rate", tl_rate_name(property->rate)));
    }
}

json_t *
tl_bind_describe_scope(const TlCompiler *compiler)
{
    json_t *tokens = json_array();
    json_t *columns = json_array();
    if (tl_compiler_has_matches(compiler)) {
        const TlMatches *matches = compiler->plan->matches;
        for (const TlSlot *slot = matches->slots; slot < matches->slots + matches->slot_count; slot++)
            list_tokens(tokens, tl_slot_key_kind(slot), slot->key, tl_sample_type(slot->sample, slot->datatype));
        list_tokens(tokens, TL_KEY_SCOPE, "scope", TL_NULL);
        if (compiler->has_frames)
            list_tokens(tokens, TL_KEY_FRAME, "tf1", TL_NULL);
    }
    for (guint i = 0; i < compiler->columns->len; i++) {
        const TlKnownColumn *column = tl_compiler_column(compiler, i);
        TlType type = tl_compiler_input(compiler, column->input)->type;
        list_tokens(tokens, TL_KEY_COLUMN, column->name, type);
        json_array_append_new(columns, json_pack("{ss so}", "name", column->name, "type", type_json(type)));
    }
    list_tokens(tokens, TL_KEY_RUN, "run", TL_NULL);
    return json_pack("{so so}", "tokens", tokens, "columns", columns);
}
