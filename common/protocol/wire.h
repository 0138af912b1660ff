/* wire.h: reads our binary formats, which are made of variable-length integers. */
#pragma once

#include "common/base/error.h"
#include "common/base/time.h"
#include "common/codec/varint.h"

/* Reads zeros once it is damaged, so a decoder checks only at its end. */
typedef struct {
    const guint8 *next, *end;
    gboolean damaged;
} TlWire;

static inline TlWire
tl_wire(const void *data, size_t size)
{
    return size == 0 ? (TlWire){0} : (TlWire){data, (const guint8 *)data + size, FALSE};
}

static inline guint64
tl_wire_damage(TlWire *wire)
{
    wire->next = wire->end;
    wire->damaged = TRUE;
    return 0;
}

static inline guint64
tl_wire_get(TlWire *wire)
{
    guint64 number = 0;
    for (int shift = 0; shift < 64 && wire->next != wire->end; shift += 7) {
        guint8 byte = *wire->next++;
        number |= (guint64)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    return tl_wire_damage(wire);
}

static inline gint64
tl_wire_get_signed(TlWire *wire)
{
    guint64 number = tl_wire_get(wire);
    return (gint64)((number >> 1) ^ (0 - (number & 1)));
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
    return (guint)(count <= (guint64)(wire->end - wire->next) ? count : tl_wire_damage(wire));
}

static inline gint64
tl_wire_get_offset(TlWire *wire)
{
    return (gint64)tl_wire_get_below(wire, G_MAXINT64);
}

static inline TlTime
tl_wire_get_time(TlWire *wire)
{
    gint64 time = tl_wire_get_signed(wire);
    return time >= TL_TIME_MIN && time <= TL_TIME_MAX ? time : (TlTime)tl_wire_damage(wire);
}

static inline TlText
tl_wire_get_bytes(TlWire *wire, size_t length)
{
    if (length > (size_t)(wire->end - wire->next) || length == 0)
        return (TlText){"", length == 0 ? 0 : tl_wire_damage(wire)};
    wire->next += length;
    return (TlText){(const char *)wire->next - length, length};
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
