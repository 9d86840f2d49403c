#include "store/test_keys.h"

#include "base/text.h"
#include "model/key.h"
#include "store/command_template.h"

/* A place is a test's suite or else its folder, after a letter that tells which. */
enum { SUITE = 's', FOLDER = 'f' };

typedef struct {
    BtDb *db;
    const BtBuild *build;
    BtStage *stage;
    GStringChunk *texts;
    GHashTable *shared; /* the set of names that tests in several places have */
    GHashTable *ids;    /* of the job's tests by key; NULL until it is needed */
    int32_t last_id;
} Keys;

static BtStagedRow *row_at(const Keys *self, guint index)
{
    return &g_array_index(self->stage->tests, BtStagedTest, index).row;
}

static char *keep(const Keys *self, const char *text)
{
    return g_string_chunk_insert_const(self->texts, text);
}

/* Takes templates. Equal places are the same pointer; NULL for none. */
static const char *find_place(const Keys *self, const char *suite, const char *folder)
{
    static const BtSlots shown = {{[BT_SLOT_SOURCE_DIR] = ".", [BT_SLOT_BINARY_DIR] = "."}};
    const BtSlots own = {{[BT_SLOT_SOURCE_DIR] = self->build->source_dir,
                          [BT_SLOT_BINARY_DIR] = self->build->binary_dir}};

    if (!suite && !folder)
        return NULL;
    g_autoptr(GString) folded = g_string_new(suite ? suite : folder);
    g_autoptr(GString) text = g_string_new(NULL);
    bt_template_fold(folded, 0, &own);
    bt_template_expand(text, folded->str, &shown);
    bt_test_key(folded, text->str);
    return keep(self, g_string_prepend_c(folded, suite ? SUITE : FOLDER)->str);
}

static const char *staged_place(const Keys *self, const BtStagedRow *row)
{
    BtCommandTemplate command_template = bt_command_template_unpack(row->command_template->packed);

    return find_place(self, command_template.field[BT_TEMPLATE_SOURCE],
                      command_template.field[BT_TEMPLATE_FOLDER]);
}

static const char *stored_place(const Keys *self, BtRows *rows)
{
    const char *suite = bt_rows_text(rows);

    return find_place(self, suite, bt_rows_text(rows));
}

/* Only those that can be asked for, since a job may have a million. */
static void read_ids(Keys *self)
{
    g_autoptr(GString) steady = g_string_new(NULL);
    g_autoptr(BtRows) rows =
        bt_db_query(self->db, "SELECT id, key FROM steps WHERE job_id = $1 AND kind = $2",
                    BT_VALUES(bt_int(self->build->job_id), bt_int(BT_STEP_TEST)));

    self->ids = g_hash_table_new_full(bt_text_hash, g_str_equal, g_free, NULL);
    while (bt_rows_next(rows)) {
        int32_t id = (int32_t)bt_rows_int(rows);
        const char *key = bt_rows_text(rows);

        self->last_id = MAX(self->last_id, id);
        if (g_hash_table_contains(self->stage->steps[BT_STEP_TEST], key) || strstr(key, " (") ||
            bt_test_key(steady, key))
            g_hash_table_insert(self->ids, g_strdup(key), GINT_TO_POINTER(id));
    }
}

static int32_t find_id(Keys *self, const char *key)
{
    if (!self->ids)
        read_ids(self);
    return GPOINTER_TO_INT(g_hash_table_lookup(self->ids, key));
}

static void set_key(const Keys *self, BtStagedRow *row, const char *key)
{
    row->step->uses--;
    row->step = bt_stage_step(self->stage, BT_STEP_TEST, key);
    row->step->uses++;
}

/* What looks like an address or a time is part of the key after all where it tells two tests of
 * one place apart, or where the job has had it as a key. */
static void keep_fixed_names(Keys *self)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) name = g_string_new(NULL);

    for (int pass = 0; pass < 2; pass++) {
        for (guint i = 0; i < self->stage->tests->len; i++) {
            BtStagedRow *row = row_at(self, i);
            const char *stated =
                bt_command_template_unpack(row->command_template->packed).field[BT_TEMPLATE_NAME];
            if (!stated)
                continue;

            char *test = g_strconcat(row->step->key, "\n", staged_place(self, row), NULL);
            const char *first = g_hash_table_lookup(names, test);
            bool several = first && !bt_equal(first, stated);
            g_hash_table_insert(names, test, several ? "" : (char *)stated);
            bt_template_expand(g_string_truncate(name, 0), stated, &(BtSlots){{NULL}});
            if (pass > 0 && (several || find_id(self, name->str)))
                set_key(self, row, name->str);
        }
    }
}

static void read_shared_names(const Keys *self)
{
    g_autoptr(BtRows) rows = bt_db_query(
        self->db, "SELECT name FROM steps WHERE job_id = $1 AND kind = $2 AND name IS NOT NULL",
        BT_VALUES(bt_int(self->build->job_id), bt_int(BT_STEP_TEST)));

    while (bt_rows_next(rows))
        g_hash_table_add(self->shared, keep(self, bt_rows_text(rows)));
}

/* Notes where the build's earlier parts have the tests that are staged. */
static void read_places(const Keys *self, GHashTable *places)
{
    g_autoptr(BtRows) rows = bt_db_query(
        self->db,
        "SELECT s.key, f.source, f.folder FROM tests r"
        " {CROSS JOIN steps s ON s.job_id = $2 AND s.kind = $3 AND s.id = r.step_id}"
        " {CROSS JOIN forms f ON f.job_id = $2 AND f.id = r.form_id} WHERE r.build_id = $1",
        BT_VALUES(bt_int(self->build->id), bt_int(self->build->job_id), bt_int(BT_STEP_TEST)));

    while (bt_rows_next(rows)) {
        void *step = g_hash_table_lookup(self->stage->steps[BT_STEP_TEST], bt_rows_text(rows));
        const char *place = step ? stored_place(self, rows) : NULL;
        if (place)
            g_hash_table_insert(places, step, (char *)place);
    }
}

/* Gives the key of the test `name` in `place`, and stores its step if that is new. */
static const char *key_in_place(Keys *self, const char *name, const char *place)
{
    g_string_printf(self->stage->key, "%s (%s)", name, place + 1);

    const char *key = self->stage->key->str;
    if (find_id(self, key))
        return key;

    BtValue job = bt_int(self->build->job_id), kind = bt_int(BT_STEP_TEST);
    g_hash_table_insert(self->ids, g_strdup(key), GINT_TO_POINTER(++self->last_id));
    bt_db_run(self->db,
              "INSERT INTO steps (job_id, kind, id, key, name) VALUES ($1, $2, $3, $4, $5)",
              BT_VALUES(job, kind, bt_int(self->last_id), bt_text(key), bt_text(name)));
    return key;
}

/* Moves the stored runs of `name` to the keys of their places, so that each keeps its history. */
static void split_history(Keys *self, const char *name, char kind_of_place)
{
    BtValue job = bt_int(self->build->job_id), step = bt_int(find_id(self, name));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* by command template */
    GHashTableIter each;
    void *command_template, *place;

    if (!step.integer)
        return;
    g_autoptr(BtRows) rows = bt_db_query(
        self->db,
        "SELECT DISTINCT f.id, f.source, f.folder FROM builds b"
        " {CROSS JOIN tests r ON r.build_id = b.id AND r.step_id = $2}"
        " {CROSS JOIN forms f ON f.job_id = $1 AND f.id = r.form_id} WHERE b.job_id = $1",
        BT_VALUES(job, step));
    while (bt_rows_next(rows)) {
        command_template = GINT_TO_POINTER(bt_rows_int(rows));
        const char *stored = stored_place(self, rows);
        if (stored && *stored == kind_of_place)
            g_hash_table_insert(places, command_template, (char *)stored);
    }
    for (g_hash_table_iter_init(&each, places);
         g_hash_table_iter_next(&each, &command_template, &place);) {
        BtValue own = bt_int(find_id(self, key_in_place(self, name, place)));
        bt_db_run(self->db,
                  "UPDATE tests SET step_id = $4 WHERE step_id = $2 AND form_id = $3"
                  " AND build_id IN (SELECT id FROM builds WHERE job_id = $1)",
                  BT_VALUES(job, step, bt_int(GPOINTER_TO_INT(command_template)), own));
    }
    bt_db_run(self->db,
              "DELETE FROM steps WHERE job_id = $1 AND id = $2 AND kind = $3 AND NOT EXISTS"
              " (SELECT 1 FROM builds b {CROSS JOIN tests r ON r.build_id = b.id"
              " AND r.step_id = $2} WHERE b.job_id = $1)",
              BT_VALUES(job, step, bt_int(BT_STEP_TEST)));
}

static void find_shared_names(Keys *self)
{
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL); /* by step */

    if (self->build->tests > 0)
        read_places(self, places);
    for (guint i = 0; i < self->stage->tests->len; i++) {
        const BtStagedRow *row = row_at(self, i);
        const char *first = g_hash_table_lookup(places, row->step);
        const char *place = first || row->step->uses > 1 ? staged_place(self, row) : NULL;

        /* A suite and a folder may be two reports' words for one place. */
        if (place && (!first || *first != *place))
            g_hash_table_insert(places, row->step, (char *)place);
        else if (place && first != place &&
                 g_hash_table_add(self->shared, keep(self, row->step->key)))
            split_history(self, row->step->key, *place);
    }
}

void bt_test_keys_resolve(BtDb *db, const BtBuild *build, BtStage *stage)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    g_autoptr(GHashTable) shared = g_hash_table_new(bt_text_hash, g_str_equal);
    Keys self = {db, build, stage, texts, shared};

    if (stage->tests->len == 0)
        return;
    keep_fixed_names(&self);
    read_shared_names(&self);
    find_shared_names(&self);
    for (guint i = 0; g_hash_table_size(shared) > 0 && i < stage->tests->len; i++) {
        BtStagedRow *row = row_at(&self, i);
        const char *name = row->step->key;
        const char *place = g_hash_table_contains(shared, name) ? staged_place(&self, row) : NULL;

        if (place)
            set_key(&self, row, key_in_place(&self, name, place));
    }
    g_clear_pointer(&self.ids, g_hash_table_unref);
}
