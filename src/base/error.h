/* The one error domain. Only the command line and the HTTP edge turn a code into a status. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define BT_ERROR (bt_error_quark())

typedef enum {
    BT_ERROR_USAGE,           /* a wrong flag or parameter: exit 2, HTTP 400 */
    BT_ERROR_INPUT,           /* malformed data: HTTP 400 */
    BT_ERROR_LIMIT,           /* past a stated limit: HTTP 413 */
    BT_ERROR_NOT_FOUND,       /* HTTP 404 */
    BT_ERROR_UNAUTHENTICATED, /* it needs a valid token: HTTP 401 */
    BT_ERROR_DENIED,          /* HTTP 403, or any refusal by another server */
    BT_ERROR_UNAVAILABLE,     /* disk, database or network; a retry may succeed: HTTP 503 */
} BtErrorCode;

GQuark bt_error_quark(void);

/* Both return false, so that a function can end with `return bt_fail(...)`. */
bool bt_fail(GError **error, BtErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Appends the text of errno to the message. */
bool bt_fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Checks a saved failure: true if there is none, else it is copied to `error`. */
bool bt_check(const GError *failure, GError **error);
