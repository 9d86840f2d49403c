/* Values in the format of CDash's REST API, in queries and in answers. */
#pragma once

#include "formats/json.h"

#include <stdint.h>

/* NULL if absent or empty. */
const char *bt_rest_param(GHashTable *query, const char *name);
/* A whole number, not negative; 0 if absent. */
bool bt_rest_count_param(GHashTable *query, const char *name, int64_t *out, GError **error);

/* Seconds, or text such as "1h 5m 3s". */
bool bt_rest_parse_duration(const char *text, double *seconds);
/* What bt_time_parse takes, and "now", "today", "yesterday", "2 weeks ago", "-3 days". */
bool bt_rest_parse_instant(const char *text, int64_t *ms, GError **error);

json_t *bt_rest_duration(double seconds);
/* These give null for a number that is not known, as the one above does. A count is unknown if
 * negative. */
json_t *bt_rest_count(int64_t count);
json_t *bt_rest_real(double number);
/* With g_date_time_format's conversions, in UTC. */
json_t *bt_rest_time(int64_t ms, const char *format);
#define BT_REST_INSTANT "%Y-%m-%dT%H:%M:%S UTC"
/* Such as "builds/7". */
json_t *bt_rest_link(const char *folder, int64_t id);
/* Joined by ", "; empty for none. */
char *bt_rest_join_labels(const char *const *labels);
