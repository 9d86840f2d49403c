/* Changes to files, by whole lines, and the diff that makes them. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *path; /* real */
    guint line;       /* in the file as it is, from 1 */
    const char *text; /* lines to add after that one, without the last line end; NULL removes it */
} BtEdit;

/* The file's lines, each with its line end. */
GPtrArray *bt_read_lines(const char *path, GError **error);

/* `edits` is of BtEdit. Every line keeps its number, so that __LINE__ changes no code. */
GString *bt_edits_apply(const GArray *edits, const char *path, GError **error);
/* A unified diff, with paths from `root`. */
bool bt_edits_diff(GString *out, const GArray *edits, const char *root, GError **error);
