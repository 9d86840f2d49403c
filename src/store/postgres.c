/* Rows arrive one at a time, so a large result needs little memory. */

#include "store/postgres.h"

#include "base/digest.h"
#include "base/text.h"
#include "store/postgres_connect.h"
#include "store/postgres_partitions.h"
#include "store/postgres_session.h"

#include <string.h>

enum { BOOL_OID = 16, BYTEA_OID = 17, INT8_OID = 20, INT2_OID = 21, INT4_OID = 23, TEXT_OID = 25 };
enum { FLOAT8_OID = 701, NUMERIC_OID = 1700 };
enum { MAX_KEPT_STATEMENTS = 256, COPY_BYTES = 64 * 1024 };

static bool takes_writes(BtDb *db)
{
    g_autofree char *read_only = bt_db_query_text(db, "SHOW transaction_read_only", BT_NO_VALUES);

    return bt_equal(read_only, "off");
}

/* After a fail-over, the URL may lead to another host. */
static void postgres_require_writable(BtDb *db)
{
    if (takes_writes(db) || bt_db_failed(db))
        return;
    bt_postgres_reconnect((BtPostgres *)db);
    if (!takes_writes(db))
        bt_db_fail(db, BT_ERROR_UNAVAILABLE,
                   "%s is read-only; list the primary among the URL's hosts", db->name);
}

static void postgres_close(BtDb *db)
{
    BtPostgres *self = (BtPostgres *)db;

    PQfinish(self->connection);
    g_hash_table_unref(self->prepared);
    g_free(self->url);
    g_free(self);
}

static void postgres_script(BtDb *db, const char *sql)
{
    BtPostgres *self = (BtPostgres *)db;

    if (bt_postgres_get_ready(self))
        bt_postgres_await(self, PQsendQuery(self->connection, sql), PGRES_COMMAND_OK);
}

static void postgres_set_persistent_options(BtDb *db)
{
    const char *encoding = PQparameterStatus(((BtPostgres *)db)->connection, "server_encoding");

    if (!bt_equal(encoding, "UTF8") && !bt_equal(encoding, "SQL_ASCII"))
        bt_db_fail(db, BT_ERROR_INPUT, "%s has the encoding %s; create it with UTF8", db->name,
                   bt_or(encoding, "unknown"));
}

static void postgres_rollback(BtDb *db)
{
    PQclear(PQexec(((BtPostgres *)db)->connection, "ROLLBACK"));
    ((BtPostgres *)db)->lock_timeout_ms = 0;
}

/* Values in PostgreSQL's binary form. */
typedef struct {
    Oid *types;
    const char **bytes;
    int *sizes, *formats;
    guint64 *numbers;
    GPtrArray *valid_utf8;
} Bound;

static void bind_value(Bound *bound, size_t i, const BtValue *value)
{
    static const Oid types[] = {
        [BT_INT] = INT8_OID, [BT_REAL] = FLOAT8_OID, [BT_TEXT] = TEXT_OID, [BT_BLOB] = BYTEA_OID};

    bound->types[i] = types[value->type];
    bound->formats[i] = 1;
    bound->bytes[i] = value->type == BT_NULL ? NULL : value->text;
    bound->sizes[i] = (int)value->size;
    if (value->type == BT_INT || value->type == BT_REAL) {
        bound->numbers[i] = GUINT64_TO_BE((guint64)value->integer); /* a double's bits, too */
        bound->bytes[i] = (const char *)&bound->numbers[i];
        bound->sizes[i] = sizeof bound->numbers[i];
    } else if (value->type == BT_TEXT) {
        if (!g_utf8_validate(value->text, -1, NULL)) {
            bound->bytes[i] = g_utf8_make_valid(value->text, -1);
            g_ptr_array_add(bound->valid_utf8, (char *)bound->bytes[i]);
        }
        bound->sizes[i] = (int)strlen(bound->bytes[i]);
    }
}

/* OFFSET keeps the planner from pulling the look-up apart. */
static char *expand_lookups(const char *sql)
{
    g_autoptr(GRegex) lookup =
        g_regex_new("\\{(?:CROSS |(LEFT ))JOIN (\\w+) (\\w+) ON ([^}]*)\\}", 0, 0, NULL);

    return g_regex_replace(lookup, sql, -1, 0,
                           "\\1JOIN LATERAL (SELECT * FROM \\2 \\3 WHERE \\4 OFFSET 0) \\3 ON true",
                           0, NULL);
}

/* Once enough are kept, further ones go by the empty name, which each replaces. */
static const char *prepare(BtPostgres *self, const char *sql, BtValues values, const Oid *types)
{
    g_autoptr(GString) key = g_string_new(sql);

    for (size_t i = 0; i < values.count; i++)
        g_string_append_c(key, (char)('0' + values.at[i].type));
    const char *kept = g_hash_table_lookup(self->prepared, key->str);
    if (kept)
        return kept;

    g_autofree char *spelled = expand_lookups(sql);
    guint count = g_hash_table_size(self->prepared);
    g_autofree char *name = count < MAX_KEPT_STATEMENTS ? g_strdup_printf("s%u", count) : NULL;
    if (!bt_postgres_await(
            self,
            PQsendPrepare(self->connection, bt_or(name, ""), spelled, (int)values.count, types),
            PGRES_COMMAND_OK))
        return NULL;
    if (name)
        g_hash_table_insert(self->prepared, g_strdup(key->str), name);
    return bt_or(g_steal_pointer(&name), "");
}

static void *postgres_query(BtDb *db, const char *sql, BtValues values)
{
    BtPostgres *self = (BtPostgres *)db;
    g_autofree Oid *types = g_new(Oid, values.count);
    g_autofree const char **bytes = g_new(const char *, values.count);
    g_autofree int *sizes = g_new(int, values.count);
    g_autofree int *formats = g_new(int, values.count);
    g_autofree guint64 *numbers = g_new(guint64, values.count);
    g_autoptr(GPtrArray) valid_utf8 = g_ptr_array_new_with_free_func(g_free);

    for (size_t i = 0; i < values.count; i++)
        bind_value(&(Bound){types, bytes, sizes, formats, numbers, valid_utf8}, i, &values.at[i]);
    const char *name = bt_postgres_get_ready(self) ? prepare(self, sql, values, types) : NULL;
    if (!name)
        return NULL;
    if (!PQsendQueryPrepared(self->connection, name, (int)values.count, bytes, sizes, formats, 1)) {
        bt_postgres_note_failure(self, NULL);
        return NULL;
    }
    PQsetSingleRowMode(self->connection);
    return self->reading = g_new0(BtPostgresCursor, 1);
}

static bool postgres_next(BtDb *db, void *data)
{
    BtPostgres *self = (BtPostgres *)db;
    BtPostgresCursor *cursor = data;

    PQclear(cursor->row);
    cursor->row =
        self->reading == cursor ? bt_postgres_receive_row(self) : g_queue_pop_head(&cursor->ahead);
    return cursor->row != NULL;
}

static void postgres_release(BtDb *db, void *cursor)
{
    while (postgres_next(db, cursor))
        continue;
    g_free(cursor);
}

static BtValue postgres_column(void *data, int index, BtValueType type)
{
    const PGresult *row = ((BtPostgresCursor *)data)->row;
    const char *bytes = PQgetvalue(row, 0, index);
    int size = PQgetlength(row, 0, index);
    Oid oid = PQftype(row, index);

    g_assert(oid != NUMERIC_OID); /* cast a sum of integers to BIGINT */
    if (PQgetisnull(row, 0, index))
        return bt_null();
    if (oid == BYTEA_OID)
        return bt_blob(bytes, (size_t)size);
    if (oid != INT8_OID && oid != INT4_OID && oid != INT2_OID && oid != BOOL_OID &&
        oid != FLOAT8_OID)
        return bt_text(bytes);

    guint64 bits = *bytes & 0x80 ? G_MAXUINT64 : 0;
    for (int i = 0; i < size; i++)
        bits = bits << 8 | (unsigned char)bytes[i];
    BtValue value = {oid == FLOAT8_OID ? BT_REAL : BT_INT, .integer = (int64_t)bits};
    if (type == BT_REAL && value.type == BT_INT)
        return bt_real((double)value.integer);
    return type == BT_INT && value.type == BT_REAL ? bt_int((int64_t)value.real) : value;
}

static const char *postgres_column_name(void *cursor, int index)
{
    return PQfname(((BtPostgresCursor *)cursor)->row, index);
}

static void *postgres_load(BtDb *db, const char *into, G_GNUC_UNUSED size_t columns)
{
    BtPostgres *self = (BtPostgres *)db;
    g_autofree char *sql = g_strdup_printf("COPY %s FROM STDIN", into);

    if (!bt_postgres_get_ready(self) ||
        !bt_postgres_await(self, PQsendQuery(self->connection, sql), PGRES_COPY_IN))
        return NULL;
    return g_string_sized_new(COPY_BYTES);
}

static void append_copy_text(GString *out, const char *text)
{
    g_autofree char *valid_utf8 =
        g_utf8_validate(text, -1, NULL) ? NULL : g_utf8_make_valid(text, -1);

    for (text = valid_utf8 ? valid_utf8 : text; *text; text++) {
        size_t plain = strcspn(text, "\\\t\n\r");
        g_string_append_len(out, text, (gssize)plain);
        if (!*(text += plain))
            return;
        g_string_append(out, *text == '\t'   ? "\\t"
                             : *text == '\n' ? "\\n"
                             : *text == '\r' ? "\\r"
                                             : "\\\\");
    }
}

static void append_copy_blob(GString *out, const BtValue *blob)
{
    size_t used = g_string_append(out, "\\\\x")->len;
    char *to = g_string_set_size(out, used + 2 * blob->size)->str + used;

    for (size_t i = 0; i < blob->size; i++) {
        *to++ = "0123456789abcdef"[(unsigned char)blob->text[i] >> 4];
        *to++ = "0123456789abcdef"[blob->text[i] & 15];
    }
}

static void send_rows(BtPostgres *self, GString *rows)
{
    if (PQputCopyData(self->connection, rows->str, (int)rows->len) != 1)
        bt_postgres_note_failure(self, NULL);
    g_string_truncate(rows, 0);
}

static void postgres_load_row(BtDb *db, void *rows, BtValues values)
{
    for (size_t i = 0; i < values.count; i++) {
        const BtValue *value = &values.at[i];
        if (value->type == BT_INT)
            bt_append_int(rows, value->integer);
        else if (value->type == BT_REAL)
            bt_append_double(rows, value->real);
        else if (value->type == BT_TEXT)
            append_copy_text(rows, value->text);
        else if (value->type == BT_BLOB)
            append_copy_blob(rows, value);
        else
            g_string_append(rows, "\\N");
        g_string_append_c(rows, i + 1 < values.count ? '\t' : '\n');
    }
    if (((GString *)rows)->len >= COPY_BYTES)
        send_rows((BtPostgres *)db, rows);
}

static void postgres_load_end(BtDb *db, void *rows)
{
    BtPostgres *self = (BtPostgres *)db;

    send_rows(self, rows);
    g_string_free(rows, true);
    if (PQputCopyEnd(self->connection, NULL) != 1) {
        bt_postgres_note_failure(self, NULL);
        bt_postgres_reconnect(self); /* it would stay in the copy for ever */
    }
    bt_postgres_receive_row(self);
}

static bool postgres_backup(BtDb *db, G_GNUC_UNUSED const char *path, GError **error)
{
    return bt_fail(
        error, BT_ERROR_USAGE,
        "this is for SQLite; back up %s with pg_dump, or with 'buildtrend copy URL FILE'",
        db->name);
}

/* Rewriting locks a table. That is worth it for a partition, whose gaps no new build will fill,
 * and for a table that has lost a tenth of its rows. */
static const char plan_shrink[] =
    "SELECT 'SET " LOCK_TIMEOUT "' UNION ALL"
    " SELECT 'VACUUM ' || CASE WHEN c.relispartition OR s.n_tup_del * 10 >= c.reltuples"
    "  THEN 'FULL ' ELSE '' END || c.oid::regclass::text"
    " FROM pg_stat_xact_user_tables s JOIN pg_class c ON c.oid = s.relid WHERE s.n_tup_del > 0"
    " ORDER BY 1";

#define SERIALS                                                                                    \
    " FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attidentity <> '',"          \
    " CAST(pg_get_serial_sequence(c.oid::regclass::text, a.attname) AS regclass) serial"           \
    " WHERE c.relnamespace = " OUR_SCHEMA

static const BtDriver driver = {
    .serial = "BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY",
    .clustered = "",
    .by_build = "PARTITION BY RANGE (build_id)",
    .begin = {[BT_DB_READ] = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;" READERS_LOCK
                             " IN ACCESS SHARE MODE",
              [BT_DB_WRITE] = "BEGIN ISOLATION LEVEL READ COMMITTED;"
                              "SELECT pg_advisory_xact_lock_shared(" WRITERS_LOCK ")",
              [BT_DB_EXCLUSIVE] = "BEGIN ISOLATION LEVEL READ COMMITTED;"
                                  "SELECT pg_advisory_xact_lock(" WRITERS_LOCK ")"},
    .list_tables = "SELECT relname::text FROM pg_class WHERE relkind IN ('r', 'p')"
                   " AND NOT relispartition AND relnamespace = " OUR_SCHEMA " ORDER BY oid",
    .list_serials = "SELECT c.relname::text, pg_sequence_last_value(serial)" SERIALS
                    " AND pg_sequence_last_value(serial) > 0",
    .set_serial = "SELECT setval(serial, $2)" SERIALS " AND c.relname = $1",
    .plan_shrink = plan_shrink,
    .close = postgres_close,
    .set_persistent_options = postgres_set_persistent_options,
    .require_writable = postgres_require_writable,
    .script = postgres_script,
    .rollback = postgres_rollback,
    .backup = postgres_backup,
    .is_partitioned = bt_postgres_is_partitioned,
    .ensure_partition = bt_postgres_ensure_partition,
    .drop_partition = bt_postgres_drop_partition,
    .query = postgres_query,
    .next = postgres_next,
    .column = postgres_column,
    .column_name = postgres_column_name,
    .release = postgres_release,
    .load = postgres_load,
    .load_row = postgres_load_row,
    .load_end = postgres_load_end,
};

BtDb *bt_postgres_open(const char *url, gint64 request_since_us, GError **error)
{
    if (!bt_postgres_url_is_well_formed(url)) {
        bt_fail(error, BT_ERROR_USAGE, BT_MALFORMED_URL);
        return NULL;
    }

    BtPostgres *self = g_new0(BtPostgres, 1);
    g_autoptr(BtDb) db = &self->base;
    self->url = g_strdup(url);
    self->connection = bt_postgres_connect(url);
    self->prepared = g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, g_free);
    *db = (BtDb){
        .driver = &driver,
        .request_since_us = request_since_us,
        .name = g_strdup_printf("the PostgreSQL database '%s'", bt_or(PQdb(self->connection), ""))};
    bt_postgres_start_session(self);
    return bt_db_check(db, error) ? g_steal_pointer(&db) : NULL;
}
