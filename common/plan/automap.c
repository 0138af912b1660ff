#include "common/plan/automap.h"

#include "common/plan/binder.h"
#include "common/plan/compile_mapping.h"

/* An incoming name is the table's with this before and after it. */
typedef struct {
    const char *by;
    TlText before, after;
} Rule;

typedef struct {
    TlMappingDraft *draft;
    json_t *columns; /* The table's. */
    TlNames *names;  /* Theirs, numbered alike. */
    GArray *rules;
    GArray *incoming;         /* TlMapped */
    gboolean *taken, *used;   /* By the table's column, and by the incoming one. */
    const char **refused;     /* By the table's column: why one of a fitting name was not taken. */
    const char **passed_over; /* The same, by the incoming one. */
    json_t *mapped, *unmapped;
} Automap;

static gboolean
flag(const json_t *column, const char *key)
{
    return json_is_true(json_object_get(column, key));
}

static const char *
text_of(const json_t *column, const char *key)
{
    const char *text = json_string_value(json_object_get(column, key));
    return text != NULL ? text : "";
}

static TlType
type_of(const json_t *column)
{
    TlType type;
    return tl_type_from_name(text_of(column, "type"), &type) ? type : TL_NULL;
}

static TlText
without_joints(TlText text)
{
    while (text.length > 0 && text.data[0] == '_')
        text = (TlText){text.data + 1, text.length - 1};
    while (text.length > 0 && text.data[text.length - 1] == '_')
        text.length--;
    return text;
}

static void
add_rule(GArray *rules, const char *by, TlText before, TlText after)
{
    Rule rule = {by, without_joints(before), without_joints(after)};
    g_array_append_val(rules, rule);
}

static void
read_rules(TlCompiler *compiler, json_t *options, GArray *rules)
{
    const TlText none = {"", 0};
    add_rule(rules, "name", none, none);
    if (tl_json_says(options, TRUE))
        return;
    g_autoptr(TlSettings) settings = tl_settings_open(options, "mapping.automap", compiler->problems);
    const char *prefix = tl_settings_string(settings, "prefix", NULL);
    const char *postfix = tl_settings_string(settings, "postfix", NULL);
    const char *expression = tl_settings_string(settings, "expression", NULL);
    if (prefix != NULL)
        add_rule(rules, "prefix", tl_text(prefix), none);
    if (postfix != NULL)
        add_rule(rules, "postfix", none, tl_text(postfix));
    if (prefix != NULL && postfix != NULL)
        add_rule(rules, "prefix and postfix", tl_text(prefix), tl_text(postfix));
    const char *hole = expression != NULL ? strstr(expression, "$1") : NULL;
    if (hole != NULL)
        add_rule(rules, "expression", (TlText){expression, (size_t)(hole - expression)}, tl_text(hole + 2));
    else if (expression != NULL)
        tl_settings_problem(settings, "expression",
                            "\"%s\" needs $1 where the table's column name stands, as in \"Device_$1_Fahrenheit\"",
                            expression);
}

/* The table's column that a rule makes of an incoming name, or TL_NONE. */
static guint32
apply_rule(const Automap *self, const Rule *rule, TlText name)
{
    size_t around = rule->before.length + rule->after.length;
    if (around == 0)
        return tl_names_find(self->names, name);
    name = without_joints(name);
    if (name.length <= around || !tl_text_equal_fold((TlText){name.data, rule->before.length}, rule->before) ||
        !tl_text_equal_fold((TlText){name.data + name.length - rule->after.length, rule->after.length}, rule->after))
        return TL_NONE;
    return tl_names_find(self->names, without_joints((TlText){name.data + rule->before.length, name.length - around}));
}

static gboolean
is_lossless(TlType from, const json_t *column)
{
    TlType to = type_of(column);
    if (json_object_get(column, "type") == NULL)
        return from == TL_STRING || from == TL_NULL;
    if (from == TL_NULL || from == to || tl_type_is_text(to))
        return TRUE;
    if (to == TL_NULL)
        return tl_type_is_number(from);
    return (from == TL_BOOLEAN && tl_type_is_integer(to)) ||
           (from == TL_INT32 && (to == TL_INT64 || to == TL_DOUBLE)) || (from == TL_FLOAT && to == TL_DOUBLE) ||
           (from == TL_DATE && to == TL_TIMESTAMP);
}

static void
report_mapped(Automap *self, guint32 number, const char *from, const char *value, const char *by)
{
    const json_t *column = json_array_get(self->columns, number);
    self->taken[number] = TRUE;
    json_array_append_new(self->mapped, json_pack("{ss ss ss ss? ss}", "column", text_of(column, "name"), "type",
                                                  text_of(column, "sql_type"), "from", from, "value", value, "by", by));
}

static void
take(Automap *self, guint32 number, const TlMapped *from, const char *by)
{
    const json_t *column = json_array_get(self->columns, number);
    TlMapped *value =
        tl_mapping_add(self->draft, tl_compiler_printf(self->draft->compiler, "%s", text_of(column, "name")),
                       from->term, "mapping.automap", from->text);
    value->term.sparse = FALSE;
    if (type_of(column) != TL_NULL)
        value->column.type = type_of(column);
    value->column.nullable = flag(column, "nullable");
    report_mapped(self, number, from->column.name, from->text, by);
}

static void
try_pair(Automap *self, guint incoming, guint32 number, const Rule *rule)
{
    TlCompiler *compiler = self->draft->compiler;
    const TlMapped *from = &g_array_index(self->incoming, TlMapped, incoming);
    const json_t *column = json_array_get(self->columns, number);
    const char *name = text_of(column, "name");
    if (flag(column, "generated")) {
        self->passed_over[incoming] = tl_compiler_printf(compiler, "the database fills %s itself", name);
    } else if (self->taken[number]) {
        self->passed_over[incoming] = tl_compiler_printf(compiler, "%s has a value already", name);
    } else if (!is_lossless(from->column.type, column)) {
        self->refused[number] = self->passed_over[incoming] = tl_compiler_printf(
            compiler, "%s is %s, which does not fit %s (%s) without loss; convert it with change_type",
            from->column.name, tl_type_name(from->column.type), name, text_of(column, "sql_type"));
    } else {
        take(self, number, from, rule->by);
        self->used[incoming] = TRUE;
    }
}

static void
apply_rules(Automap *self)
{
    for (guint i = 0; i < self->rules->len; i++) {
        const Rule *rule = &g_array_index(self->rules, Rule, i);
        for (guint incoming = 0; incoming < self->incoming->len; incoming++) {
            const char *name = g_array_index(self->incoming, TlMapped, incoming).column.name;
            guint32 number = self->used[incoming] ? TL_NONE : apply_rule(self, rule, tl_text(name));
            if (number != TL_NONE)
                try_pair(self, incoming, number, rule);
        }
    }
}

/* What "columns" gives comes first. */
static void
take_listed(Automap *self)
{
    TlCompiler *compiler = self->draft->compiler;
    for (guint incoming = 0; incoming < self->incoming->len; incoming++) {
        const TlMapped *from = &g_array_index(self->incoming, TlMapped, incoming);
        if (tl_mapping_writes(self->draft, &(TlKnownColumn){.name = "", .input = from->term.input}))
            self->passed_over[incoming] = "";
    }
    for (guint i = 0; i < self->draft->values->len; i++) {
        TlMapped *value = tl_mapping_value(self->draft, i);
        guint32 number = tl_names_find(self->names, tl_text(value->column.name));
        if (number == TL_NONE) {
            tl_problem(compiler->problems, value->path, "the table has no column \"%s\"", value->column.name);
            continue;
        }
        value->column.name = tl_compiler_printf(compiler, "%s", tl_names_get(self->names, number).data);
        report_mapped(self, number, value->text != NULL ? value->text : "", value->text, "columns");
    }
}

static TlMapped
field_named(TlCompiler *compiler, const char *name, TlType type)
{
    guint input = tl_bind_field(compiler, name);
    TlTerm term = tl_compiler_term_of(compiler, input);
    return (TlMapped){.column = {.name = tl_compiler_input(compiler, input)->name, .type = type},
                      .term = term,
                      .text = tl_compiler_printf(compiler, "[%s]", name)};
}

static void
add_sampled(Automap *self, const json_t *sampled)
{
    TlNames *considered = self->draft->mapping->automapped = tl_names_new(TRUE);
    for (guint i = 0; i < self->incoming->len; i++)
        tl_names_add(considered, tl_text(g_array_index(self->incoming, TlMapped, i).column.name));
    size_t i;
    json_t *column;
    json_array_foreach (sampled, i, column) {
        const char *name = text_of(column, "name");
        if (tl_names_find(considered, tl_text(name)) != TL_NONE)
            continue;
        tl_names_add(considered, tl_text(name));
        TlMapped field = field_named(self->draft->compiler, name, type_of(column));
        g_array_append_val(self->incoming, field);
    }
}

static void
report_unmapped(Automap *self, const char *name, const char *side, const char *reason)
{
    json_array_append_new(self->unmapped, json_pack("{ss ss ss}", "column", name, "side", side, "reason", reason));
}

static void
settle_leftover(Automap *self, guint32 number, gboolean varies)
{
    TlCompiler *compiler = self->draft->compiler;
    const json_t *column = json_array_get(self->columns, number);
    const char *name = text_of(column, "name");
    const char *reason = self->refused[number] != NULL ? self->refused[number] : "no incoming column has its name";
    if (flag(column, "generated")) {
        reason = "the database fills it";
    } else if (varies && self->refused[number] == NULL && !flag(column, "has_default")) {
        /* A record beyond the sample may have it. */
        TlMapped field = field_named(compiler, name, TL_NULL);
        tl_names_add(self->draft->mapping->automapped, tl_text(name));
        take(self, number, &field, "name, though the sample lacks it");
        return;
    } else if (!flag(column, "nullable") && !flag(column, "has_default")) {
        tl_problem(compiler->problems, "mapping.automap",
                   "the table's column \"%s\" cannot be null, but %s; or give it a value under \"columns\"", name,
                   reason);
    }
    report_unmapped(self, name, "table", reason);
}

static void
report_leftovers(Automap *self, gboolean varies)
{
    for (guint32 number = 0; number < json_array_size(self->columns); number++)
        if (!self->taken[number])
            settle_leftover(self, number, varies);
    for (guint incoming = 0; incoming < self->incoming->len; incoming++) {
        const char *reason = self->passed_over[incoming];
        if (!self->used[incoming] && g_strcmp0(reason, "") != 0)
            report_unmapped(self, g_array_index(self->incoming, TlMapped, incoming).column.name, "incoming",
                            reason != NULL ? reason : "the table has no column for it");
    }
}

/* The table's own key serves, when all of it is mapped and the task marks none. */
static void
adopt_key(Automap *self)
{
    for (guint i = 0; i < self->draft->values->len; i++)
        if (tl_mapping_value(self->draft, i)->column.key)
            return;
    for (guint32 number = 0; number < json_array_size(self->columns); number++)
        if (flag(json_array_get(self->columns, number), "key") && !self->taken[number])
            return;
    for (guint i = 0; i < self->draft->values->len; i++) {
        TlColumn *column = &tl_mapping_value(self->draft, i)->column;
        column->key = flag(json_array_get(self->columns, tl_names_find(self->names, tl_text(column->name))), "key");
    }
}

static json_t *
read_description(TlCompiler *compiler)
{
    if (compiler->plan->target == NULL) {
        tl_problem(compiler->problems, "mapping.automap",
                   "needs one existing table, but the name changes with the row");
        return NULL;
    }
    GBytes *bytes = g_hash_table_lookup(compiler->plan->bundle->files, TL_AUTOMAP_FILE);
    g_autoptr(json_t) description = bytes != NULL ? tl_json_parse(bytes, TL_AUTOMAP_FILE, NULL) : NULL;
    if (json_integer_value(json_object_get(description, "version")) == TL_AUTOMAP_VERSION)
        return g_steal_pointer(&description);
    if (compiler->problems->errors->len == compiler->earlier_errors)
        tl_problem(compiler->problems, "mapping.automap", "the columns of the table \"%s\" have not been read",
                   compiler->plan->target);
    return NULL;
}

void
tl_compile_automap(TlMappingDraft *draft, json_t *options)
{
    TlCompiler *compiler = draft->compiler;
    g_autoptr(GArray) rules = g_array_new(FALSE, FALSE, sizeof(Rule));
    read_rules(compiler, options, rules);
    g_autoptr(json_t) description = read_description(compiler);
    if (description == NULL)
        return;

    g_autoptr(TlNames) names = tl_names_new(TRUE);
    g_autoptr(GArray) incoming = tl_mapping_list_incoming(compiler);
    Automap self = {.draft = draft,
                    .columns = json_object_get(description, "columns"),
                    .names = names,
                    .rules = rules,
                    .incoming = incoming,
                    .mapped = json_array(),
                    .unmapped = json_array()};
    draft->mapping->automap = json_pack("{ss so so}", "table", text_of(description, "table"), "mapped", self.mapped,
                                        "unmapped", self.unmapped);
    size_t count = json_array_size(self.columns);
    for (size_t i = 0; i < count; i++)
        tl_names_add(names, tl_text(text_of(json_array_get(self.columns, i), "name")));
    add_sampled(&self, json_object_get(description, "incoming"));
    self.taken = tl_compiler_alloc(compiler, count * sizeof *self.taken);
    self.refused = tl_compiler_alloc(compiler, count * sizeof *self.refused);
    self.used = tl_compiler_alloc(compiler, incoming->len * sizeof *self.used);
    self.passed_over = tl_compiler_alloc(compiler, incoming->len * sizeof *self.passed_over);

    take_listed(&self);
    apply_rules(&self);
    report_leftovers(&self, flag(description, "varies"));
    adopt_key(&self);
    if (draft->values->len == 0)
        tl_problem(
            compiler->problems, "mapping.automap",
            "no incoming column maps to the table; give a \"prefix\", \"postfix\" or \"expression\", or type the "
            "columns with source.definition");
}
