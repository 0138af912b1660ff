/* Any text is refused, or is a place on the globe. */
#include <math.h>

#include "common/engine/gps.h"

int
LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    TlLocation location;
    if (tl_location_parse((TlText){(const char *)data, size}, &location))
        g_assert(fabs(location.latitude) <= 90 && fabs(location.longitude) <= 180);
    return 0;
}
