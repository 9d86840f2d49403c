#include "store/cells.h"

#include "base/text.h"
#include "formats/ninja/ninja.h"
#include "model/elapsed.h"
#include "model/mask.h"
#include "store/internal.h"
#include "store/metric.h"
#include "store/steps.h"
#include "store/template.h"

typedef struct {
    BtCommandRole role;
    guint target;
    const char *line, *program;
} CommandTemplate;

struct BtCellReader {
    BtStore *store;
    BtJobHistory *history;
    int64_t job_id;
    const char *metric;
    GHashTable **rows;
    GArray *row_of_id[BT_STEP_KINDS];
    GArray *command_templates;       /* CommandTemplate by id; NULL until commands are read */
    GHashTable *benchmark_templates; /* their ids; NULL until tests are read */
    BtSlots folders;                 /* for bt_template_refold */
    guint column;                    /* the one being read */
};

/* Whether steps of this kind have a column for it. Other metrics are measurements. */
static bool has_metric(BtStepKind kind, const char *metric)
{
    return bt_metric_column(kind, metric) != NULL;
}

static const char *keep(const BtCellReader *self, const char *text)
{
    return bt_nonempty(text) ? g_string_chunk_insert_const(self->history->texts, text) : NULL;
}

static guint row_of_key(const BtCellReader *self, BtStepKind kind, const char *key)
{
    return key ? GPOINTER_TO_UINT(g_hash_table_lookup(self->rows[kind], key)) : 0;
}

/* 0 for a step that was stored since the keys were read. */
static guint row_of_id(const BtCellReader *self, BtStepKind kind, int64_t id)
{
    const GArray *rows = self->row_of_id[kind];

    return id >= 0 && id < rows->len ? g_array_index(rows, guint, id) : 0;
}

static guint add_key(const BtCellReader *self, BtStepKind kind, const char *key)
{
    guint row = row_of_key(self, kind, key);

    if (!row) {
        row = bt_job_history_add_step(self->history, kind, key);
        g_hash_table_insert(self->rows[kind], (char *)bt_step_info(self->history, kind, row)->key,
                            GUINT_TO_POINTER(row));
    }
    return row;
}

/* The job's shortest, since it is those that occur by chance in other names. */
static void read_folders(BtCellReader *self)
{
    g_autoptr(BtRows) rows = bt_db_query(
        self->store->db,
        "SELECT source_dir, binary_dir FROM builds WHERE job_id = $1 AND binary_dir IS NOT NULL"
        " ORDER BY length(binary_dir), length(source_dir) NULLS LAST, id LIMIT 1",
        BT_VALUES(bt_int(self->job_id)));

    if (bt_rows_next(rows)) {
        self->folders.text[BT_SLOT_SOURCE_DIR] = keep(self, bt_rows_text(rows));
        self->folders.text[BT_SLOT_BINARY_DIR] = keep(self, bt_rows_text(rows));
    }
}

/* Reads a template into `out`, with words in place of its slots. */
static void read_template(const BtCellReader *self, BtRows *rows, const BtSlots *words,
                          bool is_path, GString *out)
{
    g_autoptr(GString) stored = g_string_new(bt_rows_text(rows));

    bt_template_refold(stored, &self->folders, is_path);
    bt_template_expand(g_string_truncate(out, 0), stored->str, words);
}

static void read_steps(BtCellReader *self)
{
    static const BtSlots slots = {{[BT_SLOT_SOURCE_DIR] = ".", [BT_SLOT_BINARY_DIR] = "<build>"}};
    g_autoptr(GString) source = g_string_new(NULL);
    g_autoptr(BtRows) rows =
        bt_db_query(self->store->db,
                    "SELECT kind, id, key, source FROM steps WHERE job_id = $1 ORDER BY kind, id",
                    BT_VALUES(bt_int(self->job_id)));

    while (bt_rows_next(rows)) {
        BtStepKind kind = (BtStepKind)bt_rows_int(rows);
        guint id = (guint)bt_rows_int(rows);
        guint row = add_key(self, kind, bt_rows_text(rows));
        BtStepInfo *step = bt_step_info(self->history, kind, row);
        g_array_append_val(g_array_set_size(self->row_of_id[kind], id), row);
        read_template(self, rows, &slots, true, source);

        const char *path = bt_or(bt_text_after(source->str, "./"), source->str);
        g_autofree char *original = bt_ninja_original_source(path, "<build>");
        step->source = bt_or(keep(self, bt_or(original, path)), step->source);
    }
}

BtCellReader *bt_cell_reader_new(BtStore *store, int64_t job_id, const char *metric,
                                 BtJobHistory *history, GHashTable **rows)
{
    BtCellReader *self = g_new(BtCellReader, 1);

    *self = (BtCellReader){store, history, job_id, metric, rows};
    for (int kind = 0; kind < BT_STEP_KINDS; kind++)
        self->row_of_id[kind] = g_array_new(false, true, sizeof(guint));
    read_folders(self);
    read_steps(self);
    for (int stage = 0; bt_stage_titles[stage]; stage++)
        add_key(self, BT_STEP_SECTION, bt_stage_titles[stage]);
    return self;
}

void bt_cell_reader_free(BtCellReader *reader)
{
    for (int kind = 0; kind < BT_STEP_KINDS; kind++)
        g_array_unref(reader->row_of_id[kind]);
    g_clear_pointer(&reader->command_templates, g_array_unref);
    g_clear_pointer(&reader->benchmark_templates, g_hash_table_unref);
    g_free(reader);
}

static BtCommandRole role_of(const char *kind)
{
    if (bt_equal(kind, "compile"))
        return BT_ROLE_COMPILE;
    if (bt_equal(kind, "link"))
        return BT_ROLE_LINK;
    return kind && bt_command_encloses(kind) ? BT_ROLE_ENCLOSING : BT_ROLE_OTHER;
}

/* The last word before the options and files, which follows any wrappers. */
static const char *program_of(const BtCellReader *self, const char *line)
{
    g_auto(GStrv) words = g_strsplit_set(line, " \"'", 16);
    const char *program = NULL;

    for (char **word = words; *word && !(**word && strchr("-<(@", **word)) && !strchr(*word, ' ');
         word++)
        program = bt_or(*word, program);
    return keep(self, program);
}

static void read_command_templates(BtCellReader *self)
{
    static const BtSlots slots = {{NULL, "<source>", "<build>", "<output>", "<input>"}};
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(BtRows) rows = bt_db_query(self->store->db,
                                         "SELECT id, role, target, line FROM forms WHERE job_id = "
                                         "$1 AND outputs IS NOT NULL ORDER BY id",
                                         BT_VALUES(bt_int(self->job_id)));

    self->command_templates = g_array_new(false, true, sizeof(CommandTemplate));
    while (bt_rows_next(rows)) {
        CommandTemplate command_template;
        g_array_set_size(self->command_templates, (guint)bt_rows_int(rows));
        command_template.role = role_of(bt_rows_text(rows));
        command_template.target = row_of_key(self, BT_STEP_TARGET, bt_rows_text(rows));
        read_template(self, rows, &slots, false, line);
        /* 0.1.0 has stored credentials, and a new one is no change of flags. */
        g_autofree char *masked = bt_mask_text(line->str);
        command_template.line = keep(self, masked ? masked : line->str);
        command_template.program =
            command_template.role == BT_ROLE_COMPILE ? program_of(self, line->str) : NULL;
        g_array_append_val(self->command_templates, command_template);
    }
}

static void put(const BtCellReader *self, BtStepKind kind, guint row, double value, bool counted)
{
    (counted ? bt_job_history_set : bt_job_history_set_uncounted)(self->history, kind, row,
                                                                  self->column, value);
}

/* A command is what its newest command template says, since columns are read oldest first. */
static void read_run(const BtCellReader *self, guint row, bool counted, BtRows *rows)
{
    BtStepInfo *step = bt_step_info(self->history, BT_STEP_COMMAND, row);
    int64_t id = bt_rows_int(rows);
    CommandTemplate command_template =
        id < self->command_templates->len
            ? g_array_index(self->command_templates, CommandTemplate, id)
            : (CommandTemplate){0};

    step->role = command_template.role;
    step->parent = command_template.target;
    if (!counted)
        return;
    BtCommandRun *run = &self->history->column[self->column].runs[row];
    run->line = command_template.line;
    run->program = command_template.program;
    run->start = (float)(bt_rows_real(rows) / 1000);
    run->seconds = (float)(bt_rows_real(rows) / 1000);
    run->cpu_seconds = (float)(bt_rows_real(rows) / 1000);
    run->peak_rss = (float)bt_rows_real(rows);
    run->page_faults = (float)bt_rows_real(rows);
}

static void set_section_parent(const BtCellReader *self, guint row, int64_t title_offset)
{
    BtStepInfo *step = bt_step_info(self->history, BT_STEP_SECTION, row);

    if (title_offset > 0 && !step->parent) {
        g_autofree char *outer = g_strndup(step->key, (size_t)title_offset - 1);
        step->parent = row_of_key(self, BT_STEP_SECTION, outer);
    }
}

static void read_sections(const BtCellReader *self, const BtBuild *build)
{
    g_autoptr(BtRows) rows =
        bt_db_query(self->store->db,
                    "SELECT step_id, start_ms, seconds, incomplete, title_offset FROM sections"
                    " WHERE build_id = $1 ORDER BY step_id, start_ms",
                    BT_VALUES(bt_int(build->id)));
    bool more = bt_rows_next(rows);

    for (int64_t next = more ? bt_rows_int(rows) : 0; more;) {
        int64_t id = next;
        guint row = row_of_id(self, BT_STEP_SECTION, id);
        BtElapsed elapsed = {0};
        bool counted = !build->failed, timed = false;

        do {
            int64_t start_ms = bt_rows_start(rows, build->origin_ms);
            double seconds = bt_rows_real(rows);

            bt_elapsed_add(&elapsed, start_ms, seconds);
            timed |= !isnan(seconds);
            counted &= !bt_rows_bool(rows);
            if (row)
                set_section_parent(self, row, bt_rows_int(rows));
        } while ((more = bt_rows_next(rows)) && (next = bt_rows_int(rows)) == id);
        if (row && timed)
            put(self, BT_STEP_SECTION, row, elapsed.seconds, counted);
    }
}

static void read_benchmark_templates(BtCellReader *self, const BtBuild *build)
{
    g_autoptr(BtRows) rows =
        bt_db_query(self->store->db, "SELECT id FROM forms WHERE job_id = $1 AND role = $2",
                    BT_VALUES(bt_int(build->job_id), bt_text(BT_BENCHMARK)));

    self->benchmark_templates = g_hash_table_new(NULL, NULL);
    while (bt_rows_next(rows))
        g_hash_table_add(self->benchmark_templates, GINT_TO_POINTER(bt_rows_int(rows)));
}

static void read_column(BtCellReader *self, const BtBuild *build, BtStepKind kind)
{
    static const char *const extras[BT_STEP_KINDS] = {
        [BT_STEP_COMMAND] =
            ", r.form_id, r.start_ms, r.duration_ms, r.cpu_ms, r.peak_rss, r.page_faults",
        [BT_STEP_TEST] = ", r.form_id"};
    static const char *const endings[BT_STEP_KINDS] = {[BT_STEP_TEST] =
                                                           "ORDER BY r.step_id, r.position"};
    const BtMetricColumn *metric = bt_metric_column(kind, self->metric);
    const BtStepTable *table = &bt_step_tables[kind];
    g_autofree char *sql =
        g_strdup_printf("SELECT r.step_id, %s, CASE WHEN %s THEN 1 ELSE 0 END%s FROM %s r WHERE "
                        "r.build_id = $1 AND %s %s",
                        metric->expression, table->counted, bt_or(extras[kind], ""), table->table,
                        table->of_kind, bt_or(endings[kind], ""));

    if (kind == BT_STEP_COMMAND && !self->command_templates)
        read_command_templates(self);
    if (kind == BT_STEP_TEST && !self->benchmark_templates)
        read_benchmark_templates(self, build);
    g_autoptr(BtRows) rows = bt_db_query(self->store->db, sql, BT_VALUES(bt_int(build->id)));
    while (bt_rows_next(rows)) {
        guint row = row_of_id(self, kind, bt_rows_int(rows));
        double value = bt_rows_real(rows) / metric->unit;
        if (!row || isnan(value))
            continue;
        bool counted = bt_rows_bool(rows) && !(build->failed && table->needs_whole_build) &&
                       !(build->lost_records && table->needs_all_records);
        put(self, kind, row, value, counted);
        if (kind == BT_STEP_COMMAND)
            read_run(self, row, counted, rows);
        else if (kind == BT_STEP_TEST && g_hash_table_contains(self->benchmark_templates,
                                                               GINT_TO_POINTER(bt_rows_int(rows))))
            bt_step_info(self->history, kind, row)->is_benchmark = true;
    }
}

/* A dashboard has no sections, so its stages are used instead. */
static void read_stages(const BtCellReader *self, const BtBuild *build)
{
    BtElapsed elapsed[BT_STAGES] = {{0}};
    bool ran[BT_STAGES] = {false}; /* CTest counts whole seconds, so a stage may take 0 */
    guint timed = 0;
    g_autoptr(BtRows) rows =
        bt_db_query(self->store->db,
                    "SELECT kind, start_ms, end_ms - start_ms FROM parts"
                    " WHERE build_id = $1 AND end_ms >= start_ms ORDER BY start_ms",
                    BT_VALUES(bt_int(build->id)));

    while (bt_rows_next(rows)) {
        int stage = bt_word_index(bt_stage_titles, bt_rows_text(rows));
        int64_t start_ms = bt_rows_int(rows);
        if (stage >= 0) {
            ran[stage] = true;
            bt_elapsed_add(&elapsed[stage], start_ms, bt_ms_to_seconds(bt_rows_int(rows)));
        }
    }
    for (int stage = 0; stage < BT_STAGES; stage++)
        timed += elapsed[stage].seconds > 0;
    for (int stage = 0; timed > 1 && bt_stage_titles[stage]; stage++) {
        if (ran[stage])
            put(self, BT_STEP_SECTION, row_of_key(self, BT_STEP_SECTION, bt_stage_titles[stage]),
                elapsed[stage].seconds, !build->failed);
    }
}

static void read_total(const BtCellReader *self, const BtBuild *build)
{
    double value = build->seconds;

    if (!bt_equal(self->metric, "seconds")) {
        g_autofree char *sql =
            g_strdup_printf("SELECT %s FROM builds b WHERE b.id = $1",
                            bt_metric_column(BT_STEP_BUILD, self->metric)->expression);
        g_autoptr(BtRows) rows = bt_db_query(self->store->db, sql, BT_VALUES(bt_int(build->id)));
        value = bt_rows_next(rows) ? bt_rows_real(rows) : NAN;
    }
    if (!isnan(value))
        put(self, BT_STEP_BUILD, 0, value, !build->failed && !build->lost_records);
}

static bool read_measurement(void *context, const BtTest *test)
{
    const BtCellReader *self = context;
    guint row = row_of_key(self, BT_STEP_TEST, test->key);

    for (size_t i = 0; row && i < test->measurement_count; i++) {
        double value = bt_measurement_number(&test->measurements[i]);
        if (bt_equal(test->measurements[i].name, self->metric) && !isnan(value))
            put(self, BT_STEP_TEST, row, value, test->status == BT_TEST_PASSED);
    }
    return true;
}

bool bt_cell_reader_read(BtCellReader *reader, const BtBuild *build, BtStepKind kind, guint column,
                         GError **error)
{
    bool has_steps = kind == BT_STEP_BUILD || reader->row_of_id[kind]->len > 0;

    reader->column = column;
    if (kind == BT_STEP_SECTION && build->sections == 0 && has_metric(kind, reader->metric)) {
        read_stages(reader, build);
        return bt_db_check(reader->store->db, error);
    }
    if (!has_steps)
        return true;
    if (!has_metric(kind, reader->metric))
        return kind != BT_STEP_TEST ||
               bt_store_each_test(reader->store, build, read_measurement, reader, error);
    if (kind == BT_STEP_BUILD)
        read_total(reader, build);
    else if (kind == BT_STEP_SECTION)
        read_sections(reader, build);
    else
        read_column(reader, build, kind);
    return bt_db_check(reader->store->db, error);
}

void bt_cell_reader_add_evidence(BtCellReader *reader, const BtEvidence *evidence, guint column)
{
    BtColumnData *data = &reader->history->column[column];
    g_autofree const char **compilers = g_new0(const char *, evidence->compilers->len + 1);

    data->evidence = evidence;
    for (guint i = 0; i < evidence->compilers->len; i++) {
        const BtCompiler *it = evidence->compilers->pdata[i];
        compilers[i] = it ? keep(reader, bt_or(it->version, it->name)) : NULL;
    }
    for (guint i = 0; data->runs && i < evidence->commands->len; i++) {
        const BtCommandEvidence *it = &g_array_index(evidence->commands, BtCommandEvidence, i);
        guint row = row_of_id(reader, BT_STEP_COMMAND, it->step);
        if (isnan(data->values[BT_STEP_COMMAND][row]))
            continue;
        BtCommandRun *run = &data->runs[row];
        run->set = it->set;
        run->cache = it->cache;
        run->inputs_hash = it->inputs_hash;
        run->input_bytes = it->set ? (float)it->input_bytes : NAN;
        run->compiler = compilers[it->compiler];
        if (run->compiler)
            run->compiler_hash =
                ((const BtCompiler *)evidence->compilers->pdata[it->compiler])->hash;
    }
}
