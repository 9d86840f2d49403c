/* Tokens and their sessions. Only the hash of a secret is kept. No token is ever deleted, so a
 * store that has once had one never again looks like one that needs none. */
#pragma once

#include "store/store.h"

/* Each role includes the rights of those before it. */
typedef enum { BT_ROLE_READ, BT_ROLE_WRITE, BT_ROLE_ADMIN } BtRole;

enum { BT_MAX_SESSIONS = 1000 };

extern const char *const bt_role_names[]; /* NULL-terminated */

typedef struct {
    int64_t id;
    BtRole role;
    int64_t project_id;    /* BT_UNKNOWN for BT_ROLE_ADMIN, which is for them all */
    char *project, *label; /* may be NULL */
    int64_t created_ms, expires_ms, revoked_ms; /* the last two may be BT_UNKNOWN */
} BtToken;

void bt_token_free(BtToken *token);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtToken, bt_token_free)

/* "expired" or "revoked", or NULL while it is valid. */
const char *bt_token_invalid_reason(const BtToken *token);

/* Takes `role`, `project_id`, `label` and `expires_ms`, sets `id`, and returns the secret. */
char *bt_store_add_token(BtStore *store, BtToken *token, GError **error);
/* BtToken, by id, including expired and revoked ones. `secret` NULL gives them all. */
GPtrArray *bt_store_find_tokens(BtStore *store, const char *secret, GError **error);
/* Whether one was ever made. */
bool bt_store_has_tokens(BtStore *store, bool *has, GError **error);

/* A browser holds a session instead of the token. Returns its secret. Past BT_MAX_SESSIONS of one
 * token, the oldest ends. */
char *bt_store_add_session(BtStore *store, int64_t token_id, GError **error);
/* The session's BtToken, which may be expired or revoked, or none. */
GPtrArray *bt_store_find_session(BtStore *store, const char *secret, GError **error);
bool bt_store_end_session(BtStore *store, const char *secret, GError **error);

bool bt_store_expire_token(BtStore *store, int64_t id, int64_t expires_ms, GError **error);
bool bt_store_revoke_token(BtStore *store, int64_t id, GError **error);
