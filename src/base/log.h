/* Messages and the progress line, all on standard error. Safe from any thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>

void bt_note(const char *format, ...) G_GNUC_PRINTF(1, 2);
#define bt_warn(...) bt_note("buildtrend: warning: " __VA_ARGS__)

/* Only the first few warnings of an input are shown. Counts one; true if it is shown. */
bool bt_warning_is_shown(size_t *count);
/* Says how many were not, if any. */
void bt_warn_suppressed_count(const char *input_name, size_t count);

/* Redraws one line, a few times a second, once the work has taken long. Only on a terminal. */
void bt_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);
void bt_progress_clear(void);
