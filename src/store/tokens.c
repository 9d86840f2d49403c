#include "store/tokens.h"

#include "base/timestamp.h"
#include "store/internal.h"

#include <inttypes.h>
#include <stdio.h>

/* Lets people and secret scanners tell what a leaked one is. */
#define TOKEN_PREFIX "bt_"
#define SESSION_PREFIX "bts_"
#define RANDOM_SOURCE "/dev/urandom"

enum { SECRET_BYTES = 32 };

const char *const bt_role_names[] = {"read", "write", "admin", NULL};

void bt_token_free(BtToken *token)
{
    g_free(token->project);
    g_free(token->label);
    g_free(token);
}

const char *bt_token_invalid_reason(const BtToken *token)
{
    if (bt_known(token->revoked_ms))
        return "revoked";
    return bt_known(token->expires_ms) && token->expires_ms <= bt_now_ms() ? "expired" : NULL;
}

static char *new_secret(const char *prefix, GError **error)
{
    unsigned char bytes[SECRET_BYTES];
    FILE *source = fopen(RANDOM_SOURCE, "rb");
    bool filled = source && fread(bytes, sizeof bytes, 1, source) == 1;

    if (!filled)
        bt_fail_errno(error, "cannot read " RANDOM_SOURCE);
    if (source)
        fclose(source);
    if (!filled)
        return NULL;

    GString *secret = g_string_new(prefix);
    for (size_t i = 0; i < sizeof bytes; i++)
        g_string_append_printf(secret, "%02x", bytes[i]);
    return g_string_free(secret, false);
}

/* Random secrets of this length cannot be guessed, so a salt or a slow hash would add nothing. */
static char *hash_of(const char *secret)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
}

char *bt_store_add_token(BtStore *store, BtToken *token, GError **error)
{
    g_autofree char *secret = new_secret(TOKEN_PREFIX, error);

    if (!secret)
        return NULL;

    g_autofree char *hash = hash_of(secret);
    BtValue label = token->label ? bt_name_column(store->db, "label", token->label) : bt_null();
    bt_db_begin(store->db, BT_DB_WRITE);
    token->id =
        bt_db_insert(store->db,
                     "INSERT INTO tokens (sha256, role, project_id, label, created_ms, expires_ms)"
                     " VALUES ($1, $2, $3, $4, $5, $6)",
                     BT_VALUES(bt_text(hash), bt_int(token->role), bt_int(token->project_id), label,
                               bt_int(bt_now_ms()), bt_int(token->expires_ms)));
    return bt_db_end(store->db, error) ? g_steal_pointer(&secret) : NULL;
}

static GPtrArray *find_tokens(BtStore *store, const char *condition, const char *secret,
                              GError **error)
{
    GPtrArray *tokens = g_ptr_array_new_with_free_func((GDestroyNotify)bt_token_free);
    g_autofree char *hash = secret ? hash_of(secret) : NULL;
    g_autoptr(BtSql) sql =
        bt_sql_new("SELECT t.id, t.role, t.project_id, p.name, t.label, t.created_ms, t.expires_ms,"
                   " t.revoked_ms FROM tokens t LEFT JOIN projects p ON p.id = t.project_id");

    bt_sql_add(sql, condition, bt_text(hash));
    g_string_append(sql->text, " ORDER BY t.id");
    g_autoptr(BtRows) rows = bt_db_query_sql(store->db, sql);
    while (bt_rows_next(rows)) {
        BtToken *token = g_new(BtToken, 1);
        token->id = bt_rows_int(rows);
        token->role = (BtRole)bt_rows_int(rows);
        token->project_id = bt_rows_int(rows);
        token->project = bt_rows_copy(rows);
        token->label = bt_rows_copy(rows);
        token->created_ms = bt_rows_int(rows);
        token->expires_ms = bt_rows_int(rows);
        token->revoked_ms = bt_rows_int(rows);
        g_ptr_array_add(tokens, token);
    }
    return bt_store_checked(store, tokens, error);
}

GPtrArray *bt_store_find_tokens(BtStore *store, const char *secret, GError **error)
{
    return find_tokens(store, " WHERE t.sha256 = ?", secret, error);
}

GPtrArray *bt_store_find_session(BtStore *store, const char *secret, GError **error)
{
    return find_tokens(store, " WHERE t.id = (SELECT token_id FROM sessions WHERE sha256 = ?)",
                       secret ? secret : "", error);
}

static void delete_invalid_sessions(BtDb *db)
{
    bt_db_run(db,
              "DELETE FROM sessions WHERE token_id IN"
              " (SELECT id FROM tokens WHERE revoked_ms IS NOT NULL OR expires_ms <= $1)",
              BT_VALUES(bt_int(bt_now_ms())));
}

char *bt_store_add_session(BtStore *store, int64_t token_id, GError **error)
{
    g_autofree char *secret = new_secret(SESSION_PREFIX, error);

    if (!secret)
        return NULL;

    g_autofree char *hash = hash_of(secret);
    bt_db_begin(store->db, BT_DB_WRITE);
    delete_invalid_sessions(store->db);
    bt_db_run(store->db, "INSERT INTO sessions (sha256, token_id) VALUES ($1, $2)",
              BT_VALUES(bt_text(hash), bt_int(token_id)));
    bt_db_run(store->db,
              "DELETE FROM sessions WHERE token_id = $1 AND id <="
              " (SELECT id FROM sessions WHERE token_id = $1 ORDER BY id DESC LIMIT 1 OFFSET $2)",
              BT_VALUES(bt_int(token_id), bt_int(BT_MAX_SESSIONS)));
    return bt_db_end(store->db, error) ? g_steal_pointer(&secret) : NULL;
}

bool bt_store_end_session(BtStore *store, const char *secret, GError **error)
{
    g_autofree char *hash = hash_of(secret);

    bt_db_begin(store->db, BT_DB_WRITE);
    bt_db_run(store->db, "DELETE FROM sessions WHERE sha256 = $1", BT_VALUES(bt_text(hash)));
    return bt_db_end(store->db, error);
}

bool bt_store_has_tokens(BtStore *store, bool *has, GError **error)
{
    *has = bt_known(bt_db_query_int(store->db, "SELECT min(id) FROM tokens", BT_NO_VALUES));
    return bt_db_check(store->db, error);
}

static void set_time(BtDb *db, const char *update, int64_t id, int64_t ms)
{
    delete_invalid_sessions(db); /* or extending an expired token would bring them back */
    if (!bt_known(bt_db_query_int(db, update, BT_VALUES(bt_int(id), bt_int(ms)))))
        bt_db_fail(db, BT_ERROR_NOT_FOUND, "there is no token %" PRId64, id);
}

bool bt_store_expire_token(BtStore *store, int64_t id, int64_t expires_ms, GError **error)
{
    bt_db_begin(store->db, BT_DB_WRITE);
    set_time(store->db, "UPDATE tokens SET expires_ms = $2 WHERE id = $1 RETURNING id", id,
             expires_ms);
    if (bt_known(bt_db_query_int(store->db, "SELECT revoked_ms FROM tokens WHERE id = $1",
                                 BT_VALUES(bt_int(id)))))
        bt_db_fail(store->db, BT_ERROR_INPUT,
                   "token %" PRId64
                   " is revoked, which is final; 'buildtrend token create' makes a new one",
                   id);
    return bt_db_end(store->db, error);
}

bool bt_store_revoke_token(BtStore *store, int64_t id, GError **error)
{
    bt_db_begin(store->db, BT_DB_WRITE);
    set_time(store->db,
             "UPDATE tokens SET revoked_ms = coalesce(revoked_ms, $2) WHERE id = $1 RETURNING id",
             id, bt_now_ms());
    return bt_db_end(store->db, error);
}
