#include "common/source/source.h"

#include "common/base/error.h"
#include "common/io/registry.h"
#include "common/source/place.h"

struct TlSource {
    TlPlaceReader *place;
    TlRegistry *registry;
    GMutex lock;
    gint64 next_number;
    gboolean failed;
    int thousandths; /* Atomic, so that asking never waits for a slow take; -1 when unknown. */
};

struct TlSourceReader {
    TlSource *source;
    TlDecodeTo to;
    TlDecoder *decoder;
    TlPiece *piece;
};

TlPiece *
tl_piece_new(void)
{
    TlPiece *piece = g_new(TlPiece, 1);
    *piece = (TlPiece){g_string_new(NULL), g_array_new(FALSE, FALSE, sizeof(TlOrigin)),
                       g_array_new(FALSE, FALSE, sizeof(TlMessage)), .arena = tl_arena_new()};
    return piece;
}

void
tl_piece_empty(TlPiece *piece)
{
    if (piece->held != NULL)
        piece->release(piece->held);
    tl_arena_reset(piece->arena);
    *piece = (TlPiece){g_string_truncate(piece->bytes, 0), g_array_set_size(piece->origins, 0),
                       g_array_set_size(piece->messages, 0), .arena = piece->arena};
}

void
tl_piece_free(TlPiece *piece)
{
    tl_piece_empty(piece);
    g_string_free(piece->bytes, TRUE);
    g_array_unref(piece->origins);
    g_array_unref(piece->messages);
    tl_arena_free(piece->arena);
    g_free(piece);
}

static TlPlaceReader *
open_input(const TlPlan *plan, const TlSourceOptions *options, GError **error)
{
    TlPlace place = options->input != NULL ? TL_FROM_FILE : plan->source->place;
    if (place == TL_FROM_FILE)
        return tl_files_open(plan, options, error);
    if (place == TL_FROM_TOPIC)
        return tl_topic_open(plan, options->config, error);
    if (place != TL_FROM_NOWHERE)
        return tl_database_open(plan, options->config, error);
    tl_fail(
        error, TL_ERROR_INVALID,
        "the task has no input: give its \"source\" a \"file\", \"topic\", \"table\" or \"query\", or pass --input");
    return NULL;
}

static TlPlaceReader *
open_place(const TlPlan *plan, const TlSourceOptions *options, GError **error)
{
    TlRead read = plan->source->read;
    gboolean has_input = options->input != NULL || plan->source->place != TL_FROM_NOWHERE;
    if (read == TL_READ_ASSETS || read == TL_READ_ASSET_PROPERTIES || read == TL_READ_TIME ||
        (read == TL_READ_TAGS && !has_input && plan->model != NULL))
        return tl_listing_open(plan, error);
    TlPlaceReader *input = open_input(plan, options, error);
    if (input == NULL || (read != TL_READ_TAGS && read != TL_READ_FAULTS))
        return input;
    return read == TL_READ_TAGS ? tl_tag_list_open(input) : tl_faults_open(input);
}

TlSource *
tl_source_open(const TlPlan *plan, const TlSourceOptions *options, GError **error)
{
    g_autoptr(TlSource) source = g_new0(TlSource, 1);
    g_mutex_init(&source->lock);
    if (plan->source->registry != NULL && plan->source->place == TL_FROM_TOPIC && options->input == NULL &&
        (source->registry = tl_registry_open(options->config, plan->source->registry, error)) == NULL)
        return NULL;
    if ((source->place = open_place(plan, options, error)) == NULL)
        return NULL;
    source->thousandths = source->place->total > 0 ? 0 : -1;
    return g_steal_pointer(&source);
}

void
tl_source_free(TlSource *source)
{
    if (source == NULL)
        return;
    if (source->place != NULL)
        source->place->ops->free(source->place);
    g_clear_pointer(&source->registry, tl_registry_free);
    g_mutex_clear(&source->lock);
    g_free(source);
}

double
tl_source_progress(TlSource *source)
{
    return g_atomic_int_get(&source->thousandths) / 1000.0;
}

char *
tl_source_cursor(TlSource *source)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&source->lock);
    return source->place->ops->cursor != NULL ? source->place->ops->cursor(source->place) : NULL;
}

static char *
fetch_schema(void *user, const char *name, GError **error)
{
    return g_strdup(tl_registry_fetch(user, name, error));
}

TlSourceReader *
tl_source_reader_new(TlSource *source, const TlDecodeTo *to)
{
    TlSourceReader *reader = g_new(TlSourceReader, 1);
    *reader = (TlSourceReader){source, *to, .piece = tl_piece_new()};
    reader->to.schemas = (TlSchemaFinder){source->registry != NULL ? fetch_schema : NULL, source->registry};
    reader->decoder = tl_decoder_new(source->place->plan, &reader->to);
    return reader;
}

void
tl_source_reader_free(TlSourceReader *reader)
{
    if (reader == NULL)
        return;
    tl_decoder_free(reader->decoder);
    tl_piece_free(reader->piece);
    g_free(reader);
}

gboolean
tl_source_reader_take(TlSourceReader *reader, gint64 *number, GError **error)
{
    TlSource *source = reader->source;
    TlPlaceReader *place = source->place;
    tl_piece_empty(reader->piece);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&source->lock);
    gboolean found = FALSE;
    *number = -1;
    /* After a failure the other readers just stop, so that the first error is the one that is told. */
    if (source->failed)
        return TRUE;
    source->failed = !place->ops->take(place, reader->piece, &found, error);
    if (found && !source->failed)
        *number = source->next_number++;
    if (place->total > 0)
        g_atomic_int_set(&source->thousandths,
                         (int)(1000.0 * (double)MIN(place->taken, place->total) / (double)place->total));
    return !source->failed;
}

gboolean
tl_source_reader_decode(TlSourceReader *reader, GError **error)
{
    TlPlaceReader *place = reader->source->place;
    return place->ops->decode(place, reader->piece, reader->decoder, &reader->to, error);
}

TlDecodeCounts
tl_source_reader_take_counts(TlSourceReader *reader)
{
    return tl_decoder_take_counts(reader->decoder);
}
