/* What a match, its slots and their members are called. */
#include "common/model/pattern.h"

int
tl_slot_find(const TlMatches *matches, const char *key)
{
    for (guint slot = 0; slot < matches->slot_count; slot++)
        if (g_ascii_strcasecmp(matches->slots[slot].key, key) == 0)
            return (int)slot;
    return -1;
}

void
tl_matches_append_label(const TlMatches *matches, guint32 match, GString *out)
{
    size_t start = out->len;
    for (guint slot = 0; slot < matches->slot_count; slot++) {
        const TlSlot *spec = &matches->slots[slot];
        if (spec->kind == TL_SLOT_ELEMENT && !spec->all) {
            g_string_append(out, out->len > start ? " + " : "");
            g_string_append(out, tl_matches_fill(matches, match, slot)->members[0].element->path);
        }
    }
    if (out->len == start)
        g_string_append(out, matches->slots[0].key);
    for (guint slot = 0; slot < matches->slot_count; slot++) {
        if (!matches->slots[slot].wildcard)
            continue;
        const TlFill *fill = tl_matches_fill(matches, match, slot);
        guint32 member = 0;
        while (member < fill->count && fill->members[member].attribute == NULL)
            member++;
        g_string_append_c(out, '|');
        g_string_append(out, member < fill->count ? fill->members[member].attribute->name : "");
    }
}

static const char *
element_property(const TlElement *element, TlPropertyId property)
{
    switch (property) {
    case TL_PROPERTY_NAME:
        return element->name;
    case TL_PROPERTY_PATH:
        return element->path;
    case TL_PROPERTY_DESCRIPTION:
        return element->description;
    case TL_PROPERTY_TEMPLATE:
        return element->template_name;
    case TL_PROPERTY_CATEGORIES:
        return element->categories;
    case TL_PROPERTY_ID:
        return element->id;
    default:
        return "";
    }
}

static const char *
attribute_path(const TlMember *member, TlArena *arena)
{
    if (member->element == NULL)
        return "";
    char *path = tl_arena_alloc(arena, strlen(member->element->path) + strlen(member->attribute->name) + 2);
    g_stpcpy(g_stpcpy(g_stpcpy(path, member->element->path), "|"), member->attribute->name);
    return path;
}

static const char *
attribute_property(const TlMember *member, TlPropertyId property, TlArena *arena)
{
    const TlAttribute *attribute = member->attribute;
    switch (property) {
    case TL_PROPERTY_NAME:
        return attribute->name;
    case TL_PROPERTY_PATH:
        return attribute_path(member, arena);
    case TL_PROPERTY_DESCRIPTION:
        return attribute->description;
    case TL_PROPERTY_CATEGORIES:
        return attribute->categories;
    case TL_PROPERTY_UOM:
        return attribute->uom;
    case TL_PROPERTY_DATATYPE:
        return tl_type_name(attribute->datatype);
    case TL_PROPERTY_TAG:
        return attribute->tag != NULL ? attribute->tag : "";
    default:
        return "";
    }
}

TlValue
tl_member_property(const TlSlot *slot, const TlMember *member, TlPropertyId property, TlArena *arena)
{
    if (slot->kind == TL_SLOT_ELEMENT)
        return tl_string(tl_text(element_property(member->element, property)));
    if (member->attribute == NULL)
        return TL_NULL_VALUE;
    return tl_string(tl_text(attribute_property(member, property, arena)));
}
