/* The sections in a CI job's log: GitLab's markers, and GitHub's time-stamped steps. */
#pragma once

#include "formats/format.h"
#include "formats/json.h"

/* A timings record with `schema`, `source`, `ts`, `total_seconds`, `sections`, and whatever else
 * the log tells (such as `exit_code`, `sha` and `runner`). BT_ERROR_NOT_FOUND if it has no
 * sections. */
json_t *bt_gitlab_log_read(BtInput *log, GError **error);

extern const BtFormat bt_format_gitlab_log, bt_format_github_log;
