#include "base/error.h"

#include <errno.h>

/* Not G_DEFINE_QUARK, whose cache threads would race to fill. */
GQuark bt_error_quark(void)
{
    return g_quark_from_static_string("buildtrend");
}

bool bt_fail(GError **error, BtErrorCode code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(BT_ERROR, (int)code, format, args));
    va_end(args);
    return false;
}

bool bt_fail_errno(GError **error, const char *format, ...)
{
    int cause = errno;
    va_list args;

    va_start(args, format);
    g_autofree char *what = g_strdup_vprintf(format, args);
    va_end(args);
    return bt_fail(error, BT_ERROR_UNAVAILABLE, "%s: %s", what, g_strerror(cause));
}

bool bt_check(const GError *failure, GError **error)
{
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    return !failure;
}
