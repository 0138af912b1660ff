/* Builds a model from a draft: templates first, base before derived, then the elements in the order of their paths. */
#include "common/base/hint.h"
#include "common/model/attributes.h"

enum {
    MAX_LINEAGE = 64,
    MAX_ATTRIBUTES = 4 * TL_MAX_TAGS
};

struct TlModel {
    TlArena *arena;
    TlUnits *units;
    TlTemplate *templates;
    size_t template_count;
    TlElement *elements;
    size_t element_count;
};

/* What a template hands down. */
typedef struct {
    TlMerged attributes;
    guint tag_count;
    guint depth; /* 0 until it is resolved. */
    const char *categories;
    gboolean missed; /* An element has failed on it, so the next would only repeat the message. */
} Legacy;

typedef struct {
    TlModelDraft *draft;
    TlModel *model;
    TlNames *template_names;
    Legacy *legacies; /* By template, and then one for no template. */
    GString *buffer;
} Builder;

static const char *
join_categories(Builder *builder, const char *base, const char *own)
{
    if (own == NULL)
        return base;
    g_autoptr(TlNames) seen = tl_names_new(TRUE);
    g_autofree char *both = g_strconcat(base, ";", own, NULL);
    g_auto(GStrv) categories = g_strsplit(both, ";", -1);
    g_string_truncate(builder->buffer, 0);
    for (char **at = categories; *at != NULL; at++) {
        TlText category = tl_text_trim(tl_text(*at));
        if (category.length == 0 || tl_names_find(seen, category) != TL_NONE)
            continue;
        tl_names_add(seen, category);
        g_string_append_printf(builder->buffer, "%s%.*s", builder->buffer->len > 0 ? ";" : "", TL_TEXT_ARGS(category));
    }
    return tl_draft_keep(builder->draft, builder->buffer->str);
}

/* The number of the item's template, or one past the last for none. */
static size_t
find_base(Builder *builder, const TlDraftItem *item)
{
    if (item->base == NULL || item->base[0] == '\0')
        return builder->model->template_count;
    guint32 number = tl_names_find(builder->template_names, tl_text(item->base));
    if (number != TL_NONE)
        return number;
    g_autofree char *hint = tl_hint_nearest(item->base, builder->template_names);
    tl_problem(builder->draft->problems, item->place, "\"%s\" is not in \"templates\"%s", item->base, hint);
    return builder->model->template_count;
}

static void
resolve_template(Builder *builder, size_t number, guint descendants)
{
    TlModel *model = builder->model;
    Legacy *legacy = &builder->legacies[number];
    if (number == model->template_count || legacy->depth > 0)
        return;
    const TlDraftItem *item = builder->draft->templates->pdata[number];
    size_t base = descendants < MAX_LINEAGE ? find_base(builder, item) : model->template_count;
    resolve_template(builder, base, descendants + 1);
    if (legacy->depth > 0)
        return;
    if (descendants == MAX_LINEAGE || (builder->legacies[base].depth == MAX_LINEAGE)) {
        tl_problem(builder->draft->problems, item->place,
                   "\"extends\" leads from \"%s\" back to itself, or through more than %d templates", item->name,
                   MAX_LINEAGE);
        base = model->template_count;
    }
    const Legacy *inherited = &builder->legacies[base];
    model->templates[number] = (TlTemplate){item->name, base < model->template_count ? &model->templates[base] : NULL};
    legacy->depth = inherited->depth + 1;
    legacy->categories = join_categories(builder, inherited->categories, item->categories);
    legacy->attributes = tl_attributes_merge(builder->draft, inherited->attributes, item, builder->draft->scratch);
    for (guint i = 0; i < legacy->attributes.count; i++)
        legacy->tag_count += legacy->attributes.items[i].tag != NULL;
}

static void
define_labels(Builder *builder, const GPtrArray *items)
{
    for (guint i = 0; i < items->len; i++) {
        const TlDraftItem *item = items->pdata[i];
        if (item->base == NULL || item->base[0] == '\0' ||
            tl_names_find(builder->template_names, tl_text(item->base)) != TL_NONE)
            continue;
        tl_names_add(builder->template_names, tl_text(item->base));
        tl_draft_template(builder->draft, item->base, item->place);
    }
}

static void
name_templates(Builder *builder)
{
    TlModelDraft *draft = builder->draft;
    for (guint i = 0; i < draft->templates->len; i++)
        tl_names_add(builder->template_names, tl_text(((TlDraftItem *)draft->templates->pdata[i])->name));
    if (draft->labels) {
        define_labels(builder, draft->templates);
        define_labels(builder, draft->elements);
    }
}

static void
build_templates(Builder *builder)
{
    name_templates(builder);
    TlModel *model = builder->model;
    model->template_count = builder->draft->templates->len;
    model->templates = tl_arena_array(builder->draft->arena, TlTemplate, model->template_count);
    builder->legacies = g_new0(Legacy, model->template_count + 1);
    builder->legacies[model->template_count].categories = "";
    for (size_t i = 0; i < model->template_count && !tl_draft_hopeless(builder->draft); i++)
        resolve_template(builder, i, 0);
}

static void
refuse_tags(TlModelDraft *draft)
{
    tl_problem(draft->problems, draft->file, "the model has over %d tags, which is the limit; split it by site",
               TL_MAX_TAGS);
}

/* Finds each element's template, and refuses a model that is plainly too large before it takes any memory. */
static size_t *
find_templates(Builder *builder, TlDraftItem *const *items)
{
    TlModelDraft *draft = builder->draft;
    size_t *bases = g_new0(size_t, draft->elements->len);
    size_t tags = 0, attributes = 0;
    for (guint i = 0; i < draft->elements->len && !tl_draft_hopeless(draft); i++) {
        bases[i] = find_base(builder, items[i]);
        const Legacy *legacy = &builder->legacies[bases[i]];
        tags += legacy->tag_count - MIN(legacy->tag_count, items[i]->attribute_count);
        attributes += MAX(legacy->attributes.count, items[i]->attribute_count);
    }
    if (tags > TL_MAX_TAGS)
        refuse_tags(draft);
    else if (attributes > MAX_ATTRIBUTES)
        tl_problem(draft->problems, draft->file, "the model has %zu attributes, and the limit is %d; split it by site",
                   attributes, MAX_ATTRIBUTES);
    return bases;
}

static int
compare_items(const void *a, const void *b)
{
    return strcmp((*(TlDraftItem *const *)a)->name, (*(TlDraftItem *const *)b)->name);
}

static gboolean
states_id(const TlDraftItem *item)
{
    return item->id != NULL && item->id[0] != '\0';
}

/* A parent sorts before its children, so it has its position already. */
static TlElement
make_element(Builder *builder, const TlDraftItem *item, size_t base)
{
    TlModel *model = builder->model;
    TlElement element = {
        .path = item->name,
        .name = item->name,
        .id = states_id(item) ? item->id : item->name,
        .description = item->description != NULL ? item->description : "",
        .template = base < model->template_count ? &model->templates[base] : NULL,
        .template_name = base < model->template_count ? model->templates[base].name : "",
        .categories = join_categories(builder, builder->legacies[base].categories, item->categories),
    };
    if (item->parent != NULL) {
        element.name = strrchr(item->name, '/') + 1;
        element.parent = &model->elements[item->parent->position];
    }
    return element;
}

/* An id may serve as a row's key. Paths are distinct, so only an id that is stated can clash. */
static void
check_ids(TlModelDraft *draft, TlDraftItem *const *items)
{
    g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < draft->elements->len && !tl_draft_hopeless(draft); i++) {
        const TlDraftItem *item = items[i];
        if (!states_id(item))
            continue;
        const char *other = g_hash_table_lookup(owners, item->id);
        guint32 namesake = tl_names_find(draft->paths, tl_text(item->id));
        if (namesake != TL_NONE && !states_id(draft->elements->pdata[namesake]))
            other = item->id;
        if (other != NULL)
            tl_problem(draft->problems, item->place, "\"%s\" and \"%s\" have the same id, \"%s\"; change one", other,
                       item->name, item->id);
        g_hash_table_insert(owners, (char *)item->id, (char *)item->name);
    }
}

static void
build_elements(Builder *builder)
{
    TlModelDraft *draft = builder->draft;
    TlModel *model = builder->model;
    g_autoptr(GPtrArray) sorted = g_ptr_array_copy(draft->elements, NULL, NULL);
    g_ptr_array_sort(sorted, compare_items);
    TlDraftItem *const *items = (TlDraftItem **)sorted->pdata;
    g_autofree size_t *bases = find_templates(builder, items);
    if (tl_draft_failed(draft))
        return;

    g_autoptr(TlArena) scratch = tl_arena_new();
    model->elements = tl_arena_array(draft->arena, TlElement, sorted->len);
    size_t tags = 0;
    for (guint i = 0; i < sorted->len && tags <= TL_MAX_TAGS; i++) {
        items[i]->position = i;
        model->elements[model->element_count++] = make_element(builder, items[i], bases[i]);
        Legacy *legacy = &builder->legacies[bases[i]];
        if (legacy->missed)
            continue;
        guint errors = draft->problems->errors->len;
        TlMerged merged = tl_attributes_merge(draft, legacy->attributes, items[i], scratch);
        tags += tl_attributes_finish(draft, merged, &model->elements[i], builder->buffer);
        legacy->missed = legacy->tag_count > 0 && draft->problems->errors->len > errors;
        tl_arena_reset(scratch);
    }
    if (tags > TL_MAX_TAGS)
        refuse_tags(draft);
    check_ids(draft, items);
}

TlModel *
tl_model_load(const char *name, GBytes *bytes, TlProblems *problems)
{
    g_autoptr(TlModelDraft) draft = tl_model_draft_new(name, problems);
    g_autofree char *folded = g_ascii_strdown(name, -1);
    if (g_str_has_suffix(folded, ".csv") || g_str_has_suffix(folded, ".tsv") || g_str_has_suffix(folded, ".txt"))
        tl_draft_read_csv(draft, bytes);
    else
        tl_draft_read_json(draft, bytes);

    g_autoptr(TlModel) model = g_new0(TlModel, 1);
    g_autoptr(TlNames) template_names = tl_names_new(TRUE);
    g_autoptr(GString) buffer = g_string_new(NULL);
    Builder builder = {.draft = draft, .model = model, .template_names = template_names, .buffer = buffer};
    build_templates(&builder);
    build_elements(&builder);
    g_free(builder.legacies);
    if (tl_draft_failed(draft))
        return NULL;
    model->arena = g_steal_pointer(&draft->arena);
    model->units = g_steal_pointer(&draft->units);
    return g_steal_pointer(&model);
}

void
tl_model_free(TlModel *model)
{
    if (model == NULL)
        return;
    tl_arena_free(model->arena);
    g_clear_pointer(&model->units, tl_units_free);
    g_free(model);
}

const TlElement *
tl_model_elements(const TlModel *model, size_t *count)
{
    *count = model->element_count;
    return model->elements;
}

const TlTemplate *
tl_model_templates(const TlModel *model, size_t *count)
{
    *count = model->template_count;
    return model->templates;
}

const TlUnits *
tl_model_units(const TlModel *model)
{
    return model != NULL ? model->units : NULL;
}

const TlAttribute *
tl_element_attribute(const TlElement *element, const char *name)
{
    if (element->attribute_count == 0)
        return NULL;
    /* Attributes lie in bytewise order, so only a name in another case takes a scan. */
    const TlAttribute *found = bsearch(&(TlAttribute){.name = name}, element->attributes, element->attribute_count,
                                       sizeof *found, tl_attribute_compare);
    for (guint i = 0; found == NULL && i < element->attribute_count; i++)
        if (g_ascii_strcasecmp(element->attributes[i].name, name) == 0)
            found = &element->attributes[i];
    return found;
}

char *
tl_model_suggest_attribute(const TlModel *model, const char *name)
{
    g_autoptr(TlNames) names = tl_names_new(FALSE);
    for (size_t i = 0; i < model->element_count; i++)
        for (guint j = 0; j < model->elements[i].attribute_count; j++)
            tl_names_add(names, tl_text(model->elements[i].attributes[j].name));
    return tl_hint_nearest(name, names);
}

TlType
tl_settings_datatype(TlSettings *settings, TlType fallback)
{
    static const char *const names[] = {"boolean", "int64", "double", "string", NULL};
    static const TlType types[] = {TL_BOOLEAN, TL_INT64, TL_DOUBLE, TL_STRING};
    int choice = tl_settings_choice(settings, "datatype", names, -1);
    return choice >= 0 ? types[choice] : fallback;
}

TlType
tl_datatype_widen(TlType a, TlType b)
{
    if (a == TL_NULL || b == TL_NULL || a == b)
        return a == TL_NULL ? b : a;
    return a == TL_STRING || b == TL_STRING ? TL_STRING : TL_DOUBLE;
}
