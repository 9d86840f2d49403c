/* Projects and their settings. */
#pragma once

#include "store/store.h"

typedef struct {
    int64_t id;
    char *name;
    char *default_branch, *repository_url; /* as set, else as reported; may be NULL */
    char *nightly_start; /* "HH:MM:SS", perhaps with a zone; "00:00:00" unless it was set */
} BtProject;

/* BtProject, by id. `name` NULL gives them all. */
GPtrArray *bt_store_find_projects(BtStore *store, const char *name, GError **error);
