/* compile_mapping.h: reads "mapping" into the plan. */
#pragma once

#include "common/plan/compiler.h"
#include "common/plan/mapping.h"

/* A mapping while it is compiled. */
typedef struct {
    TlCompiler *compiler;
    TlMapping *mapping;
    GArray *values; /* TlMapped */
    TlTerm target;
} TlMappingDraft;

static inline TlMapped *
tl_mapping_value(const TlMappingDraft *draft, guint number)
{
    return &g_array_index(draft->values, TlMapped, number);
}

void tl_compile_mapping(TlCompiler *compiler, json_t *json);

/* Adds a nullable value of the term's type. name, path and text must live as long as the plan. */
TlMapped *tl_mapping_add(TlMappingDraft *draft, const char *name, TlTerm term, const char *path, const char *text);

/* TlMapped: what a task writes when its mapping lists nothing, as far as that is known. The caller frees it. */
GArray *tl_mapping_list_incoming(TlCompiler *compiler);

/* Whether a value has this column's name, or is this column. */
gboolean tl_mapping_writes(const TlMappingDraft *draft, const TlKnownColumn *column);

/* The parts, each in a file of its own. */
void tl_compile_target(TlMappingDraft *draft, TlSettings *settings);
void tl_compile_document(TlMappingDraft *draft, TlSettings *settings);
void tl_compile_write_back(TlMappingDraft *draft, json_t *entries);
void tl_compile_automap(TlMappingDraft *draft, json_t *options);

/* Sets, by slot, which ones the task's write_back names. */
void tl_find_written_slots(const TlMatches *matches, const json_t *mapping, gboolean *written);
