#include "store/job_move.h"

#include "base/each.h"
#include "base/log.h"
#include "base/text.h"
#include "store/build_tables.h"
#include "store/command_template.h"
#include "store/evidence.h"
#include "store/evidence_write.h"
#include "store/internal.h"

typedef struct {
    int64_t id;
    const char *key, *name, *source;
} Step;

typedef struct {
    BtDb *db;
    BtValue from, to;
    GStringChunk *texts;
    GHashTable *old_steps[BT_STEP_KINDS]; /* Step by id */
    GHashTable *new_steps[BT_STEP_KINDS]; /* Step by key */
    int64_t last_step[BT_STEP_KINDS], last_template;
    GHashTable *command_templates; /* the new id, by the old ones of the command template and of a
                                      step that differs */
} Move;

static const char *keep(GStringChunk *texts, const char *text)
{
    return text ? g_string_chunk_insert(texts, text) : NULL;
}

static void read_steps(Move *self, BtValue job, BtStepKind kind, bool is_new)
{
    g_autoptr(BtRows) rows = bt_db_query(
        self->db, "SELECT id, key, name, source FROM steps WHERE job_id = $1 AND kind = $2",
        BT_VALUES(job, bt_int(kind)));

    while (bt_rows_next(rows)) {
        Step *step = g_new(Step, 1);
        step->id = bt_rows_int(rows);
        step->key = keep(self->texts, bt_rows_text(rows));
        step->name = keep(self->texts, bt_rows_text(rows));
        step->source = keep(self->texts, bt_rows_text(rows));
        if (is_new) {
            self->last_step[kind] = MAX(self->last_step[kind], step->id);
            g_hash_table_replace(self->new_steps[kind], (char *)step->key, step);
        } else {
            g_hash_table_replace(self->old_steps[kind], &step->id, step);
        }
    }
}

static const Step *old_step(const Move *self, BtStepKind kind, int64_t id)
{
    static const Step missing = {.key = ""};
    const Step *step = g_hash_table_lookup(self->old_steps[kind], &id);

    if (!step)
        bt_db_fail(self->db, BT_ERROR_UNAVAILABLE, "%s: a build's step is missing",
                   bt_db_name(self->db));
    return step ? step : &missing;
}

/* One that only evidence has named has no source yet: see store/catalogue.h. */
static const Step *new_step(Move *self, BtStepKind kind, const Step *old)
{
    Step *step = g_hash_table_lookup(self->new_steps[kind], old->key);

    if (step && (step->source || !old->source))
        return step;
    if (!step) {
        step = g_new(Step, 1);
        step->id = ++self->last_step[kind];
        g_hash_table_insert(self->new_steps[kind], (char *)old->key, step);
    }
    *step = (Step){step->id, old->key, old->name, old->source};
    bt_db_run(self->db,
              "INSERT INTO steps (job_id, kind, id, key, name, source)"
              " VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (job_id, kind, id)"
              " DO UPDATE SET name = excluded.name, source = excluded.source",
              BT_VALUES(self->to, bt_int(kind), bt_int(step->id), bt_text(step->key),
                        bt_text(step->name), bt_text(step->source)));
    return step;
}

static GString *read_old_template(const Move *self, int64_t id, const Step *differing)
{
    g_autoptr(BtRows) rows = bt_db_query(
        self->db, "SELECT " BT_TEMPLATE_COLUMNS " FROM forms WHERE job_id = $1 AND id = $2",
        BT_VALUES(self->from, bt_int(id)));
    GString *packed = g_string_new(NULL);
    BtCommandTemplate command_template = {{NULL}};

    if (bt_rows_next(rows)) {
        for (int i = 0; i < BT_TEMPLATE_FIELDS; i++)
            command_template.field[i] = bt_rows_text(rows);
    } else {
        bt_db_fail(self->db, BT_ERROR_UNAVAILABLE,
                   "%s: the command template of a build's step is missing", bt_db_name(self->db));
    }
    if (differing && !command_template.field[BT_TEMPLATE_NAME])
        command_template.field[BT_TEMPLATE_NAME] =
            differing->name ? differing->name : differing->key;
    if (differing && !command_template.field[BT_TEMPLATE_SOURCE])
        command_template.field[BT_TEMPLATE_SOURCE] = differing->source;
    bt_command_template_fold(packed, &command_template, NULL);
    return packed;
}

/* `differing` is a command's old step, if the new one has another name or source. */
static int64_t new_template(Move *self, int64_t old_id, const Step *differing)
{
    int64_t key = old_id | (differing ? differing->id << 32 : 0);
    const int64_t *known = g_hash_table_lookup(self->command_templates, &key);

    if (known)
        return known[1];
    g_autoptr(GString) packed = read_old_template(self, old_id, differing);
    BtDigest digest = bt_digest(packed->str, packed->len);
    BtValue row[3 + BT_TEMPLATE_FIELDS] = {self->to, bt_blob(&digest, sizeof digest)};
    int64_t id = bt_db_query_int(self->db, "SELECT id FROM forms WHERE job_id = $1 AND digest = $2",
                                 (BtValues){row, 2});
    if (!bt_known(id)) {
        BtCommandTemplate command_template = bt_command_template_unpack(packed->str);

        id = ++self->last_template;
        row[2] = bt_int(id);
        for (int i = 0; i < BT_TEMPLATE_FIELDS; i++)
            row[3 + i] = bt_text(command_template.field[i]);
        bt_db_run(self->db,
                  "INSERT INTO forms (job_id, digest, id, " BT_TEMPLATE_COLUMNS
                  ") VALUES ($1, $2, $3,"
                  " $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)",
                  (BtValues){row, G_N_ELEMENTS(row)});
    }
    int64_t *pair = g_new(int64_t, 2);
    pair[0] = key;
    pair[1] = id;
    g_hash_table_add(self->command_templates, pair);
    return id;
}

/* The rows of one build in one table, whatever its columns are. */
typedef struct {
    GString *into; /* for bt_db_load */
    GArray *values;
    GStringChunk *texts;
    guint width, step_column, template_column;
} Rows;

static void read_rows(BtDb *db, const char *scope, BtValue build, Rows *held)
{
    g_autofree char *sql = g_strconcat("SELECT *", scope, NULL);
    g_autoptr(BtRows) rows = bt_db_query(db, sql, BT_VALUES(build));

    while (bt_rows_next(rows)) {
        for (const char *name;
             held->values->len == 0 && (name = bt_rows_column_name(rows, (int)held->width));
             held->width++) {
            g_string_append_printf(held->into, "%s%s", held->width ? ", " : "(", name);
            held->step_column = bt_equal(name, "step_id") ? held->width : held->step_column;
            held->template_column = bt_equal(name, "form_id") ? held->width : held->template_column;
        }
        for (guint i = 0; i < held->width; i++) {
            BtValue value = bt_rows_value(rows);

            if (value.type == BT_TEXT || value.type == BT_BLOB)
                value.text = g_string_chunk_insert_len(held->texts, value.size ? value.text : "",
                                                       (gssize)value.size);
            g_array_append_val(held->values, value);
        }
    }
    g_string_append_c(held->into, ')');
}

static void move_rows(Move *self, const BtBuildTable *table, int64_t build_id)
{
    BtStepKind kind = table->step_kind;
    g_autoptr(GString) scope = g_string_new(NULL);
    g_autoptr(GString) into = g_string_new(table->name);
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(BtValue));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    Rows held = {into, values, texts};

    g_string_printf(scope, " FROM %s WHERE build_id = $1", table->name);
    if (table->has_kind)
        g_string_append_printf(scope, " AND kind = %d", kind);
    read_rows(self->db, scope->str, bt_int(build_id), &held);
    if (values->len == 0)
        return;
    for (guint i = 0; i < values->len; i += held.width) {
        BtValue *row = &g_array_index(values, BtValue, i);
        const Step *old = old_step(self, kind, row[held.step_column].integer);
        const Step *step = new_step(self, kind, old);
        bool differs = kind == BT_STEP_COMMAND &&
                       !(bt_equal(old->name, step->name) && bt_equal(old->source, step->source));

        row[held.step_column] = bt_int(step->id);
        if (table->has_command_template)
            row[held.template_column] =
                bt_int(new_template(self, row[held.template_column].integer, differs ? old : NULL));
    }
    bt_db_run(self->db, g_string_prepend(scope, "DELETE")->str, BT_VALUES(bt_int(build_id)));

    g_autoptr(BtLoad) load = bt_db_load(self->db, into->str);
    for (guint i = 0; i < values->len; i += held.width)
        bt_load_row(load, (BtValues){&g_array_index(values, BtValue, i), held.width});
}

static void move_evidence(const Move *self, BtStore *store, BtBuild *build)
{
    g_autoptr(GPtrArray) one = g_ptr_array_new();

    g_ptr_array_add(one, build);
    /* Inside a transaction errors are sticky, and the caller reports them. */
    g_autoptr(BtEvidenceList) list = bt_store_load_evidence(store, one, NULL);
    const BtEvidence *stored = list ? bt_evidence_list_get(list, 0) : NULL;

    build->job_id = self->to.integer;
    bt_db_run(self->db, "UPDATE builds SET job_id = $2 WHERE id = $1",
              BT_VALUES(bt_int(build->id), self->to));
    if (!stored)
        return;
    BtEvidence evidence = *stored;
    BT_EACH (BtCommandEvidence, command, evidence.commands)
        command->key = old_step(self, BT_STEP_COMMAND, command->step)->key;
    bt_db_run(self->db, "DELETE FROM evidence WHERE build_id = $1", BT_VALUES(bt_int(build->id)));
    bt_evidence_write(store, build, &evidence);
}

void bt_job_move_builds(BtStore *store, const GPtrArray *builds, int64_t from, int64_t to)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    g_autoptr(GHashTable) command_templates =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    Move self = {store->db, bt_int(from), bt_int(to), texts,
                 .command_templates = command_templates};

    self.last_template = bt_db_query_int(
        self.db, "SELECT coalesce(max(id), 0) FROM forms WHERE job_id = $1", BT_VALUES(self.to));
    for (int kind = 0; kind < BT_STEP_KINDS; kind++) {
        self.old_steps[kind] = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
        self.new_steps[kind] = g_hash_table_new_full(bt_text_hash, g_str_equal, NULL, g_free);
        read_steps(&self, self.from, (BtStepKind)kind, false);
        read_steps(&self, self.to, (BtStepKind)kind, true);
    }
    for (guint i = 0; i < builds->len; i++) {
        const BtBuild *build = builds->pdata[i];

        bt_progress("Moving build %u of %u", i + 1, builds->len);
        for (const BtBuildTable *table = bt_build_tables; table->name; table++) {
            if (table->step_kind != BT_STEP_BUILD && !(table->is_detail && build->pruned))
                move_rows(&self, table, build->id);
        }
    }
    /* Last, since evidence adds steps of its own. */
    BT_EACH_POINTER (BtBuild, build, builds)
        move_evidence(&self, store, build);
    bt_progress_clear();
    for (int kind = 0; kind < BT_STEP_KINDS; kind++) {
        g_hash_table_unref(self.old_steps[kind]);
        g_hash_table_unref(self.new_steps[kind]);
    }
}
