/* answer.h: what the answers of the API are made of, and errors that choose their own HTTP status. */
#pragma once

#include "common/base/error.h"
#include "common/base/settings.h"

#define TL_REFUSAL (g_quark_from_static_string("tagloom-refusal"))

typedef enum {
    TL_REFUSAL_FORBIDDEN = 403,
    TL_REFUSAL_NOT_FOUND = 404,
    TL_REFUSAL_CONFLICT = 409,
    TL_REFUSAL_GONE = 410,
    TL_REFUSAL_INVALID_TASK = 422,
    TL_REFUSAL_BUSY = 429,
    TL_REFUSAL_TOO_SLOW = 504,
} TlRefusal;

/* Sets error and returns NULL. */
void *tl_refuse(GError **error, TlRefusal refusal, const char *format, ...) G_GNUC_PRINTF(3, 4);

guint tl_error_status(const GError *error);

/* A JSON string of text that may not be UTF-8, or null for NULL. */
json_t *tl_json_text(const char *text);

/* The same for a time; null for 0 and for the ends of time. */
json_t *tl_json_time(TlTime time);

/* Sets the answer's "errors" and "warnings", and returns it. */
json_t *tl_answer_with_problems(json_t *answer, const TlProblems *problems);

/* A member of an answer; "" or 0 when it is null or absent. */
const char *tl_member_text(const json_t *object, const char *key);
json_int_t tl_member_integer(const json_t *object, const char *key);
