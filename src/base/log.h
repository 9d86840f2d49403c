/* Messages and the progress line, all on standard error. Safe from any thread. */
#pragma once

#include <glib.h>

void bt_note(const char *format, ...) G_GNUC_PRINTF(1, 2);
void bt_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Redraws one line, a few times a second, once the work has taken long. Only on a terminal. */
void bt_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);
void bt_progress_clear(void);
