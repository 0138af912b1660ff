/* The reads "tags" and "faults", whose one piece is made from all of their input. */
#include "common/base/error.h"
#include "common/decode/spelling.h"
#include "common/plan/selection.h"
#include "common/source/listing.h"

typedef struct {
    TlPlaceReader place;
    TlPlaceReader *inner;
} Gathering;

static gboolean
take(TlPlaceReader *place, TlPiece *piece G_GNUC_UNUSED, gboolean *found, GError **error G_GNUC_UNUSED)
{
    *found = place->taken++ == 0;
    return TRUE;
}

static char *
cursor(TlPlaceReader *place)
{
    TlPlaceReader *inner = ((Gathering *)place)->inner;
    return inner->ops->cursor != NULL ? inner->ops->cursor(inner) : NULL;
}

static void
free_gathering(TlPlaceReader *place)
{
    TlPlaceReader *inner = ((Gathering *)place)->inner;
    inner->ops->free(inner);
    g_free(place);
}

static gboolean
drain(TlPlaceReader *place, const TlDecodeTo *to, GError **error)
{
    TlPlaceReader *inner = ((Gathering *)place)->inner;
    g_autoptr(TlDecoder) decoder = tl_decoder_new(place->plan, to);
    g_autoptr(TlPiece) piece = tl_piece_new();
    for (gboolean found = FALSE; inner->ops->take(inner, piece, &found, error); found = FALSE) {
        if (!found || !inner->ops->decode(inner, piece, decoder, to, error))
            return !found;
        tl_piece_empty(piece);
    }
    return FALSE;
}

static TlPlaceReader *
gather(const TlPlaceOps *ops, TlPlaceReader *inner)
{
    return g_memdup2(&(Gathering){{ops, inner->plan, 0, 0}, inner}, sizeof(Gathering));
}

static guint32
note_tag(void *user, TlText tag)
{
    if (tl_names_count(user) <= TL_MAX_TAGS)
        tl_names_add(user, tag);
    return TL_NONE;
}

static gboolean
list_tags(TlPlaceReader *place, const TlPiece *piece G_GNUC_UNUSED, TlDecoder *decoder G_GNUC_UNUSED,
          const TlDecodeTo *to, GError **error)
{
    g_autoptr(TlNames) tags = tl_names_new(FALSE);
    if (!drain(place,
               &(TlDecodeTo){.unknown_tag = note_tag, .user = tags, .rejects = to->rejects, .schemas = to->schemas},
               error))
        return FALSE;
    if (tl_names_count(tags) > TL_MAX_TAGS)
        return tl_fail(error, TL_ERROR_FATAL,
                       "the source has more than the limit of 5,000,000 tags: check \"tag\" in \"fields\"");
    return tl_listing_give_tags(place->plan, tags, to, error);
}

TlPlaceReader *
tl_tag_list_open(TlPlaceReader *inner)
{
    static const TlPlaceOps ops = {take, list_tags, cursor, free_gathering};
    return gather(&ops, inner);
}

enum {
    ASSET,
    FAULT,
    START,
    END,
    CAUSE,
    PROBABILITY,
    FAULT_COLUMNS
};
static const char *const fault_columns[] = {"asset", "fault", "start_time", "end_time", "cause", "probability"};

typedef struct {
    TlValue cells[FAULT_COLUMNS];
} Fault;

typedef struct {
    const TlSourceSpec *source;
    TlRejects rejects;
    TlArena *arena;
    GArray *faults;
    TlNames *keys;        /* Numbers the faults. */
    TlNames *kinds;       /* An asset and a fault. */
    GArray *latest_start; /* TlTime, by kind. */
} Faults;

/* Returns what is wrong with the cell, or NULL. */
static const char *
type_fault_cell(const Faults *faults, guint column, TlValue *cell)
{
    if (tl_is_null(*cell) || (cell->type == TL_STRING && cell->length == 0)) {
        *cell = TL_NULL_VALUE;
        return column <= START ? "is missing" : NULL;
    }
    if (column == START || column == END)
        return tl_read_timestamp(faults->source->fields, &(TlFileOrder){0}, cell);
    if (column == PROBABILITY && cell->type == TL_STRING)
        tl_csv_number(&(TlCsvLayout){.delimiter = ';'}, tl_value_text(*cell), cell);
    if (!tl_value_convert(cell, column == PROBABILITY ? TL_DOUBLE : TL_STRING, NULL, faults->arena))
        return "is not a number";
    *cell = tl_value_keep(*cell, faults->arena);
    return NULL;
}

/* Numbers the fault by its cells up to last. Lengths keep them apart. */
static guint32
number_by(TlNames *names, const Fault *fault, guint last)
{
    g_autoptr(GString) key = g_string_new(NULL);
    for (guint i = ASSET; i <= last; i++)
        if (i != END)
            tl_value_append(g_string_append_len(key, (const char *)&fault->cells[i].length, sizeof(guint32)),
                            fault->cells[i]);
    return tl_names_add(names, (TlText){key->str, key->len});
}

/* Of two rows with one key, the later wins. */
static void
keep_fault(Faults *faults, const Fault *fault)
{
    const TlSourceSpec *source = faults->source;
    TlTime start = fault->cells[START].integer;
    if (!tl_selection_takes(source->asset_path, tl_value_text(fault->cells[ASSET])) ||
        !tl_selection_takes(source->fault_name, tl_value_text(fault->cells[FAULT])) || start < source->window.from ||
        start >= source->window.to)
        return;
    guint32 kind = number_by(faults->kinds, fault, FAULT);
    if (kind == faults->latest_start->len)
        g_array_append_val(faults->latest_start, start);
    TlTime *latest = &g_array_index(faults->latest_start, TlTime, kind);
    *latest = MAX(*latest, start);

    gboolean incidents = source->fault_kind == TL_FAULT_INCIDENTS;
    if (!incidents && tl_is_null(fault->cells[CAUSE]))
        return;
    guint32 number = number_by(faults->keys, fault, incidents ? START : CAUSE);
    g_array_set_size(faults->faults, tl_names_count(faults->keys));
    g_array_index(faults->faults, Fault, number) = *fault;
}

static gboolean
take_faults(void *user, const TlRows *records, const TlOrigins *origins, GError **error G_GNUC_UNUSED)
{
    Faults *faults = user;
    int columns[FAULT_COLUMNS];
    for (guint i = 0; i < FAULT_COLUMNS; i++)
        columns[i] = tl_records_column(records, fault_columns[i]);
    for (guint32 row = 0; row < records->count; row++) {
        Fault fault;
        const char *problem = NULL;
        guint i;
        for (i = 0; i < FAULT_COLUMNS && problem == NULL; i++) {
            fault.cells[i] = columns[i] >= 0 ? records->cells[columns[i]][row] : TL_NULL_VALUE;
            problem = type_fault_cell(faults, i, &fault.cells[i]);
        }
        if (problem == NULL) {
            keep_fault(faults, &fault);
            continue;
        }
        g_autofree char *message = g_strdup_printf("the fault's \"%s\" %s", fault_columns[i - 1], problem);
        TlReject reject = {.reason = "bad_value", .message = message};
        origins->describe(origins->user, row, &reject.place, &reject.original);
        faults->rejects.add(faults->rejects.user, &reject);
    }
    return TRUE;
}

static int
compare_faults(const void *a, const void *b)
{
    static const guint order[] = {START, ASSET, FAULT};
    int sign = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(order) && sign == 0; i++)
        sign = tl_value_compare(((const Fault *)a)->cells[order[i]], ((const Fault *)b)->cells[order[i]]);
    return sign;
}

static gboolean
list_faults(TlPlaceReader *place, const TlPiece *piece G_GNUC_UNUSED, TlDecoder *decoder G_GNUC_UNUSED,
            const TlDecodeTo *to, GError **error)
{
    g_autoptr(TlArena) arena = tl_arena_new();
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Fault));
    g_autoptr(GArray) latest = g_array_new(FALSE, FALSE, sizeof(TlTime));
    g_autoptr(TlNames) keys = tl_names_new(FALSE);
    g_autoptr(TlNames) kinds = tl_names_new(FALSE);
    Faults faults = {place->plan->source, to->rejects, arena, all, keys, kinds, latest};
    if (!drain(place,
               &(TlDecodeTo){.records = take_faults, .user = &faults, .rejects = to->rejects, .schemas = to->schemas},
               error))
        return FALSE;

    g_array_sort(all, compare_faults);
    g_auto(TlListing) listing;
    tl_listing_init(&listing, place->plan, to);
    for (guint i = 0; i < all->len; i++) {
        const Fault *fault = &g_array_index(all, Fault, i);
        gboolean is_latest =
            fault->cells[START].integer == g_array_index(latest, TlTime, number_by(kinds, fault, FAULT));
        if ((is_latest || faults.source->fault_kind != TL_FAULT_LATEST_CAUSES) &&
            !tl_listing_add(&listing, fault->cells, error))
            return FALSE;
    }
    return tl_listing_flush(&listing, error);
}

TlPlaceReader *
tl_faults_open(TlPlaceReader *inner)
{
    static const TlPlaceOps ops = {take, list_faults, cursor, free_gathering};
    return gather(&ops, inner);
}
