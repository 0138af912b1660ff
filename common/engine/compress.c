/* The textbook door only asks whether some line from the last kept reading fits all that follow, and then draws another
 * line, which can miss by twice the deviation. This one asks whether the line that will be drawn fits. */
#include "common/engine/compress.h"

#include <math.h>

/* The slopes from the anchor that pass near enough to every reading since. */
typedef struct {
    size_t anchor;
    double least, most;
} Door;

static gboolean
is_break(TlValue before, TlValue after)
{
    gboolean numbers = tl_type_is_number(before.type) && tl_type_is_number(after.type);
    return before.quality != after.quality || (!numbers && !tl_value_same(before, after));
}

/* Integers are subtracted first, so that a large counter keeps its last digits. */
static double
rise(TlValue from, TlValue to)
{
    if (!tl_type_is_number(from.type) || !tl_type_is_number(to.type))
        return 0;
    gboolean from_real = from.type == TL_DOUBLE || from.type == TL_FLOAT;
    gboolean to_real = to.type == TL_DOUBLE || to.type == TL_FLOAT;
    if (!from_real && !to_real)
        return (double)((__int128)to.integer - from.integer);
    return (to_real ? to.real : (double)to.integer) - (from_real ? from.real : (double)from.integer);
}

static Door
keep_reading(size_t reading, gboolean *keep)
{
    keep[reading] = TRUE;
    return (Door){reading, -INFINITY, INFINITY};
}

static gboolean
can_end_at(const TlOutputSpec *output, const Door *door, TlTime span, double height)
{
    double slope = height / (double)span;
    return slope >= door->least && slope <= door->most && (output->max_interval == 0 || span <= output->max_interval);
}

void
tl_compress(const TlOutputSpec *output, const TlTime *times, const TlValue *values, size_t count, gboolean *keep)
{
    Door door = {0};
    for (size_t i = 0; i < count; i++) {
        keep[i] = i == count - 1;
        if (i == 0 || times[i] == times[i - 1] || is_break(values[i - 1], values[i])) {
            keep[i > 0 ? i - 1 : 0] = TRUE;
            door = keep_reading(i, keep);
            continue;
        }
        if (times[i - 1] - times[door.anchor] >= output->min_interval &&
            !can_end_at(output, &door, times[i] - times[door.anchor], rise(values[door.anchor], values[i])))
            door = keep_reading(i - 1, keep);
        TlTime span = times[i] - times[door.anchor];
        double height = rise(values[door.anchor], values[i]);
        if (span >= output->min_interval) {
            door.least = MAX(door.least, (height - output->deviation) / (double)span);
            door.most = MIN(door.most, (height + output->deviation) / (double)span);
        }
    }
}
