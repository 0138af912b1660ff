#include "common/base/error.h"

gboolean
tl_fail(GError **error, TlErrorCode code, const char *format, ...)
{
    if (error == NULL)
        return FALSE;
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(TL_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return FALSE;
}
