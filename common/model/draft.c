#include "common/model/draft.h"

enum {
    MAX_DEPTH = 64,
    MAX_ERRORS = 50
};

TlModelDraft *
tl_model_draft_new(const char *file, TlProblems *problems)
{
    TlModelDraft *draft = g_new(TlModelDraft, 1);
    *draft = (TlModelDraft){
        .file = file,
        .problems = problems,
        .first_error = problems->errors->len,
        .arena = tl_arena_new(),
        .scratch = tl_arena_new(),
        .templates = g_ptr_array_new(),
        .elements = g_ptr_array_new(),
        .paths = tl_names_new(FALSE),
    };
    return draft;
}

void
tl_model_draft_free(TlModelDraft *draft)
{
    tl_arena_free(draft->arena);
    tl_arena_free(draft->scratch);
    g_ptr_array_unref(draft->templates);
    g_ptr_array_unref(draft->elements);
    tl_names_free(draft->paths);
    g_clear_pointer(&draft->units, tl_units_free);
    g_free(draft);
}

gboolean
tl_draft_failed(const TlModelDraft *draft)
{
    return draft->problems->errors->len > draft->first_error;
}

gboolean
tl_draft_hopeless(const TlModelDraft *draft)
{
    return draft->problems->errors->len >= draft->first_error + MAX_ERRORS;
}

const char *
tl_draft_keep(TlModelDraft *draft, const char *text)
{
    return text != NULL ? tl_arena_copy(draft->arena, text, strlen(text)) : NULL;
}

const char *
tl_draft_place(TlModelDraft *draft, const char *place)
{
    return tl_arena_copy(draft->scratch, place, strlen(place));
}

static TlDraftItem *
add_item(TlModelDraft *draft, GPtrArray *items, TlText name)
{
    TlDraftItem *item = tl_arena_array(draft->scratch, TlDraftItem, 1);
    *item = (TlDraftItem){.name = tl_arena_copy(draft->arena, name.data, name.length)};
    g_ptr_array_add(items, item);
    return item;
}

TlDraftItem *
tl_draft_template(TlModelDraft *draft, const char *name, const char *place)
{
    TlDraftItem *item = add_item(draft, draft->templates, tl_text(name));
    item->place = tl_draft_place(draft, place);
    return item;
}

static TlDraftItem *
find_or_add(TlModelDraft *draft, TlText path)
{
    guint32 number = tl_names_add(draft->paths, path);
    if (number < draft->elements->len)
        return draft->elements->pdata[number];
    TlDraftItem *item = add_item(draft, draft->elements, path);
    const char *slash = memrchr(path.data, '/', path.length);
    if (slash != NULL)
        item->parent = find_or_add(draft, (TlText){path.data, (size_t)(slash - path.data)});
    return item;
}

TlDraftItem *
tl_draft_element(TlModelDraft *draft, TlText path, const char *place)
{
    if (path.length > 0 && path.data[0] == '/')
        path = (TlText){path.data + 1, path.length - 1};
    if (path.length > 0 && path.data[path.length - 1] == '/')
        path.length--;

    guint depth = 1;
    gboolean gap = path.length == 0;
    for (size_t i = 0; i < path.length; i++) {
        if (path.data[i] == '/') {
            depth++;
            gap |= i == 0 || i == path.length - 1 || path.data[i - 1] == '/';
        }
    }
    if (gap)
        tl_problem(draft->problems, place, "the path \"%.*s\" has an empty name; write it as in \"North/P101\"",
                   TL_TEXT_ARGS(path));
    else if (depth > MAX_DEPTH)
        tl_problem(draft->problems, place, "the path is %u levels deep, and the limit is %d", depth, MAX_DEPTH);
    else
        return find_or_add(draft, path);
    return NULL;
}

TlDraftAttribute *
tl_draft_attribute(TlModelDraft *draft, TlDraftItem *item, const char *name, const char *place)
{
    TlDraftAttribute *attribute = tl_arena_array(draft->scratch, TlDraftAttribute, 1);
    *attribute = (TlDraftAttribute){
        .name = tl_draft_keep(draft, name),
        .place = tl_draft_place(draft, place),
        .value = TL_ABSENT_VALUE,
        .stepped = TL_ABSENT_VALUE,
        .next = item->attributes,
    };
    item->attributes = attribute;
    item->attribute_count++;
    return attribute;
}
