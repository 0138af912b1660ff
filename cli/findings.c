#include "cli/findings.h"

#include "coordinator/answer.h"

enum {
    NAMED_TAGS = 5
};

static void
append_count(GString *out, json_int_t count, const char *one, const char *many)
{
    g_string_append_printf(out, "%" JSON_INTEGER_FORMAT " %s", count, count == 1 ? one : many);
}

static void
append_texts(GString *out, const json_t *texts, size_t most)
{
    for (size_t i = 0; i < MIN(json_array_size(texts), most); i++)
        g_string_append_printf(out, "%s%s", i > 0 ? ", " : "", json_string_value(json_array_get(texts, i)));
}

/* Ends the line, if anything was written on it. */
static void
end_line(GPtrArray *lines, GString *line)
{
    if (line->len > 0)
        g_ptr_array_add(lines, g_strdup(line->str));
    g_string_truncate(line, 0);
}

static void
tell_of_input(GPtrArray *lines, GString *line, const json_t *report)
{
    static const char *const counts[][4] = {
        {"unused_readings", "reading", "readings", " skipped, of tags that the task does not use"},
        {"empty_messages", "empty message", "empty messages", " skipped"},
        {"conflicts", "reading", "readings", " replaced by a later, different one of the same tag and time"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        if (tl_member_integer(report, counts[i][0]) == 0)
            continue;
        append_count(line, tl_member_integer(report, counts[i][0]), counts[i][1], counts[i][2]);
        end_line(lines, g_string_append(line, counts[i][3]));
    }
    const json_t *unseen = json_object_get(report, "unseen_tags");
    if (tl_member_integer(unseen, "count") > 0) {
        append_count(line, tl_member_integer(unseen, "count"), "tag never seen: ", "tags never seen: ");
        append_texts(line, json_object_get(unseen, "names"), NAMED_TAGS);
        end_line(lines, g_string_append(line, tl_member_integer(unseen, "count") > NAMED_TAGS ? ", ..." : ""));
    }
    size_t i;
    const json_t *unknown;
    json_array_foreach (json_object_get(report, "unknown_tags"), i, unknown) {
        if (json_is_string(json_object_get(unknown, "near")))
            g_string_printf(line, "the source has \"%s\", which is close to the unseen \"%s\"",
                            tl_member_text(unknown, "tag"), tl_member_text(unknown, "near"));
        end_line(lines, line);
    }
}

static void
tell_of_columns(GPtrArray *lines, GString *line, const json_t *report)
{
    if (json_array_size(json_object_get(report, "empty_columns")) > 0)
        append_texts(g_string_append(line, "empty in every row: "), json_object_get(report, "empty_columns"),
                     G_MAXSIZE);
    end_line(lines, line);
    size_t i;
    const json_t *item;
    json_array_foreach (json_object_get(report, "not_good"), i, item) {
        g_string_append_printf(line, "%s%s (", i > 0 ? ", " : "values not good: ", tl_member_text(item, "column"));
        if (tl_member_integer(item, "bad") > 0)
            append_count(line, tl_member_integer(item, "bad"), "bad", "bad");
        if (tl_member_integer(item, "uncertain") > 0)
            append_count(g_string_append(line, tl_member_integer(item, "bad") > 0 ? ", " : ""),
                         tl_member_integer(item, "uncertain"), "uncertain", "uncertain");
        g_string_append_c(line, ')');
    }
    end_line(lines, line);
    json_array_foreach (json_object_get(report, "lookup_misses"), i, item) {
        append_count(line, tl_member_integer(item, "misses"), "lookup miss", "lookup misses");
        g_string_append_printf(line, " in %s", tl_member_text(item, "file"));
        if (json_is_string(json_object_get(item, "example")))
            g_string_append_printf(line, ", such as %s", tl_member_text(item, "example"));
        end_line(lines, line);
    }
    json_array_foreach (json_object_get(report, "unmapped"), i, item) {
        g_string_printf(line, "unmapped: %s", json_string_value(item));
        end_line(lines, line);
    }
}

static void
tell_of_rejects(GPtrArray *lines, GString *line, const json_t *rejects)
{
    if (tl_member_integer(rejects, "count") == 0)
        return;
    append_count(line, tl_member_integer(rejects, "count"), "reject", "rejects");
    const char *separator = ": ";
    const char *reason;
    const json_t *count;
    json_object_foreach (json_object_get(rejects, "reasons"), reason, count) {
        append_count(g_string_append(line, separator), json_integer_value(count), reason, reason);
        separator = ", ";
    }
    end_line(lines, line);
    const json_t *first = json_array_get(json_object_get(rejects, "examples"), 0);
    if (first != NULL)
        g_string_printf(line, "the first, at %s: %s", tl_member_text(first, "place"), tl_member_text(first, "message"));
    end_line(lines, line);
}

char **
tl_findings(const json_t *report)
{
    GPtrArray *lines = g_ptr_array_new();
    g_autoptr(GString) line = g_string_new(NULL);
    tell_of_input(lines, line, report);
    tell_of_columns(lines, line, report);
    tell_of_rejects(lines, line, json_object_get(report, "rejects"));
    g_ptr_array_add(lines, NULL);
    return (char **)g_ptr_array_free(lines, FALSE);
}

char *
tl_findings_headline(const json_t *report, json_int_t rows)
{
    GString *line = g_string_new(NULL);
    append_count(line, rows, "row from ", "rows from ");
    if (tl_member_integer(report, "readings") > 0 || tl_member_integer(report, "unused_readings") > 0)
        append_count(line, tl_member_integer(report, "readings"), "reading", "readings");
    else
        append_count(line, tl_member_integer(report, "records"), "record", "records");
    return g_string_free(line, FALSE);
}
