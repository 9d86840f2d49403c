/* One comment on the merge or pull request that this job runs for, kept up to date. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *id; /* a later comment with the same one replaces this */
    const char *markdown;
    const char *ca_file; /* may be NULL */
} BtComment;

/* With no request, or no right to write to it, both say so and succeed. */
bool bt_gitlab_comment(const BtComment *comment, GError **error);
bool bt_github_comment(const BtComment *comment, GError **error);
