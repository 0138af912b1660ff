#include "common/decode/json_walk.h"

#include "common/base/number.h"

enum {
    UNSET = G_MAXUINT8
};

/* An input's value so far. The lowest score wins: twice the rank of the name, and one more if it is from an enclosing
 * object. */
typedef struct {
    const guint64 *word;
    const guint64 *member; /* The member of the object at hand through which it came. */
    guint score;
} Held;

/* A value on the way from the message down to an item. */
typedef struct Scope Scope;
struct Scope {
    const Scope *outer;
    TlJson json;
    TlText name;        /* Its key, or else that of the nearest item around it that has one. */
    Held *held;         /* By input. */
    gboolean is_listed; /* Its members are the items, and so no fields of theirs. */
};

typedef struct {
    TlJsonWalk *to;
    const TlFields *fields;
    const TlOrigin *origin;
    TlJson root;
    guint32 items;
    const guint input_count;
} Walk;

/* Of two members whose names differ only in case, the one spelled as in the task wins. */
G_GNUC_NO_INLINE static gboolean
is_exact(const TlFields *fields, TlFieldUse use, TlText name)
{
    TlText wanted = tl_text(fields->inputs[use.input].names[use.rank]);
    return wanted.length >= name.length &&
           memcmp(wanted.data + wanted.length - name.length, name.data, name.length) == 0;
}

G_GNUC_NO_INLINE static const TlFieldBranch *
search(const TlFieldTree *tree, TlText name)
{
    guint32 number = tl_names_find(tree->names, name);
    return number != TL_NONE ? &tree->branches[number] : NULL;
}

static inline const TlFieldBranch *
find_branch(TlKnownKey *keys, const TlFieldTree *tree, TlText name)
{
    static const char ones_then_zeros[32] = "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff";
    guint64 words[2], masks[2];
    if (name.length > sizeof words)
        return search(tree, name);
    memcpy(words, name.data, sizeof words);
    memcpy(masks, ones_then_zeros + sizeof words - name.length, sizeof masks);
    guint64 low = words[0] & masks[0], high = words[1] & masks[1];
    TlKnownKey *known = &keys[((low ^ high ^ (guintptr)tree) * 0x9e3779b97f4a7c15U) >> (64 - TL_KNOWN_KEY_BITS)];
    if (G_UNLIKELY(known->words[0] != low || known->words[1] != high || known->length != name.length ||
                   known->tree != tree))
        *known = (TlKnownKey){{low, high}, name.length, tree, search(tree, name)};
    return known->branch;
}

static void collect(const Walk *walk, const TlFieldTree *tree, TlJson container, const guint64 *member, Held *held);

static inline void
collect_item(const Walk *walk, const TlFieldBranch *branch, TlText name, TlJson value, const guint64 *member,
             Held *held)
{
    member = member != NULL ? member : value.word;
    for (guint i = 0, count = branch->use_count; i < count; i++) {
        const TlFieldUse *use = &branch->uses[i];
        guint score = 2U * use->rank;
        Held *best = &held[use->input];
        if (G_LIKELY(score < best->score) || (score == best->score && is_exact(walk->fields, *use, name)))
            *best = (Held){value.word, member, score};
    }
    if (branch->inside != NULL && tl_json_is_container(value))
        collect(walk, branch->inside, value, member, held);
}

/* An array's elements are named by their places, from 0. */
G_GNUC_NO_INLINE static void
collect_elements(const Walk *walk, const TlFieldTree *tree, TlJson array, const guint64 *member, Held *held)
{
    char digits[TL_NUMBER_TEXT_MAX];
    TlJsonItems items = tl_json_items(array);
    for (gint64 index = 0; index < TL_COLUMNS_MAX && tl_json_next(&items); index++) {
        TlText name = {digits, (size_t)(tl_write_integer(digits, index) - digits)};
        const TlFieldBranch *branch = search(tree, name);
        if (branch != NULL)
            collect_item(walk, branch, name, items.value, member, held);
    }
}

static void
collect(const Walk *walk, const TlFieldTree *tree, TlJson container, const guint64 *member, Held *held)
{
    const TlJsonTape tape = *container.tape; /* A copy that the compiler knows no store can change. */
    TlJsonItems items = tl_json_items((TlJson){container.word, &tape});
    if (!items.named) {
        collect_elements(walk, tree, container, member, held);
        return;
    }
    TlKnownKey *keys = walk->to->keys;
    while (tl_json_next(&items)) {
        const TlFieldBranch *branch = find_branch(keys, tree, items.name);
        if (branch != NULL)
            collect_item(walk, branch, items.name, (TlJson){items.value.word, container.tape}, member, held);
    }
}

static TlValue
join_members(TlJson json, GString *joined, TlArena *arena)
{
    g_string_truncate(joined, 0);
    for (TlJsonItems items = tl_json_items(json); tl_json_next(&items);)
        tl_value_append(g_string_append_c(joined, '.'), tl_json_value(items.value, arena));
    return joined->len == 0 ? TL_NULL_VALUE
                            : tl_value_keep(tl_string((TlText){joined->str + 1, joined->len - 1}), arena);
}

static inline TlItem
next_item(Walk *walk, TlJson json)
{
    return (TlItem){walk->origin, {json.word == walk->root.word ? NULL : json.word, json.tape}, walk->items++};
}

/* Many items may share it, so it is written out once. */
G_GNUC_NO_INLINE static TlValue
container_value(Walk *walk, guint input, TlJson json)
{
    TlJsonMemo *memo = &walk->to->memos[input];
    TlArena *arena = walk->to->arena;
    if (memo->word != json.word)
        *memo = (TlJsonMemo){json.word, walk->fields->inputs[input].joins ? join_members(json, walk->to->scratch, arena)
                                                                          : tl_json_keep(json, arena)};
    return memo->value;
}

static inline void
add_reading(Walk *walk, const Scope *scope)
{
    TlReadingBatch *batch = walk->to->readings;
    const TlFields *fields = walk->fields;
    const Held *held = scope->held;
    TlItem item = next_item(walk, scope->json);
    size_t row = tl_reading_batch_add(batch, item.origin, item.json, item.number);
    for (guint i = 0, count = fields->input_count; i < count; i++) {
        TlValue *cell = &batch->columns[i][row];
        TlJson json = {held[i].word, scope->json.tape};
        if (json.word == NULL && fields->inputs[i].kind == TL_FIELD_ITEM_VALUE)
            json = scope->json;
        if (json.word == NULL)
            *cell = fields->inputs[i].kind == TL_FIELD_ITEM_NAME && scope->name.length > 0 ? tl_string(scope->name)
                                                                                           : TL_ABSENT_VALUE;
        else if (tl_json_kind(json) != TL_JSON_STRING && tl_json_is_container(json))
            *cell = container_value(walk, i, json);
        else
            *cell = tl_json_value(json, NULL);
    }
}

/* The fields of enclosing objects come first, but for the one that leads on to the item. */
static void
set_fields(TlRecordBatch *batch, const Scope *scope, const Scope *inner)
{
    if (scope->outer != NULL)
        set_fields(batch, scope->outer, scope);
    if (scope->is_listed || tl_json_kind(scope->json) != TL_JSON_OBJECT)
        return;
    for (TlJsonItems items = tl_json_items(scope->json); tl_json_next(&items);)
        if ((inner == NULL || inner->json.word < items.value.word || inner->json.word >= items.next) &&
            !tl_record_batch_set(batch, items.name, tl_json_value(items.value, tl_record_batch_arena(batch))))
            return;
}

G_GNUC_NO_INLINE static void
add_record(Walk *walk, const Scope *scope, const Scope *around)
{
    TlRecordBatch *batch = walk->to->records;
    TlItem item = next_item(walk, scope->json);
    gboolean is_object = tl_json_kind(scope->json) == TL_JSON_OBJECT;
    if (!is_object && walk->fields->step_count == 0) {
        tl_decoding_reject(walk->to->decoding, &item, "bad_record", "a record must be a JSON object");
        return;
    }
    tl_record_batch_begin(batch, item, item.number > 0);
    if (around != NULL)
        set_fields(batch, around, scope);
    if (scope->name.length > 0)
        tl_record_batch_set(batch, tl_text("$name"), tl_string(scope->name));
    if (is_object)
        set_fields(batch, &(Scope){.json = scope->json}, NULL);
    else
        tl_record_batch_set(batch, tl_text("$value"), tl_json_value(scope->json, tl_record_batch_arena(batch)));
    tl_record_batch_end(batch);
}

static void visit(Walk *walk, const Scope *outer, TlJson json, TlText name, guint step);

static gboolean
gave_an_input(const Walk *walk, const Scope *scope, TlJson member)
{
    for (guint i = 0; i < walk->fields->input_count; i++)
        if (scope->held[i].member == member.word)
            return TRUE;
    return FALSE;
}

/* When the container is the scope's own object, the members that gave its time and the like are no items. */
static void
visit_items(Walk *walk, const Scope *scope, TlJson container, guint step)
{
    gboolean own = container.word == scope->json.word && tl_json_kind(container) == TL_JSON_OBJECT;
    Scope around = *scope;
    around.is_listed = own;
    for (TlJsonItems items = tl_json_items(container); tl_json_next(&items);)
        if (!own || !gave_an_input(walk, scope, items.value))
            visit(walk, &around, items.value, items.named ? items.name : scope->name, step);
}

G_GNUC_NO_INLINE static void
take_step(Walk *walk, const Scope *scope, guint number)
{
    const TlEachStep *step = &walk->fields->steps[number];
    TlJson next = step->name != NULL ? tl_json_member(scope->json, tl_text(step->name)) : scope->json;
    if (next.word != NULL && tl_json_is_container(next)) {
        if (step->iterates)
            visit_items(walk, scope, next, number + 1);
        else
            visit(walk, scope, next, scope->name, number + 1);
    } else if (step->optional && number + 1 < walk->fields->step_count) {
        take_step(walk, scope, number + 1);
    } else if (step->optional && walk->to->readings != NULL) {
        add_reading(walk, scope);
    } else if (step->optional) {
        add_record(walk, scope, scope->outer);
    } else if (next.word == NULL || tl_json_kind(next) != TL_JSON_NULL) {
        TlItem item = next_item(walk, scope->json);
        tl_decoding_reject(walk->to->decoding, &item, "bad_shape",
                           "there is no array or object%s%s to go through: check \"each\" or \"preset\"",
                           step->name != NULL ? " named " : "", step->name != NULL ? step->name : "");
    }
}

/* An array on the way stands for its elements, unless a step "." is there to go through it. */
static inline gboolean
passes_through(const Walk *walk, TlJson json, guint step)
{
    const TlFields *fields = walk->fields;
    if (tl_json_kind(json) != TL_JSON_ARRAY)
        return FALSE;
    if (step == fields->step_count)
        return json.word == walk->root.word;
    return fields->steps[step].name != NULL || (fields->wide && step + 1 == fields->step_count);
}

static void
visit(Walk *walk, const Scope *outer, TlJson json, TlText name, guint step)
{
    const TlFields *fields = walk->fields;
    if (passes_through(walk, json, step)) {
        for (TlJsonItems items = tl_json_items(json); tl_json_next(&items);)
            visit(walk, outer, items.value, name, step);
        return;
    }
    Held held[walk->input_count + 1];
    for (guint i = 0; i < walk->input_count; i++)
        held[i] = outer != NULL ? (Held){outer->held[i].word, NULL, outer->held[i].score | 1} : (Held){.score = UNSET};
    Scope scope = {outer, json, name, held, FALSE};
    if (walk->to->readings != NULL && tl_json_is_container(json))
        collect(walk, fields->tree, json, NULL, held);

    if (step < fields->step_count)
        take_step(walk, &scope, step);
    else if (walk->to->readings != NULL)
        add_reading(walk, &scope);
    else
        add_record(walk, &scope, outer);
}

void
tl_json_walk(TlJsonWalk *to, const TlOrigin *origin, TlJson root)
{
    Walk walk = {to, to->decoding->fields, origin, root, 0, to->decoding->fields->input_count};
    if (tl_json_kind(root) == TL_JSON_NULL)
        to->decoding->counts.empty_messages++;
    else
        visit(&walk, NULL, root, (TlText){"", 0}, 0);
}
