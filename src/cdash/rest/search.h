/* Searching text with patterns that a client gave. */
#pragma once

#include "base/error.h"

/* SQL's ILIKE: '%' is any text, '_' any character, and a backslash quotes the next one. */
bool bt_like(const char *text, const char *pattern);

/* A regular expression over bytes, with one time limit for all its searches together. */
typedef struct BtSearch BtSearch;

BtSearch *bt_search_new(const char *pattern, GError **error);
void bt_search_free(BtSearch *search);
/* Sets *offset to that of the first match, or -1. BT_ERROR_LIMIT if it takes too long. */
bool bt_search_find(BtSearch *search, const char *text, gssize *offset, GError **error);
