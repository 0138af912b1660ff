/* gps.h: a location as text. */
#pragma once

#include "common/base/text.h"

typedef struct {
    double latitude, longitude; /* Degrees north and east. */
    double altitude;            /* NAN unless given. */
} TlLocation;

/* Reads "52.5,13.4,34", ISO 6709 ("+5230+01324+34/"), and degrees with minutes and seconds ("52°30'N 13°24'E",
 * "N 52 30.0 E 13 24.0", NMEA's "5230.0,N,01324.0,E"). FALSE if it is none of them, or is off the globe. */
gboolean tl_location_parse(TlText text, TlLocation *location);
