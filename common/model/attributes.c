#include "common/model/attributes.h"

static int
compare_folded(const void *a, const void *b)
{
    return g_ascii_strcasecmp(((const TlDraftAttribute *)a)->name, ((const TlDraftAttribute *)b)->name);
}

static TlDraftAttribute
override(TlDraftAttribute base, const TlDraftAttribute *over)
{
    if (over->tag != NULL || over->value.type != TL_ABSENT) {
        base.tag = over->tag;
        base.value = over->value;
        base.place = over->place;
    }
    base.description = over->description != NULL ? over->description : base.description;
    base.categories = over->categories != NULL ? over->categories : base.categories;
    base.uom = over->uom != NULL ? over->uom : base.uom;
    base.datatype = over->datatype != TL_NULL ? over->datatype : base.datatype;
    base.stepped = over->stepped.type != TL_ABSENT ? over->stepped : base.stepped;
    return base;
}

static const TlDraftAttribute *
sort_own(TlModelDraft *draft, const TlDraftItem *item, TlArena *arena)
{
    TlDraftAttribute *own = tl_arena_array(arena, TlDraftAttribute, item->attribute_count);
    guint left = item->attribute_count;
    for (const TlDraftAttribute *attribute = item->attributes; attribute != NULL; attribute = attribute->next)
        own[--left] = *attribute;
    qsort(own, item->attribute_count, sizeof *own, compare_folded);
    for (guint i = 1; i < item->attribute_count && !tl_draft_hopeless(draft); i++)
        if (compare_folded(&own[i - 1], &own[i]) == 0)
            tl_problem(draft->problems, own[i].place,
                       "\"%s\" already has the attribute \"%s\" (%s); names ignore case, so rename or remove one",
                       item->name, own[i - 1].name, own[i - 1].place);
    return own;
}

TlMerged
tl_attributes_merge(TlModelDraft *draft, TlMerged base, const TlDraftItem *item, TlArena *arena)
{
    if (item->attribute_count == 0)
        return base;
    const TlDraftAttribute *own = sort_own(draft, item, arena);
    TlDraftAttribute *merged = tl_arena_array(arena, TlDraftAttribute, base.count + item->attribute_count);
    guint count = 0, next = 0;
    for (guint i = 0; i < item->attribute_count; i++) {
        while (next < base.count && compare_folded(&base.items[next], &own[i]) < 0)
            merged[count++] = base.items[next++];
        gboolean inherited = next < base.count && compare_folded(&base.items[next], &own[i]) == 0;
        if (!own[i].removed)
            merged[count++] = inherited ? override(base.items[next], &own[i]) : own[i];
        next += inherited;
    }
    while (next < base.count)
        merged[count++] = base.items[next++];
    return (TlMerged){merged, count};
}

static gboolean
append_static(TlModelDraft *draft, TlMerged merged, const TlElement *element, const TlDraftAttribute *attribute,
              TlText name, GString *out)
{
    g_autofree char *wanted = g_strndup(name.data, name.length);
    TlDraftAttribute key = {.name = wanted};
    const TlDraftAttribute *found = bsearch(&key, merged.items, merged.count, sizeof key, compare_folded);
    if (found != NULL && found->tag == NULL && !tl_is_null(found->value)) {
        tl_value_append(out, found->value);
        return TRUE;
    }
    tl_problem(
        draft->problems, attribute->place,
        "the tag \"%s\" needs a static value of \"%s\", which \"%s\" lacks; give it one, or remove the attribute "
        "there with \"%s\": null",
        attribute->tag, wanted, element->path, attribute->name);
    return FALSE;
}

static gboolean
append_placeholder(TlModelDraft *draft, const TlElement *element, const TlDraftAttribute *attribute, TlText name,
                   GString *out)
{
    static const char *const names[] = {"name", "parent", "path", "id", "attribute", NULL};
    const char *values[] = {element->name, element->parent != NULL ? element->parent->name : "", element->path,
                            element->id, attribute->name};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        if (tl_text_equal_fold(name, tl_text(names[i]))) {
            tl_string_append(out, values[i], strlen(values[i]));
            return TRUE;
        }
    }
    g_autofree char *wanted = g_strndup(name.data, name.length);
    const char *nearest = tl_text_nearest(wanted, names);
    if (nearest != NULL)
        tl_problem(draft->problems, attribute->place, "the tag \"%s\" has the unknown {%s}; did you mean {%s}?",
                   attribute->tag, wanted, nearest);
    else
        tl_problem(draft->problems, attribute->place,
                   "the tag \"%s\" has the unknown {%s}; use {name}, {parent}, {path}, {id}, {attribute} or "
                   "{@StaticAttribute}, or {{ and }} for braces",
                   attribute->tag, wanted);
    return FALSE;
}

static const char *
fill_tag(TlModelDraft *draft, TlMerged merged, const TlElement *element, const TlDraftAttribute *attribute,
         GString *out)
{
    g_string_truncate(out, 0);
    for (const char *at = attribute->tag; *at != '\0';) {
        const char *end = at[0] == '{' && at[1] != '{' ? strchr(at, '}') : NULL;
        if (end == NULL) {
            g_string_append_c(out, *at);
            at += (*at == '{' || *at == '}') && at[1] == *at ? 2 : 1;
            continue;
        }
        TlText name = {at + 1, (size_t)(end - at - 1)};
        if (at[1] == '@' ? !append_static(draft, merged, element, attribute, (TlText){at + 2, name.length - 1}, out)
                         : !append_placeholder(draft, element, attribute, name, out))
            return "";
        at = end + 1;
    }
    if (out->len == 0)
        tl_problem(draft->problems, attribute->place, "the tag of \"%s|%s\" is empty", element->path, attribute->name);
    return tl_arena_copy(draft->arena, out->str, out->len);
}

static void
set_static_value(TlModelDraft *draft, const TlDraftAttribute *given, TlAttribute *attribute, GString *buffer)
{
    attribute->value = given->value;
    if (given->datatype == TL_NULL) {
        attribute->datatype = given->value.type;
    } else if (!tl_value_convert(&attribute->value, given->datatype, tl_zone_utc(), draft->arena)) {
        tl_value_append(g_string_truncate(buffer, 0), given->value);
        tl_problem(draft->problems, given->place, "the value \"%s\" is no %s; change it or the datatype", buffer->str,
                   tl_type_name(given->datatype));
    }
}

guint
tl_attributes_finish(TlModelDraft *draft, TlMerged merged, TlElement *element, GString *buffer)
{
    TlAttribute *attributes = tl_arena_array(draft->arena, TlAttribute, merged.count);
    guint tags = 0;
    gboolean ordered = TRUE;
    for (guint i = 0; i < merged.count; i++) {
        const TlDraftAttribute *given = &merged.items[i];
        attributes[i] = (TlAttribute){
            .name = given->name,
            .description = given->description != NULL ? given->description : "",
            .categories = given->categories != NULL ? given->categories : "",
            .uom = given->uom != NULL ? given->uom : "",
            .value = TL_NULL_VALUE,
            .datatype = given->datatype != TL_NULL ? given->datatype : TL_DOUBLE,
            .stepped = given->stepped.type == TL_ABSENT || given->stepped.integer,
        };
        ordered &= i == 0 || tl_attribute_compare(&attributes[i - 1], &attributes[i]) < 0;
        if (tl_draft_hopeless(draft))
            continue;
        if (given->tag != NULL) {
            attributes[i].tag = fill_tag(draft, merged, element, given, buffer);
            tags++;
        } else if (!tl_is_null(given->value)) {
            set_static_value(draft, given, &attributes[i], buffer);
        }
    }
    if (!ordered)
        qsort(attributes, merged.count, sizeof *attributes, tl_attribute_compare);
    element->attributes = attributes;
    element->attribute_count = merged.count;
    return tags;
}
