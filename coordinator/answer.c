#include "coordinator/answer.h"

#include "common/base/time_text.h"

void *
tl_refuse(GError **error, TlRefusal refusal, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(TL_REFUSAL, (int)refusal, format, arguments));
    va_end(arguments);
    return NULL;
}

guint
tl_error_status(const GError *error)
{
    if (error->domain == TL_REFUSAL)
        return (guint)error->code;
    if (g_error_matches(error, TL_ERROR, TL_ERROR_TRANSIENT))
        return 503;
    return error->domain == TL_ERROR && error->code != TL_ERROR_FATAL ? 400 : 500;
}

json_t *
tl_json_text(const char *text)
{
    g_autofree char *valid = text != NULL ? g_utf8_make_valid(text, -1) : NULL;
    return valid != NULL ? json_string(valid) : json_null();
}

json_t *
tl_json_time(TlTime time)
{
    g_autofree char *text = time != 0 && ABS(time) < TL_TIME_MAX / 2 ? tl_time_to_string(time) : NULL;
    return tl_json_text(text);
}

static json_t *
list_problems(const GPtrArray *problems)
{
    json_t *list = json_array();
    for (guint i = 0; i < problems->len; i++) {
        const TlProblem *problem = problems->pdata[i];
        json_array_append_new(list, json_pack("{s:o, s:o}", "path", tl_json_text(problem->path), "message",
                                              tl_json_text(problem->message)));
    }
    return list;
}

json_t *
tl_answer_with_problems(json_t *answer, const TlProblems *problems)
{
    json_object_set_new(answer, "errors", list_problems(problems->errors));
    json_object_set_new(answer, "warnings", list_problems(problems->warnings));
    return answer;
}

const char *
tl_member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}

json_int_t
tl_member_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}
