/* URLs, as libcurl parses them. */
#pragma once

#include <stdbool.h>

/* Both give NULL unless the result is an http or https URL. */
char *bt_url_resolve(const char *base, const char *location);
char *bt_url_for_messages(const char *url); /* without its password and query */

bool bt_url_same_origin(const char *a, const char *b);
