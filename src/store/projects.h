/* Projects and their settings. */
#pragma once

#include "store/store.h"

typedef struct {
    int64_t id;
    char *name;
    const char *visibility;                /* "public" or "private" */
    char *default_branch, *repository_url; /* as set, else as reported; may be NULL */
    char *nightly_start; /* "HH:MM:SS", perhaps with a zone; "00:00:00" unless it was set */
} BtProject;

/* BtProject, by id. `name` NULL gives them all. */
GPtrArray *bt_store_find_projects(BtStore *store, const char *name, GError **error);
/* Whether private projects, if there are any, are hidden from this reader. */
bool bt_store_hides_projects(const BtStore *store);
/* Fails if there is none of that name. */
bool bt_store_project_id(BtStore *store, const char *name, int64_t *id, GError **error);

/* NULL leaves a setting as it is, and "" takes a text back to its default. */
typedef struct {
    const char *visibility, *default_branch, *repository_url, *nightly_start;
} BtProjectSettings;

/* It is private unless the settings say otherwise. */
bool bt_store_add_project(BtStore *store, const char *name, const BtProjectSettings *settings,
                          GError **error);
bool bt_store_set_project(BtStore *store, const char *name, const BtProjectSettings *settings,
                          GError **error);

/* The project's id. It is made if it is new and the scope allows. Needs a write transaction, and
 * leaves a failure on its connection. */
int64_t bt_store_ensure_project(BtStore *store, const char *name);
