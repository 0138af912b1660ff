/* Opens a file, and finds its format and where its data starts. */
#include "common/source/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <gio/gio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/error.h"
#include "common/codec/csv_scanner.h"
#include "common/io/descriptor.h"

enum {
    HEAD_BYTES = 1 << 20,
    COPY_BYTES = 1 << 16,
    LINES_TRIED = 20
};

static gboolean
fail_system(GError **error)
{
    return tl_fail(error, TL_ERROR_FATAL, "%s", g_strerror(errno));
}

gboolean
tl_input_file_read(const TlInputFile *file, guint64 offset, size_t size, GString *out, GError **error)
{
    g_string_set_size(out, MIN(size, file->size - MIN(offset, file->size)));
    for (size_t done = 0; done < out->len;) {
        ssize_t got = pread(file->descriptor, out->str + done, out->len - done, (off_t)(offset + done));
        if (got == 0)
            return tl_fail(error, TL_ERROR_TRANSIENT, "it was cut short while it was being read");
        if (got < 0 && errno != EINTR)
            return fail_system(error);
        done += (size_t)MAX(got, 0);
    }
    return TRUE;
}

static const char *
conversion_advice(GConverter *converter)
{
    return G_IS_ZLIB_DECOMPRESSOR(converter) ? "its gzip data is damaged or cut short"
                                             : "it is not in that encoding throughout: check \"encoding\"";
}

static gboolean
write_copy(int descriptor, const char *data, size_t size, GError **error)
{
    return tl_write_all(descriptor, data, size) ||
           tl_fail(error, TL_ERROR_FATAL, "its temporary copy in %s (see TMPDIR) failed: %s", g_get_tmp_dir(),
                   g_strerror(errno));
}

/* Converts what it can of pending, and leaves the rest. *whole says whether the input could end here. */
static gboolean
write_converted(GConverter *converter, GString *pending, int to, gboolean *whole, GError **error)
{
    char out[COPY_BYTES];
    for (gsize used = 0, made = 0; pending->len > 0 || made == sizeof out; g_string_erase(pending, 0, (gssize)used)) {
        g_autoptr(GError) failure = NULL;
        GConverterResult result =
            g_converter_convert(converter, pending->str, pending->len, out, sizeof out, 0, &used, &made, &failure);
        *whole = G_IS_ZLIB_DECOMPRESSOR(converter) ? result == G_CONVERTER_FINISHED : failure == NULL;
        if (failure != NULL)
            return g_error_matches(failure, G_IO_ERROR, G_IO_ERROR_PARTIAL_INPUT) ||
                   tl_fail(error, TL_ERROR_FATAL, "%s", conversion_advice(converter));
        if (!write_copy(to, out, made, error))
            return FALSE;
        if (result == G_CONVERTER_FINISHED) { /* Another gzip member may follow. */
            g_converter_reset(converter);
            made = 0;
        }
    }
    return TRUE;
}

static gboolean
copy_all(const TlInputFile *file, GConverter *converter, int to, GError **error)
{
    g_autoptr(GString) pending = g_string_new(NULL);
    gboolean whole = TRUE;
    char in[COPY_BYTES];
    for (ssize_t got; (got = read(file->descriptor, in, sizeof in)) != 0;) {
        if (got < 0)
            return fail_system(error);
        if (converter == NULL ? !write_copy(to, in, (size_t)got, error)
                              : !write_converted(converter, g_string_append_len(pending, in, got), to, &whole, error))
            return FALSE;
    }
    return whole || file->follows || tl_fail(error, TL_ERROR_FATAL, "%s", conversion_advice(converter));
}

/* Puts a copy, made through converter if there is one, in the file's place. */
static gboolean
replace_by_copy(TlInputFile *file, GConverter *converter, GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "tagloom-input-XXXXXX", NULL);
    int copy = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (copy < 0)
        return tl_fail(error, TL_ERROR_FATAL, "it needs a temporary copy in %s (see TMPDIR): %s", g_get_tmp_dir(),
                       g_strerror(errno));
    unlink(path);
    gboolean copied = copy_all(file, converter, copy, error);
    close(file->descriptor);
    file->descriptor = copy;
    file->size = (guint64)lseek(copy, 0, SEEK_END);
    lseek(copy, 0, SEEK_SET);
    return copied && tl_input_file_read(file, 0, HEAD_BYTES, file->head, error);
}

static TlText
text_of(const GString *string)
{
    return (TlText){string->str, string->len};
}

/* Leaves the head of its plain content in file->head. */
static gboolean
make_plain(TlInputFile *file, GError **error)
{
    struct stat status;
    if (fstat(file->descriptor, &status) != 0)
        return fail_system(error);
    file->size = (guint64)status.st_size;
    gboolean seekable = S_ISREG(status.st_mode) && lseek(file->descriptor, 0, SEEK_CUR) == 0;
    if (seekable ? !tl_input_file_read(file, 0, HEAD_BYTES, file->head, error) : !replace_by_copy(file, NULL, error))
        return FALSE;
    if (g_str_has_prefix(file->head->str, "\x1f\x8b")) {
        g_autoptr(GZlibDecompressor) gzip = g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP);
        if (!replace_by_copy(file, G_CONVERTER(gzip), error))
            return FALSE;
    }
    const char *encoding = tl_text_encoding(text_of(file->head), file->plan->source->csv.encoding);
    if (encoding == NULL || tl_avro_is_container(text_of(file->head)))
        return TRUE;
    g_autoptr(GCharsetConverter) charset = g_charset_converter_new("UTF-8", encoding, NULL);
    return replace_by_copy(file, G_CONVERTER(charset), error);
}

/* Sets the stem, and returns the format that the extension names. */
static TlInputFormat
split_name(TlInputFile *file)
{
    static const struct {
        const char *extension;
        TlInputFormat format;
    } known[] = {{".json", TL_INPUT_JSON}, {".jsonl", TL_INPUT_JSONL}, {".ndjson", TL_INPUT_JSONL},
                 {".csv", TL_INPUT_CSV},   {".tsv", TL_INPUT_CSV},     {".avro", TL_INPUT_AVRO}};
    file->stem = g_path_get_basename(file->name);
    char *dot = strrchr(file->stem, '.');
    if (dot != NULL && g_ascii_strcasecmp(dot, ".gz") == 0) {
        *dot = '\0';
        dot = strrchr(file->stem, '.');
    }
    TlInputFormat format = TL_INPUT_BY_CONTENT;
    for (size_t i = 0; dot != NULL && i < G_N_ELEMENTS(known); i++)
        if (g_ascii_strcasecmp(dot, known[i].extension) == 0)
            format = known[i].format;
    if (dot != NULL && dot > file->stem)
        *dot = '\0';
    return format;
}

static TlInputFormat
format_by_content(TlText head)
{
    if (tl_avro_is_container(head))
        return TL_INPUT_AVRO;
    /* A header may start with a bracket too, as "[Time]" does. */
    TlText text = tl_text_trim(head);
    gboolean json = text.length > 1 && (text.data[0] == '{' || (text.data[0] == '[' && !g_ascii_isalpha(text.data[1])));
    return json ? TL_INPUT_JSON : TL_INPUT_CSV;
}

/* Files of JSON Lines are often named .json, and the reverse. Knowing which lets one bad line be rejected alone. */
static TlInputFormat
json_layout(TlText head, TlInputFormat named)
{
    head = tl_text_trim(head);
    const char *end = head.data + head.length, *ending = tl_line_end(head.data, end);
    TlText first = tl_text_trim((TlText){head.data, (size_t)(ending - head.data)});
    if (first.length == 1 || (first.length > 1 && first.data[0] == '[' && first.data[first.length - 1] != ']'))
        return first.data[0] == '[' || first.data[0] == '{' ? TL_INPUT_JSON : named;
    const char *line = head.data;
    for (int i = 0; i < LINES_TRIED && line < end; i++) {
        ending = tl_line_end(line, end);
        const char *next = tl_line_after(ending, end);
        if (*line == '{' && ending[-1] == '}' && next < end && *next == '{')
            return TL_INPUT_JSONL;
        line = next;
    }
    return named;
}

static gboolean
find_csv_layout(TlInputFile *file, GError **error)
{
    TlText head = text_of(file->head);
    size_t whole = tl_whole_lines(head);
    if (head.length < file->size && whole == 0)
        return tl_fail(error, TL_ERROR_INVALID,
                       "its first line is over a megabyte long, so it is no CSV header: check \"format\"");
    if (head.length < file->size || file->follows)
        head.length = whole;
    if (tl_text_trim(head).length == 0 && file->size <= HEAD_BYTES) {
        file->size = 0;
        return TRUE;
    }
    if ((file->layout = tl_csv_layout_new(head, &file->plan->source->csv, error)) == NULL)
        return FALSE;
    file->start = (TlFileCut){file->layout->body, file->layout->body_line, FALSE};
    if (file->plan->collects && file->size > TL_MESSAGE_MAX)
        return tl_fail(error, TL_ERROR_FATAL,
                       "a step collects it as one message, and it is larger than the limit of 16 MiB: split it");
    return TRUE;
}

static gboolean
find_avro_header(TlInputFile *file, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(TlAvroSchema) schema = tl_avro_read_header(text_of(file->head), &file->avro, &failure)
                                         ? tl_avro_schema_new(file->avro.schema, &failure)
                                         : NULL;
    file->start.offset = file->avro.size;
    /* A file that is followed may have only part of its header yet. */
    if (file->size == 0 || (file->follows && file->avro.size == 0 && file->size < HEAD_BYTES))
        file->size = 0;
    else if (schema == NULL)
        return tl_fail(error, TL_ERROR_FATAL, "%s", failure->message);
    return TRUE;
}

static gboolean
find_start(TlInputFile *file, GError **error)
{
    const TlSourceSpec *source = file->plan->source;
    TlText head = text_of(file->head);
    if (g_str_has_prefix(head.data, "PK\x03\x04") || g_str_has_prefix(head.data, "\xd0\xcf\x11\xe0") ||
        g_str_has_prefix(head.data, "PAR1\x15"))
        return tl_fail(error, TL_ERROR_INVALID,
                       "it is a workbook, a zip archive or Parquet, which is not read: save its table as CSV");
    file->start = (TlFileCut){g_str_has_prefix(head.data, "\xef\xbb\xbf") ? 3 : 0, 1, FALSE};
    head = (TlText){head.data + file->start.offset, head.length - file->start.offset};

    /* With --input standing in for a topic, "format" was said of the topic. */
    TlInputFormat named = split_name(file);
    file->format =
        source->format != TL_INPUT_BY_CONTENT && (source->place != TL_FROM_TOPIC || named == TL_INPUT_BY_CONTENT)
            ? source->format
            : named;
    if (file->format == TL_INPUT_BY_CONTENT)
        file->format = format_by_content(head);
    if (file->format == TL_INPUT_CSV)
        return find_csv_layout(file, error);
    if (file->format == TL_INPUT_AVRO)
        return find_avro_header(file, error);
    file->format = json_layout(head, file->format);
    return TRUE;
}

TlInputFile *
tl_input_file_open(const TlPlan *plan, const char *path, const char *name, gboolean follows, GError **error)
{
    g_autoptr(TlInputFile) file = g_atomic_rc_box_new0(TlInputFile);
    g_rec_mutex_init(&file->lock);
    file->plan = plan;
    file->name = g_utf8_make_valid(name, -1);
    file->follows = follows;
    file->arrival = g_get_real_time();
    file->head = g_string_new(NULL);
    file->descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (file->descriptor < 0 ? fail_system(error) : make_plain(file, error) && find_start(file, error))
        return g_steal_pointer(&file);
    return NULL;
}

static void
clear_file(void *data)
{
    TlInputFile *file = data;
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_free(file->name);
    g_free(file->stem);
    g_string_free(file->head, TRUE);
    tl_csv_layout_free(file->layout);
    tl_survey_free(file->dates);
    tl_survey_free(file->hours);
    g_rec_mutex_clear(&file->lock);
}

void
tl_input_file_unref(TlInputFile *file)
{
    g_atomic_rc_box_release_full(file, clear_file);
}
