/* Addresses that are safe to publish as links. The caller frees each. */
#pragma once

/* `url` without any user and password, or NULL unless it is http(s). */
char *bt_web_link(const char *url);
/* The same, ready for a path to be appended: without a closing slash or ".git". */
char *bt_repository_link(const char *url);
