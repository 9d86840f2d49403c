/* Standard output. A reader that closes the pipe, as `head` does, is not an error. */
#pragma once

#include "base/error.h"

/* From here on a closed pipe does not end this program. Its children are not affected. */
void bt_output_ignore_sigpipe(void);
/* Drops the bytes once the pipe is closed. */
bool bt_output_write(const void *bytes, size_t size, GError **error);
bool bt_output_is_closed(void);

static inline bool bt_output_text(const GString *text, GError **error)
{
    return bt_output_write(text->str, text->len, error);
}
