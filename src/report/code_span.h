/* The names in a sentence are Markdown's code spans: a name that has backticks stands between
 * longer runs of them, and blanks. `Sentence` in web/src/parts/basics.tsx reads them too. */
#pragma once

#include <glib.h>

/* `text` is one line, and not empty. */
void bt_append_code_span(GString *out, const char *text);
/* Words at even indices, and names at odd ones. Backticks that are not closed are words. */
char **bt_split_at_code_spans(const char *sentence);
