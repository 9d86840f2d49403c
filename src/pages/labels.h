/* What charts and the page call jobs and commits, and where they link. The caller frees each. */
#pragma once

#include "base/link.h"
#include "views/stack.h"

/* "site / name", after the project if that has a name, and before the group unless that is NULL. */
char *bt_job_label(const BtJob *job, const char *group);
/* A file name without extension that is safe anywhere and depends on nothing else. */
char *bt_job_slug(const BtJob *job, const char *group);
/* The short commit, or the time of day of a build that has none. */
char *bt_build_label(const BtBuild *build);

/* The commit's page on the forge, or NULL. */
char *bt_commit_link(const BtJob *job, const BtBuild *build);

void bt_append_element(GString *out, const char *tag, const char *text);
/* Just the text if there is no `url`. */
void bt_append_link(GString *out, const char *url, const char *text);
/* With the names that are in backticks as <code>. */
void bt_append_sentence(GString *out, const char *text);
