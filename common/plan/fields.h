/* fields.h: where a source keeps each part of a reading, and how it spells times and qualities. Read-only once parsed.
 *
 * Each part is a program over inputs, and each input is a field of the message or a column of the table. The default
 * shape is no special case: its programs are single tokens whose inputs answer to several names. */
#pragma once

#include "common/base/names.h"
#include "common/base/time_text.h"
#include "common/lang/program.h"
#include "common/plan/source_spec.h"

enum {
    TL_FIELD_INPUTS_MAX = 64,
    TL_EACH_STEPS_MAX = 32
};

typedef enum {
    TL_PART_TAG,
    TL_PART_TIME,
    TL_PART_VALUE,
    TL_PART_QUALITY,
    TL_PART_WHERE,
    TL_PARTS
} TlPart;
extern const char *const tl_part_names[];

typedef enum {
    TL_FIELD_NAMED,
    TL_FIELD_ITEM_NAME,   /* [$name] */
    TL_FIELD_ITEM_VALUE,  /* [$value] */
    TL_FIELD_KEY,         /* [$key] */
    TL_FIELD_RECORD_TIME, /* [$time] */
    TL_FIELD_FILE,        /* [$file] */
} TlFieldKind;

typedef struct {
    TlFieldKind kind;
    GStrv names;       /* The best first. */
    TlPart part;       /* Each part has inputs of its own. */
    gboolean joins;    /* [tags.*]: the values of the object, joined by dots. */
    gboolean optional; /* A table need not have it. */
} TlFieldInput;

/* What a member of an object is to the inputs. A name with dots is sought whole, and also as a path. */
typedef struct TlFieldTree TlFieldTree;

typedef struct {
    guint8 input;
    guint8 rank; /* The place of the name among the input's names. */
} TlFieldUse;

typedef struct {
    TlFieldUse *uses;
    guint use_count;
    TlFieldTree *inside; /* NULL unless a path goes on. */
} TlFieldBranch;

struct TlFieldTree {
    TlNames *names;
    TlFieldBranch *branches; /* By name. */
};

/* A step of "each" goes into a member, or through the items of one. */
typedef struct {
    char *name; /* NULL for the value at hand. */
    gboolean iterates, optional;
} TlEachStep;

typedef enum {
    TL_CODES_UNKNOWN = -1,
    TL_CODES_OPC_DA,
    TL_CODES_OPC_UA
} TlQualityCodes;

struct TlFields {
    TlProgram *programs[TL_PARTS]; /* That of quality or where may be NULL. */
    TlFieldInput inputs[TL_FIELD_INPUTS_MAX];
    guint input_count;
    TlFieldTree *tree;
    TlEachStep steps[TL_EACH_STEPS_MAX];
    guint step_count;
    gboolean wide, reads_key;
    gboolean calculates[TL_PARTS]; /* The part is an expression, which wants a table's numbers as numbers. */
    GPtrArray *expected;           /* Every name of every input, NULL-terminated. */

    const TlZone *zone;
    int time_digits; /* The decimals of a second that an epoch number counts; -1 to tell by its size. */
    TlDatePattern *time_format;
    TlQualityCodes quality_codes;
    TlNames *missing;        /* NULL without any. */
    GArray *missing_numbers; /* Those of them that are numbers, as TlValue. */
};

/* Reads "fields", "preset", "missing" and the spellings from a source's settings. Records have no parts. Never NULL. */
TlFields *tl_fields_parse(TlSettings *source, gboolean for_records, const TlZone *zone);
void tl_fields_free(TlFields *fields);

/* The names to which a part answers by default, the best first. NULL-terminated. */
const char *const *tl_part_aliases(TlPart part);

extern const char *const tl_preset_names[]; /* NULL-terminated. */

/* The "fields" for which a preset stands. The caller owns them. */
json_t *tl_preset_fields(guint preset);
