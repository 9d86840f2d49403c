/* Addresses that are safe to publish as links. The caller frees each. */
#pragma once

/* `url` without any user and password, or NULL unless it is http(s). */
char *bt_web_link(const char *url);

/* The forge's page of the commit `to`, or with `from`, of the commits after that up to `to`. NULL
 * without a repository or `to`. A `job_url`, which may be NULL, tells which forge it is. */
char *bt_commits_link(const char *repository_url, const char *job_url, const char *from,
                      const char *to);
/* The page of the pipeline that a job of GitLab or GitHub ran in, else NULL. */
char *bt_pipeline_link(const char *job_url, const char *pipeline_id);
