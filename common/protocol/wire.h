/* wire.h: reads our binary formats, which are made of variable-length integers. */
#pragma once

#include "common/base/error.h"
#include "common/base/time.h"
#include "common/codec/varint.h"

/* Reads zeros once it is damaged, so a decoder checks only at its end. */
typedef struct {
    TlText rest;
    gboolean damaged;
} TlWire;

static inline TlWire
tl_wire(TlText data)
{
    return (TlWire){data, FALSE};
}

static inline guint64
tl_wire_damage(TlWire *wire)
{
    wire->rest.length = 0;
    wire->damaged = TRUE;
    return 0;
}

static inline guint64
tl_wire_get(TlWire *wire)
{
    guint64 number;
    return tl_varint_read(&wire->rest, &number) ? number : tl_wire_damage(wire);
}

static inline guint64
tl_wire_get_below(TlWire *wire, guint64 limit)
{
    guint64 number = tl_wire_get(wire);
    return number < limit ? number : tl_wire_damage(wire);
}

/* The number of items that follow, each of at least a byte. */
static inline guint
tl_wire_get_count(TlWire *wire)
{
    guint64 count = tl_wire_get_below(wire, G_MAXINT32);
    return (guint)(count <= wire->rest.length ? count : tl_wire_damage(wire));
}

static inline gint64
tl_wire_get_offset(TlWire *wire)
{
    return (gint64)tl_wire_get_below(wire, G_MAXINT64);
}

static inline TlTime
tl_wire_get_time(TlWire *wire)
{
    gint64 time = tl_unzigzag(tl_wire_get(wire));
    return time >= TL_TIME_MIN && time <= TL_TIME_MAX ? time : (TlTime)tl_wire_damage(wire);
}

static inline TlText
tl_wire_get_bytes(TlWire *wire, size_t length)
{
    if (length > wire->rest.length || length == 0)
        return (TlText){"", length == 0 ? 0 : tl_wire_damage(wire)};
    wire->rest = (TlText){wire->rest.data + length, wire->rest.length - length};
    return (TlText){wire->rest.data - length, length};
}

/* Every format starts with its version. what names it in a message. */
static inline gboolean
tl_wire_begin(TlWire *wire, guint64 version, const char *what, GError **error)
{
    guint64 found = tl_wire_get(wire);
    return found == version || tl_fail(error, TL_ERROR_FATAL,
                                       "%s has format %" G_GUINT64_FORMAT ", and this release reads %" G_GUINT64_FORMAT
                                       "; run the release that wrote it, or a newer one",
                                       what, found, version);
}

static inline gboolean
tl_wire_sound(const TlWire *wire, const char *what, GError **error)
{
    return !wire->damaged || tl_fail(error, TL_ERROR_FATAL, "%s is damaged; delete the task and apply it again", what);
}
