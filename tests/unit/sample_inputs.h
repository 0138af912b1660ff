/* sample_inputs.h: one input of each kind, for the tests and fuzzers of the language. */
#pragma once

#include "common/base/error.h"
#include "common/lang/program.h"

#define SAMPLE_TEXT(string)                                                                                            \
    {                                                                                                                  \
        .text = (string), .length = sizeof(string) - 1, .type = TL_STRING                                              \
    }

static const struct {
    const char *name;
    TlType type;
    TlValue value;
} samples[] = {
    {"x", TL_DOUBLE, {.real = 2.5, .type = TL_DOUBLE}},
    {"n", TL_INT64, {.integer = 7, .type = TL_INT64}},
    {"big", TL_INT64, {.integer = G_MAXINT64, .type = TL_INT64}},
    {"on", TL_BOOLEAN, {.integer = 1, .type = TL_BOOLEAN}},
    {"name", TL_STRING, SAMPLE_TEXT("Pümp 1")},
    {"t", TL_TIMESTAMP, {.integer = 1769902200000000, .type = TL_TIMESTAMP}}, /* 2026-01-31T23:30:00Z */
    {"none", TL_DOUBLE, {.type = TL_NULL, .quality = TL_BAD}},
    {"shaky", TL_DOUBLE, {.real = 1, .type = TL_DOUBLE, .quality = TL_UNCERTAIN}},
    {"cell", TL_NULL, SAMPLE_TEXT(" 12 ")},
    {"Flow [m3/h]", TL_NULL, SAMPLE_TEXT("9.5")},
    {"word", TL_NULL, SAMPLE_TEXT("I/O Timeout")},
    {"blank", TL_NULL, SAMPLE_TEXT("")},
    {"stamp", TL_NULL, SAMPLE_TEXT("2026-03-01 00:30")},
    {"missing", TL_NULL, {.type = TL_ABSENT, .quality = TL_BAD}},
};

static inline gboolean
bind_sample(void *user G_GNUC_UNUSED, const TlToken *token, TlBinding *binding, GError **error)
{
    for (guint i = 0; i < G_N_ELEMENTS(samples); i++) {
        if (g_ascii_strcasecmp(token->name, samples[i].name) == 0) {
            *binding = (TlBinding){i, samples[i].type, samples[i].type == TL_STRING ? TL_PER_MATCH : TL_PER_ROW};
            return TRUE;
        }
    }
    return tl_fail(error, TL_ERROR_INVALID, "no such sample");
}

static inline TlLanguage
sample_language(void)
{
    return (TlLanguage){.binder = {bind_sample, NULL}, .zone = tl_zone_find("Europe/Berlin")};
}

/* Aborts unless the result has the type that the program promised. */
static inline TlValue
run_on_samples(const TlProgram *program, TlArena *arena)
{
    const TlValue *inputs[G_N_ELEMENTS(samples)];
    for (guint i = 0; i < G_N_ELEMENTS(samples); i++)
        inputs[i] = &samples[i].value;
    TlValue value = *tl_program_run(program, inputs, 1, arena);
    g_assert(tl_is_null(value) || tl_program_type(program) == TL_NULL || value.type == tl_program_type(program));
    return value;
}
