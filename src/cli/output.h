/* Standard output. A reader that has left, as `head` does, is no failure. */
#pragma once

#include "base/error.h"

/* From here on a closed pipe does not end this program. Its children are not affected. */
void bt_output_survive_closed_pipes(void);
/* Drops the bytes once the reader has left. */
bool bt_output_write(const void *bytes, size_t size, GError **error);
bool bt_output_is_closed(void);

static inline bool bt_output_text(const GString *text, GError **error)
{
    return bt_output_write(text->str, text->len, error);
}
