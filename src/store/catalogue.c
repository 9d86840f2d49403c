#include "store/catalogue.h"

#include "base/text.h"
#include "store/command_template.h"
#include "store/ids.h"
#include "store/test_keys.h"

typedef struct {
    BtDb *db;
    BtValue job;
    BtStage *stage;
    BtSlots folders;
    GString *name, *source; /* scratch */
} Catalogue;

static BtStagedRow *row_at(GArray *rows, guint index)
{
    return (BtStagedRow *)(void *)(rows->data + (size_t)index * g_array_get_element_size(rows));
}

static void number_repeats(BtStage *stage)
{
    g_autoptr(GPtrArray) repeats = g_ptr_array_new();
    const char *previous_key = NULL;
    int number = 0;

    for (guint i = 0; i < stage->commands->len; i++) {
        BtStagedRow *row = row_at(stage->commands, i);
        if (row->step->uses > 1 || row->step->taken)
            g_ptr_array_add(repeats, row);
        else
            row->step->taken = true;
    }
    g_ptr_array_sort(repeats, bt_staged_compare);
    for (guint i = 0; i < repeats->len; i++) {
        BtStagedRow *row = repeats->pdata[i];
        const char *key = row->step->key;
        number = key == previous_key ? number : 1;
        previous_key = key;
        while (row->step->taken) {
            g_string_printf(stage->key, "%s#%d", key, ++number);
            row->step = bt_stage_step(stage, BT_STEP_COMMAND, stage->key->str);
        }
        row->step->taken = true;
    }
}

static const char *fold(Catalogue *self, GString *out, const char *text)
{
    bt_template_append(g_string_truncate(out, 0), text);
    bt_template_fold(out, 0, &self->folders);
    return out->str;
}

/* A step has the name and source of its first command; one that differs says so in its command
 * template. */
static void note_differences(Catalogue *self, BtStagedCommand *command, const char *name,
                             const char *source)
{
    bool same_name = bt_template_expands_to(name, &self->folders, command->name);
    bool same_source = bt_template_expands_to(source, &self->folders, command->source);

    if (same_name && same_source)
        return;
    BtCommandTemplate command_template =
        bt_command_template_unpack(command->row.command_template->packed);
    command_template.field[BT_TEMPLATE_NAME] =
        same_name ? NULL : fold(self, self->name, command->name);
    command_template.field[BT_TEMPLATE_SOURCE] =
        same_source ? NULL : fold(self, self->source, command->source);
    bt_command_template_fold(self->stage->packed, &command_template, NULL);
    command->row.command_template = bt_stage_command_template(self->stage, self->stage->packed);
}

/* Returns the highest id in use. Adds to `blanks` those that only evidence has named so far. */
static int32_t find_steps(Catalogue *self, BtStepKind kind, GArray *staged, GArray *blanks)
{
    g_autoptr(BtRows) rows = bt_db_query(
        self->db, "SELECT id, key, name, source FROM steps WHERE job_id = $1 AND kind = $2",
        BT_VALUES(self->job, bt_int(kind)));
    int32_t last_id = 0;

    while (bt_rows_next(rows)) {
        int32_t id = (int32_t)bt_rows_int(rows);
        const char *key = bt_rows_text(rows);
        BtStagedStep *step = g_hash_table_lookup(self->stage->steps[kind], key);

        last_id = MAX(last_id, id);
        if (!step)
            continue;
        step->id = id;
        if (kind == BT_STEP_COMMAND && step->row) {
            const char *name = bt_rows_text(rows);
            const char *source = bt_rows_text(rows);
            step->blank = !source;
            if (step->blank)
                g_array_append_vals(blanks, &(int64_t){id}, 1);
            else
                note_differences(self, &g_array_index(staged, BtStagedCommand, step->row - 1),
                                 name ? name : key, source);
        }
    }
    return last_id;
}

static void resolve_steps(Catalogue *self, BtStepKind kind, GArray *staged)
{
    if (staged->len == 0)
        return;

    g_autoptr(GArray) blanks = g_array_new(false, false, sizeof(int64_t));
    int32_t last_id = find_steps(self, kind, staged, blanks);
    bt_ids_delete(self->db, "steps WHERE job_id = $1 AND kind = $2",
                  BT_VALUES(self->job, bt_int(kind)), "id", blanks);

    g_autoptr(BtLoad) load = bt_db_load(self->db, "steps(job_id, kind, id, key, name, source)");
    for (guint i = 0; i < staged->len; i++) {
        BtStagedStep *step = row_at(staged, i)->step;
        const char *name = NULL, *source = NULL;

        if (step->id && !step->blank)
            continue;
        if (!step->id)
            step->id = ++last_id;
        if (kind == BT_STEP_COMMAND) {
            const BtStagedCommand *command = &g_array_index(staged, BtStagedCommand, i);
            name = fold(self, self->name, command->name);
            source = fold(self, self->source, command->source);
        }
        bt_load_row(load,
                    BT_VALUES(self->job, bt_int(kind), bt_int(step->id), bt_text(step->key),
                              bt_text(bt_equal(name, step->key) ? NULL : name), bt_text(source)));
    }
}

/* Turns each row's command template into the one that is stored, and lists those in order of first
 * use. */
static void fold_templates(Catalogue *self, GArray *staged, GPtrArray *used)
{
    for (guint i = 0; i < staged->len; i++) {
        BtStagedRow *row = row_at(staged, i);

        if (!row->command_template->folded) {
            BtCommandTemplate command_template =
                bt_command_template_unpack(row->command_template->packed);
            bt_command_template_fold(self->stage->packed, &command_template, &self->folders);
            row->command_template->folded =
                bt_stage_command_template(self->stage, self->stage->packed);
        }
        row->command_template = row->command_template->folded;
        if (!row->command_template->used)
            g_ptr_array_add(used, row->command_template);
        row->command_template->used = true;
    }
}

static BtValue digest_column(const BtStagedCommandTemplate *command_template)
{
    return bt_blob(&command_template->digest, sizeof command_template->digest);
}

static void take_template_id(void *stage, const BtDigest *digest, int32_t id)
{
    BtStagedCommandTemplate *command_template =
        g_hash_table_lookup(((BtStage *)stage)->command_templates, digest);

    command_template->id = id;
}

static void resolve_templates(Catalogue *self)
{
    g_autoptr(GPtrArray) used = g_ptr_array_new();

    fold_templates(self, self->stage->targets, used);
    fold_templates(self, self->stage->commands, used);
    fold_templates(self, self->stage->tests, used);
    if (used->len == 0)
        return;

    int64_t last_id = bt_db_query_int(self->db, "SELECT max(id) FROM forms WHERE job_id = $1",
                                      BT_VALUES(self->job));
    if (bt_known(last_id))
        bt_ids_find(self->db, "forms", self->job.integer, used, take_template_id, self->stage);
    last_id = MAX(last_id, 0);

    g_autoptr(BtLoad) load =
        bt_db_load(self->db, "forms(job_id, id, digest, " BT_TEMPLATE_COLUMNS ")");
    for (guint i = 0; i < used->len; i++) {
        BtStagedCommandTemplate *staged = used->pdata[i];
        if (staged->id)
            continue;
        staged->id = (int32_t)++last_id;

        BtCommandTemplate command_template = bt_command_template_unpack(staged->packed);
        BtValue row[3 + BT_TEMPLATE_FIELDS] = {self->job, bt_int(staged->id),
                                               digest_column(staged)};
        for (int field = 0; field < BT_TEMPLATE_FIELDS; field++)
            row[3 + field] = bt_text(command_template.field[field]);
        bt_load_row(load, (BtValues){row, G_N_ELEMENTS(row)});
    }
}

void bt_catalogue_resolve(BtDb *db, const BtBuild *build, BtStage *stage)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) source = g_string_new(NULL);
    Catalogue self = {
        .db = db,
        .job = bt_int(build->job_id),
        .stage = stage,
        .folders =
            {{[BT_SLOT_SOURCE_DIR] = build->source_dir, [BT_SLOT_BINARY_DIR] = build->binary_dir}},
        .name = name,
        .source = source,
    };

    bt_test_keys_resolve(db, build, stage);
    number_repeats(stage);
    for (guint i = 0; i < stage->commands->len; i++)
        row_at(stage->commands, i)->step->row = i + 1;

    resolve_steps(&self, BT_STEP_SECTION, stage->sections);
    resolve_steps(&self, BT_STEP_TARGET, stage->targets);
    resolve_steps(&self, BT_STEP_COMMAND, stage->commands);
    resolve_steps(&self, BT_STEP_TEST, stage->tests);
    resolve_steps(&self, BT_STEP_HEADER, stage->headers);
    resolve_steps(&self, BT_STEP_TEMPLATE, stage->templates);
    resolve_templates(&self);
}

void bt_catalogue_resolve_evidence(BtDb *db, int64_t job_id, GArray *commands)
{
    g_autoptr(GHashTable) ids = bt_ids_of_keys(db, job_id, BT_STEP_COMMAND);
    int64_t last_id =
        bt_db_query_int(db, "SELECT max(id) FROM steps WHERE job_id = $1 AND kind = $2",
                        BT_VALUES(bt_int(job_id), bt_int(BT_STEP_COMMAND)));
    g_autoptr(BtLoad) load = bt_db_load(db, "steps(job_id, kind, id, key)");

    for (guint i = 0; i < commands->len; i++) {
        BtCommandEvidence *command = &g_array_index(commands, BtCommandEvidence, i);

        command->step = GPOINTER_TO_INT(g_hash_table_lookup(ids, command->key));
        if (command->step)
            continue;
        last_id = MAX(last_id, 0) + 1;
        command->step = (int32_t)last_id;
        g_hash_table_insert(ids, g_strdup(command->key), GINT_TO_POINTER(command->step));
        bt_load_row(load, BT_VALUES(bt_int(job_id), bt_int(BT_STEP_COMMAND), bt_int(command->step),
                                    bt_text(command->key)));
    }
}
