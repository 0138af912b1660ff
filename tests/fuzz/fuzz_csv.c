/* The first byte chooses a shape, and the rest is a file. Wherever the file may be cut, its rows must stay the same. */
#include "common/codec/csv_scanner.h"
#include "tests/fuzz/files.h"

static const char *const sources[] = {
    "{`file`: `f`, `format`: `csv`, `read`: `raw`, `missing`: `NA`}",
    "{`file`: `f`, `format`: `csv`, `read`: `raw`, `fields`: {`wide`: true, `value`: {`expression`: `[$value] * 2`}}}",
    "{`file`: `f`, `format`: `csv`, `read`: `raw`, `columns`: [`tag`, `time`, `value`], `encoding`: `windows-1252`}",
    "{`file`: `f`, `format`: `csv`, `definition`: {`time`: `timestamp`, `value`: `float`}}",
    "{`file`: `f`, `format`: `csv`, `read`: `faults`, `kind`: `latest_causes`}",
    "{`file`: `f`}",
};

static guint64
digest_rows(TlText text, guint64 digest)
{
    g_autoptr(TlArena) arena = tl_arena_new();
    TlCsvScanner scanner = {text.data, text.data + text.length, 1, ',', FALSE, arena};
    while (scanner.at < scanner.end) {
        TlText spare;
        TlCsvScanned row;
        const char *start = scanner.at;
        tl_csv_scan(&scanner, &spare, 0, &row);
        if (!row.blank)
            digest = digest * 31 + tl_text_hash((TlText){start, row.length}) + row.width;
    }
    return digest;
}

int
LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    static const TlPlan *plans[G_N_ELEMENTS(sources)];
    if (size == 0)
        return 0;
    size_t choice = (guint8)(data[0] - '0') % G_N_ELEMENTS(sources);
    if (plans[choice] == NULL)
        plans[choice] = plan_for(sources[choice]);
    read_as_file(plans[choice], ++data, --size);

    const char *text = (const char *)data;
    size_t cut = tl_csv_whole_rows((TlText){text, size / 2}, ',');
    g_assert(digest_rows((TlText){text, size}, 0) ==
             digest_rows((TlText){text + cut, size - cut}, digest_rows((TlText){text, cut}, 0)));

    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    g_autoptr(TlCsvReader) reader = tl_csv_reader_open(bytes, NULL, NULL);
    for (TlCsvRow row; reader != NULL && tl_csv_reader_next(reader, &row);)
        for (guint i = 0; row.cells != NULL && i < tl_csv_reader_layout(reader)->count; i++)
            check_value(tl_string(row.cells[i]));
    return 0;
}
