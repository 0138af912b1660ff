/* probe.h: what values tell apart, found before any data is read.
 *
 * A value that depends only on the match and the time can be computed while compiling. Running it over every match, or
 * over a spread of times, answers for any format, mixture or conversion, where rules about their text would not. */
#pragma once

#include "common/plan/compiler.h"
#include "common/plan/mapping.h"

typedef enum {
    TL_READS_MATCH = 1,
    TL_READS_TIME = 2,
    TL_READS_DATA = 4
} TlReads;

/* The TlReads of a term, through any columns that it reads. */
guint tl_probe_reads(const TlCompiler *compiler, const TlTerm *term);

/* values holds TlMapped, of which those that read data are passed over. */

/* Whether they differ between any two row times of one match, given that times lie at least least_step apart. */
gboolean tl_probe_tells_times_apart(const TlCompiler *compiler, const GArray *values, TlTime least_step);

/* Whether they differ between any two matches at one time. If not, sets two that they confuse. */
gboolean tl_probe_tells_matches_apart(const TlCompiler *compiler, const GArray *values, guint32 pair[2]);

/* Whether a term takes another value within the hour, by the time alone. */
gboolean tl_probe_changes_within_hour(const TlCompiler *compiler, const TlTerm *term);
