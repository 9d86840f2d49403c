/* What charts and the page call jobs and commits, and where they link. The caller frees each. */
#pragma once

#include "views/stack.h"

/* "site / name", after the project if that has a name. */
char *bt_job_label(const BtJob *job);
/* A file name without extension that is safe anywhere and depends on the job alone. */
char *bt_job_slug(const BtJob *job);
/* The short commit, or the time of day of a build that has none. */
char *bt_build_label(const BtBuild *build);

/* `url` without any user and password, or NULL unless it is http(s). */
char *bt_web_link(const char *url);
/* The commit's page on the forge, or NULL. */
char *bt_commit_link(const BtJob *job, const BtBuild *build);
