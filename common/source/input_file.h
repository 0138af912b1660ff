/* input_file.h: one file of a source, cut into pieces.
 *
 * It is read with pread, so it never counts as resident memory and can be passed over more than once. What cannot be
 * read that way as UTF-8 (a pipe, gzip, another encoding) is first copied to a temporary file that has no name. */
#pragma once

#include "common/codec/avro_container.h"
#include "common/source/place.h"

/* Where the next piece starts. */
typedef struct {
    guint64 offset, line;
    gboolean in_array; /* Among the elements of a JSON array that is too large to be one message. */
} TlFileCut;

/* Counted references. Read-only once open, but for the surveys. */
typedef struct {
    const TlPlan *plan;
    char *name, *stem;
    int descriptor;
    guint64 size;
    gboolean follows;
    TlTime arrival;
    TlInputFormat format;
    TlFileCut start;
    TlCsvLayout *layout;
    GString *head; /* Of an Avro file: what avro borrows from. */
    TlAvroHeader avro;

    GRecMutex lock;
    TlSurvey *dates, *hours; /* Each is made when first needed. */
} TlInputFile;

/* path may be "-", and name is for messages. With follows, a last row or message that is not yet whole is left. */
TlInputFile *tl_input_file_open(const TlPlan *plan, const char *path, const char *name, gboolean follows,
                                GError **error);
void tl_input_file_unref(TlInputFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlInputFile, tl_input_file_unref)

/* Replaces out by up to size bytes from offset. */
gboolean tl_input_file_read(const TlInputFile *file, guint64 offset, size_t size, GString *out, GError **error);

/* Fills an empty piece and moves cut past it, or leaves *found FALSE at the end. */
gboolean tl_input_file_cut(const TlInputFile *file, TlFileCut *cut, TlPiece *piece, gboolean *found, GError **error);

gboolean tl_input_file_decode(TlInputFile *file, const TlPiece *piece, TlDecoder *decoder, GError **error);
