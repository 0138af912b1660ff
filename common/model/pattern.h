/* pattern.h: a task's pattern, and every way to fill it from the model. Read-only once matched. */
#pragma once

#include "common/base/names.h"
#include "common/lang/properties.h"
#include "common/model/model.h"

enum {
    TL_MAX_MATCHES = 2000000
};

typedef enum {
    TL_SLOT_ELEMENT,
    TL_SLOT_ATTRIBUTE,
    TL_SLOT_CHANNEL
} TlSlotKind;

typedef enum {
    TL_SAMPLE_PREVIOUS,
    TL_SAMPLE_INTERPOLATED,
    TL_SAMPLE_AVERAGE, /* This and all that follow are aggregates. */
    TL_SAMPLE_TIME_AVERAGE,
    TL_SAMPLE_TOTAL,
    TL_SAMPLE_MINIMUM,
    TL_SAMPLE_MAXIMUM,
    TL_SAMPLE_RANGE,
    TL_SAMPLE_COUNT,
    TL_SAMPLE_START,
    TL_SAMPLE_END,
    TL_SAMPLE_DELTA,
    TL_SAMPLE_STDDEV,
    TL_SAMPLE_PERCENT_GOOD,
    TL_SAMPLE_PERCENT_BAD,
} TlSample;

extern const char *const tl_sample_names[]; /* By TlSample, NULL-terminated. */

typedef struct {
    const char *key;
    TlSlotKind kind;
    gboolean all;      /* An element slot that holds every candidate, or an attribute of one. */
    gboolean wildcard; /* An attribute slot that gives a match per attribute. */
    guint of;          /* An attribute's element slot. */
    TlSample sample;
    TlTime per;         /* A second unless given. */
    TlTime stale_after; /* TL_TIME_MAX unless given. */
    TlType datatype;    /* What the readings and static values of all matches convert to, before sampling. */
} TlSlot;

/* One thing in a slot. A channel has an attribute of its own making, and no element. */
typedef struct {
    const TlElement *element;
    const TlAttribute *attribute; /* NULL in an element slot, and where the element lacks it. */
    guint32 tag;                  /* In TlMatches.tags, or TL_NONE. */
} TlMember;

/* What a slot holds in one match: one member, or under "all" one or more. */
typedef struct {
    const TlMember *members;
    guint32 count;
} TlFill;

typedef struct {
    const TlSlot *slots;
    guint slot_count;
    guint32 count;
    const TlFill *fills; /* [match * slot_count + slot]. Matches that hold the same may share their members. */
    TlNames *tags;       /* Every tag that the pattern binds. */
    TlArena *arena;
} TlMatches;

/* Borrows model, which may be NULL for a pattern of channels alone. NULL if it added to
 * problems' errors. */
TlMatches *tl_pattern_match(json_t *pattern, const TlModel *model, const TlZone *zone, TlProblems *problems);
void tl_matches_free(TlMatches *matches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TlMatches, tl_matches_free)

static inline const TlFill *
tl_matches_fill(const TlMatches *matches, guint32 match, guint slot)
{
    return &matches->fills[(size_t)match * matches->slot_count + slot];
}

/* The slot of that key, ignoring ASCII case; or -1. */
int tl_slot_find(const TlMatches *matches, const char *key);

/* Appends text that tells this match from the others and stays the same when the model grows: its paths. */
void tl_matches_append_label(const TlMatches *matches, guint32 match, GString *out);

/* A property that is fixed for a match. Null for an empty slot. Text is borrowed from the model, or made in arena. */
TlValue tl_member_property(const TlSlot *slot, const TlMember *member, TlPropertyId property, TlArena *arena);
