/* source.h: a task's input, as numbered pieces that any thread can decode.
 *
 * Each thread makes a reader, and loops: take a piece, decode it. Taking is serial and cheap; decoding is parallel.
 * A piece is about a megabyte, and how the input is cut never depends on the number of readers.
 *
 * A source is always bounded: it ends where its files, topic or table ended when it was opened. To follow files, open
 * it again every source->poll with the cursor of the last round. */
#pragma once

#include "common/decode/decoder.h"
#include "common/io/config.h"

typedef struct {
    const TlConfig *config;
    const char *input;  /* --input: a path or glob from the working folder, or "-". NULL for the task's own place. */
    const char *cursor; /* From tl_source_cursor: give only what has come since. NULL for everything. */
    gboolean follows;   /* The files may still be written: a last line without its ending waits, and none need exist. */
    /* When not NULL, only files beneath these are read. Away from the task's file, a relative path starts at the root
     * of the source's endpoint, or else at the first of these. */
    const char *const *roots;
} TlSourceOptions;

typedef struct TlSource TlSource;

/* Borrows plan and options->config. */
TlSource *tl_source_open(const TlPlan *plan, const TlSourceOptions *options, GError **error);
void tl_source_free(TlSource *source); /* After its readers. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlSource, tl_source_free)

/* The share that has been taken, from 0 to 1; negative when unknown. Safe on any thread. */
double tl_source_progress(TlSource *source);

/* Where the pieces taken so far end, as text to store with their output. NULL unless the source is files. */
char *tl_source_cursor(TlSource *source);

/* One thread uses each reader. */
typedef struct TlSourceReader TlSourceReader;

/* Copies to, but for its schemas, which the source finds itself. Set to->records unless tl_read_takes_readings. */
TlSourceReader *tl_source_reader_new(TlSource *source, const TlDecodeTo *to);
void tl_source_reader_free(TlSourceReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlSourceReader, tl_source_reader_free)

/* Takes the next piece, and sets *number, which counts from 0 with no gap; or -1 when there is none left. */
gboolean tl_source_reader_take(TlSourceReader *reader, gint64 *number, GError **error);

/* Gives all of the piece just taken, in the source's order, before it returns. For one tag and time, a later piece
 * wins over an earlier, as does a later reading within a piece: a topic comes partition by partition. */
gboolean tl_source_reader_decode(TlSourceReader *reader, GError **error);

TlDecodeCounts tl_source_reader_take_counts(TlSourceReader *reader);
