#include "common/model/report.h"

static gboolean
lacks(const TlMatches *matches, guint32 match, guint slot)
{
    const TlFill *fill = tl_matches_fill(matches, match, slot);
    for (guint32 i = 0; i < fill->count && matches->slots[slot].kind != TL_SLOT_ELEMENT; i++)
        if (fill->members[i].attribute == NULL)
            return TRUE;
    return FALSE;
}

static void
set_text(json_t *object, const char *key, const char *text)
{
    if (text != NULL && text[0] != '\0')
        json_object_set_new(object, key, json_string(text));
}

static json_t *
report_member(const TlSlot *slot, const TlMember *member)
{
    json_t *report = json_object();
    const TlAttribute *attribute = member->attribute;
    if (member->element != NULL)
        set_text(report, "path", member->element->path);
    if (member->element != NULL && slot->kind == TL_SLOT_ELEMENT)
        set_text(report, "template", member->element->template_name);
    if (attribute == NULL)
        return report;
    set_text(report, "attribute", slot->kind == TL_SLOT_ATTRIBUTE ? attribute->name : NULL);
    set_text(report, "tag", attribute->tag);
    if (attribute->tag == NULL)
        json_object_set_new(report, "value", tl_value_to_jansson(attribute->value));
    set_text(report, "uom", attribute->uom);
    return report;
}

static json_t *
report_match(const TlMatches *matches, guint32 match)
{
    g_autoptr(GString) label = g_string_new(NULL);
    tl_matches_append_label(matches, match, label);
    json_t *slots = json_object(), *missing = json_array();
    for (guint slot = 0; slot < matches->slot_count; slot++) {
        const TlSlot *spec = &matches->slots[slot];
        const TlFill *fill = tl_matches_fill(matches, match, slot);
        json_t *held = spec->all ? json_array() : report_member(spec, fill->members);
        for (guint32 i = 0; spec->all && i < fill->count; i++)
            json_array_append_new(held, report_member(spec, &fill->members[i]));
        json_object_set_new(slots, spec->key, held);
        if (lacks(matches, match, slot))
            json_array_append_new(missing, json_string(spec->key));
    }
    return json_pack("{ss so so}", "label", label->str, "slots", slots, "missing", missing);
}

/* Adds to empty, by slot, and returns the number of matches that lack anything. */
static guint32
count_gaps(const TlMatches *matches, guint32 *empty)
{
    g_autofree gboolean *lacking = g_new0(gboolean, matches->slot_count);
    guint32 incomplete = 0;
    for (guint32 match = 0; match < matches->count; match++) {
        gboolean any = FALSE;
        for (guint slot = 0; slot < matches->slot_count; slot++) {
            if (match == 0 ||
                tl_matches_fill(matches, match, slot)->members != tl_matches_fill(matches, match - 1, slot)->members)
                lacking[slot] = lacks(matches, match, slot);
            empty[slot] += lacking[slot];
            any |= lacking[slot];
        }
        incomplete += any;
    }
    return incomplete;
}

static json_t *
report_slot(const TlMatches *matches, const TlSlot *slot, guint32 empty)
{
    static const char *const kinds[] = {"element", "attribute", "channel"};
    json_t *report = json_pack("{ss ss sb}", "key", slot->key, "kind", kinds[slot->kind], "all", slot->all);
    if (slot->kind == TL_SLOT_ATTRIBUTE)
        set_text(report, "of", matches->slots[slot->of].key);
    if (slot->kind != TL_SLOT_ELEMENT) {
        set_text(report, "sample", tl_sample_names[slot->sample]);
        set_text(report, "datatype", tl_type_name(slot->datatype));
        json_object_set_new(report, "empty", json_integer(empty));
    }
    return report;
}

json_t *
tl_matches_report(const TlMatches *matches, size_t offset, size_t limit)
{
    g_autofree guint32 *empty = g_new0(guint32, matches->slot_count);
    json_int_t incomplete = count_gaps(matches, empty);
    json_t *slots = json_array(), *page = json_array();
    for (guint slot = 0; slot < matches->slot_count; slot++)
        json_array_append_new(slots, report_slot(matches, &matches->slots[slot], empty[slot]));
    for (size_t match = offset; match < matches->count && match - offset < limit; match++)
        json_array_append_new(page, report_match(matches, (guint32)match));
    return json_pack("{sI sI sI sI so so}", "total", (json_int_t)matches->count, "offset", (json_int_t)offset, "tags",
                     (json_int_t)tl_names_count(matches->tags), "incomplete", incomplete, "slots", slots, "matches",
                     page);
}
