#include "common/source/listing.h"

#include "common/base/error.h"
#include "common/codec/json_writer.h"
#include "common/plan/selection.h"

enum {
    BATCH_ROWS = 1024,
    PIECE_ITEMS = 8192
};

void
tl_listing_init(TlListing *listing, const TlPlan *plan, const TlDecodeTo *to)
{
    const TlSchema *schema = plan->source->schema;
    TlArena *arena = tl_arena_new();
    *listing = (TlListing){to,
                           {.schema = schema,
                            .cells = tl_arena_array(arena, TlValue *, schema->count),
                            .matches = tl_arena_array(arena, guint32, BATCH_ROWS)},
                           .arena = arena};
    for (guint i = 0; i < schema->count; i++)
        listing->rows.cells[i] = tl_arena_array(arena, TlValue, BATCH_ROWS);
    for (guint32 row = 0; row < BATCH_ROWS; row++)
        listing->rows.matches[row] = row;
    listing->place = g_string_new(NULL);
    listing->original = g_string_new(NULL);
}

void
tl_listing_clear(TlListing *listing)
{
    tl_arena_free(listing->arena);
    g_string_free(listing->place, TRUE);
    g_string_free(listing->original, TRUE);
}

/* A made row is known by its key. */
static void
describe(void *user, guint32 row, const char **place, TlText *original)
{
    TlListing *listing = user;
    const TlSchema *schema = listing->rows.schema;
    g_string_truncate(listing->place, 0);
    for (guint i = 0; i < schema->count; i++)
        if (schema->columns[i].key)
            tl_value_append(g_string_append(listing->place, i > 0 ? " " : ""), listing->rows.cells[i][row]);
    g_autoptr(TlJsonWriter) writer = tl_json_writer_new(schema, FALSE);
    tl_json_writer_row(writer, &listing->rows, row, g_string_truncate(listing->original, 0));
    *place = listing->place->str;
    *original = (TlText){listing->original->str, listing->original->len};
}

gboolean
tl_listing_flush(TlListing *listing, GError **error)
{
    gboolean done = listing->rows.count == 0 ||
                    listing->to->records(listing->to->user, &listing->rows, &(TlOrigins){describe, listing}, error);
    listing->rows.count = 0;
    return done;
}

gboolean
tl_listing_add(TlListing *listing, const TlValue *cells, GError **error)
{
    for (guint i = 0; i < listing->rows.schema->count; i++)
        listing->rows.cells[i][listing->rows.count] = cells[i];
    return ++listing->rows.count < BATCH_ROWS || tl_listing_flush(listing, error);
}

static int
compare_texts(const void *a, const void *b)
{
    return tl_value_compare(*(const TlValue *)a, *(const TlValue *)b);
}

gboolean
tl_listing_give_tags(const TlPlan *plan, const TlNames *tags, const TlDecodeTo *to, GError **error)
{
    g_autoptr(GArray) taken = g_array_new(FALSE, FALSE, sizeof(TlValue));
    for (guint32 i = 0; i < tl_names_count(tags); i++) {
        TlValue tag = tl_string(tl_names_get(tags, i));
        if (tl_selection_takes(plan->source->points, tl_value_text(tag)))
            g_array_append_val(taken, tag);
    }
    g_array_sort(taken, compare_texts);
    g_auto(TlListing) listing;
    tl_listing_init(&listing, plan, to);
    for (guint i = 0; i < taken->len; i++)
        if (!tl_listing_add(&listing, &g_array_index(taken, TlValue, i), error))
            return FALSE;
    return tl_listing_flush(&listing, error);
}

static gboolean
list_asset(TlListing *listing, const TlSourceSpec *source, const TlElement *element, GError **error)
{
    TlValue cells[TL_COLUMNS_MAX];
    cells[0] = tl_string(tl_text(element->path));
    if (source->read == TL_READ_ASSET_PROPERTIES) {
        for (guint i = 0; i < element->attribute_count; i++) {
            cells[1] = tl_string(tl_text(element->attributes[i].name));
            if (tl_selection_takes(source->property_filter, tl_value_text(cells[1])) &&
                !tl_listing_add(listing, cells, error))
                return FALSE;
        }
        return TRUE;
    }
    guint count = source->schema->count, level = 0;
    for (guint i = 1; i < count; i++)
        cells[i] = TL_NULL_VALUE;
    for (const TlElement *step = element; step != NULL; step = source->compatibility_schema ? NULL : step->parent)
        level++;
    for (; level > 0; level--, element = element->parent)
        if (level < count)
            cells[level] = tl_string(tl_text(element->name));
    return tl_listing_add(listing, cells, error);
}

static TlValue
whole(int number)
{
    return (TlValue){.integer = number, .type = TL_INT32};
}

/* Intervals count from the window's start. Whole days follow the calendar. */
static TlTime
interval_start(const TlPlan *plan, guint64 number)
{
    const TlSourceSpec *source = plan->source;
    TlTime time = source->window.from + (TlTime)number * source->interval, later;
    if (source->interval % TL_DAY == 0 && number > 0)
        tl_zone_resolve(plan->zone, time + tl_zone_offset(plan->zone, source->window.from) * TL_SECOND, &time, &later);
    return time;
}

static gboolean
list_interval(TlListing *listing, const TlPlan *plan, guint64 number, GError **error)
{
    TlTime start = interval_start(plan, number), end = MIN(interval_start(plan, number + 1), plan->source->window.to);
    TlTime local = start + tl_zone_offset(plan->zone, start) * TL_SECOND;
    TlCivil civil = tl_civil_from_time(local);
    TlValue cells[] = {tl_timestamp(start),
                       tl_timestamp(end),
                       {.integer = tl_floor_divide(local, TL_DAY) * TL_DAY, .type = TL_DATE},
                       whole(civil.year),
                       whole((civil.month + 2) / 3),
                       whole(civil.month),
                       whole(civil.day),
                       whole(civil.weekday),
                       whole(civil.hour),
                       whole(civil.minute)};
    return start >= end || tl_listing_add(listing, cells, error);
}

static gboolean
list_model_tags(const TlPlan *plan, const TlDecodeTo *to, GError **error)
{
    size_t count;
    const TlElement *elements = tl_model_elements(plan->model, &count);
    g_autoptr(TlNames) tags = tl_names_new(FALSE);
    for (const TlElement *element = elements; element < elements + count; element++)
        for (guint i = 0; i < element->attribute_count; i++)
            if (element->attributes[i].tag != NULL)
                tl_names_add(tags, tl_text(element->attributes[i].tag));
    return tl_listing_give_tags(plan, tags, to, error);
}

static gboolean
take(TlPlaceReader *place, TlPiece *piece, gboolean *found, GError **error G_GNUC_UNUSED)
{
    *found = place->taken < place->total;
    piece->offset = place->taken;
    place->taken = MIN(place->taken + PIECE_ITEMS, place->total);
    return TRUE;
}

static gboolean
decode(TlPlaceReader *place, const TlPiece *piece, TlDecoder *decoder G_GNUC_UNUSED, const TlDecodeTo *to,
       GError **error)
{
    const TlPlan *plan = place->plan;
    if (plan->source->read == TL_READ_TAGS)
        return list_model_tags(plan, to, error);
    size_t count;
    const TlElement *elements = plan->source->read != TL_READ_TIME ? tl_model_elements(plan->model, &count) : NULL;
    g_auto(TlListing) listing;
    tl_listing_init(&listing, plan, to);
    for (guint64 i = piece->offset; i < MIN(piece->offset + PIECE_ITEMS, place->total); i++) {
        if (elements == NULL ? !list_interval(&listing, plan, i, error)
                             : tl_selection_takes(plan->source->asset_path, tl_text(elements[i].path)) &&
                                   !list_asset(&listing, plan->source, &elements[i], error))
            return FALSE;
    }
    return tl_listing_flush(&listing, error);
}

static void
free_listing(TlPlaceReader *place)
{
    g_free(place);
}

TlPlaceReader *
tl_listing_open(const TlPlan *plan, GError **error)
{
    static const TlPlaceOps ops = {take, decode, NULL, free_listing};
    const TlSourceSpec *source = plan->source;
    size_t count = 1;
    if (source->read == TL_READ_TIME) {
        /* Two spare, for the last short interval and for days that a change of the clocks shortens. */
        count = (size_t)((source->window.to - source->window.from) / source->interval) + 2;
    } else if (plan->model == NULL) {
        tl_fail(error, TL_ERROR_INVALID, "the read \"%s\" lists what is in a model: give the task \"assets\"",
                tl_read_name(source->read));
        return NULL;
    } else if (source->read != TL_READ_TAGS) {
        tl_model_elements(plan->model, &count);
    }
    return g_memdup2(&(TlPlaceReader){&ops, plan, 0, count}, sizeof(TlPlaceReader));
}
