/* The one place that puts a finding into words. */
#pragma once

#include "analysis/finding.h"

/* When it happened. All zero for the difference between two builds, which needs no date. */
typedef struct {
    const char *commit;
    const char *previous_commit; /* set if any commit after this one may have done it */
    int64_t build_id;            /* for a build with no commit */
} BtSince;

/* One or two sentences, with names as in report/code_span.h. A name has no control character. */
char *bt_describe_finding(const BtFinding *finding, const char *metric, BtSince since);

/* A name as the sentences have it. In Markdown this is a code span, the one place where neither
 * forge looks for mentions, links or commands. */
void bt_append_name(GString *out, const char *name);
/* The same among the words, where a backtick of its own would open a span and so becomes an
 * apostrophe. */
void bt_append_bare_name(GString *out, const char *name);
