#include "formats/table/rows.h"

#include "base/params.h"
#include "base/text.h"
#include "formats/csv.h"

#include <string.h>

enum { TEXT_BLOCK_BYTES = 4096 };

const char *bt_table_column(const char *name, BtTableType *type)
{
    const char *const *const names[] = {
        [BT_TABLE_TEXT] =
            BT_CHOICES("key", "kind", "target", "source", "start", "language", "config", "command",
                       "working_dir", "subproject", "name", "status", "details", "path", "output",
                       "type", "cmake_type", "failed", "test", "step"),
        [BT_TABLE_NUMBER] = BT_CHOICES("result", "size", "commands"),
        [BT_TABLE_JSON] = BT_CHOICES("outputs", "measurements", "labels"),
    };

    for (const BtMetric *metric = bt_metrics; metric->column; metric++) {
        *type = metric->unit == BT_UNIT_SECONDS ? BT_TABLE_SECONDS : BT_TABLE_NUMBER;
        if (bt_csv_same_name(name, metric->name))
            return metric->name;
    }
    for (*type = 0; *type < BT_TABLE_OTHER; ++*type) {
        for (const char *const *known = names[*type]; known && *known; known++) {
            if (bt_csv_same_name(name, *known))
                return *known;
        }
    }
    return name;
}

static bool has_any(const json_t *row, const char *const *columns)
{
    while (*columns && !json_object_get(row, *columns))
        columns++;
    return *columns != NULL;
}
#define HAS(row, ...) has_any(row, BT_CHOICES(__VA_ARGS__))

bool bt_table_is_ours(const json_t *columns)
{
    /* These mark the other views, and listings of files. */
    if (HAS(columns, "depth", "self_seconds", "sections", "url"))
        return false;
    if (HAS(columns, "seconds", "cpu_seconds", "peak_rss"))
        return HAS(columns, "key", "source", "output", "outputs", "name", "target", "test");
    return HAS(columns, "size") &&
           (HAS(columns, "target", "cmake_type") || (HAS(columns, "key") && HAS(columns, "kind")));
}

static BtStepKind kind_of_file(const char *path)
{
    g_autofree char *base = g_path_get_basename(path);
    g_autofree char *name = g_ascii_strdown(base, -1);

    for (BtStepKind kind = BT_STEP_TARGET; kind <= BT_STEP_TEST; kind++) {
        if (strstr(name, bt_step_kind_names[kind]))
            return kind;
    }
    return BT_STEP_BUILD;
}

/* BT_STEP_BUILD if nothing tells. */
static BtStepKind kind_of_row(BtTableReader *reader)
{
    const char *step = bt_cell_choice(reader, "step", BT_CHOICES("target", "command", "test"));
    const json_t *row = reader->row;

    if (step)
        return (BtStepKind)bt_word_index(bt_step_kind_names, step);
    if (HAS(row, "test") || (HAS(row, "name") && HAS(row, "status")))
        return BT_STEP_TEST;
    if (HAS(row, "key", "kind", "source", "output", "outputs"))
        return BT_STEP_COMMAND;
    if (HAS(row, "target", "type", "cmake_type", "commands", "size"))
        return BT_STEP_TARGET;
    return reader->last_kind;
}

static const char *read_name(BtTableReader *reader, const char *own_column)
{
    const char *name = bt_or(bt_cell_text(reader, "name"),
                             bt_or(bt_cell_text(reader, own_column), bt_cell_text(reader, "key")));

    if (!name && !reader->failure)
        bt_fail(&reader->failure, BT_ERROR_INPUT, "column 'name': a %s needs one", own_column);
    return name;
}

static const char *read_cmake_type(BtTableReader *reader)
{
    const char *const *cmake_types =
        BT_CHOICES("UNKNOWN_LIBRARY", "OBJECT_LIBRARY", "EXECUTABLE", "UTILITY");
    const char *stated = bt_cell_text(reader, "cmake_type");
    const char *type = bt_cell_choice(reader, "type", bt_target_type_names);

    while (*cmake_types && !bt_equal(bt_target_type(*cmake_types), type))
        cmake_types++;
    if (!stated)
        return *cmake_types;

    g_autofree char *spelled = g_strdelimit(g_ascii_strup(stated, -1), " ", '_');
    return g_string_chunk_insert(reader->row_text, spelled);
}

static void give_target(BtTableReader *reader)
{
    BtTarget target = {.name = read_name(reader, "target"), .has_totals = true};

    target.cmake_type = read_cmake_type(reader);
    target.subproject = bt_cell_text(reader, "subproject");
    target.labels = bt_cell_labels(reader);
    for (const BtMetric *metric = bt_metrics; metric->column; metric++)
        bt_target_set(&target, metric, bt_cell_amount(reader, metric->name, metric->unit));
    target.size = bt_cell_amount(reader, "size", BT_UNIT_BYTES);
    target.failed = bt_cell_flag(reader, "failed");
    if (!reader->failure)
        reader->sink->target(reader->sink, &target);
}

static void give_command(BtTableReader *reader)
{
    BtCommand command = BT_COMMAND_INIT;
    const char *kind = bt_cell_choice(reader, "kind", bt_command_kind_names);

    command.key = bt_or(bt_cell_text(reader, "key"), bt_cell_text(reader, "name"));
    command.target = bt_cell_text(reader, "target");
    command.subproject = bt_cell_text(reader, "subproject");
    command.source = bt_cell_text(reader, "source");
    command.kind = bt_or(kind, command.source ? "compile" : "other");
    command.language = bt_cell_text(reader, "language");
    command.config = bt_cell_text(reader, "config");
    command.line = bt_cell_text(reader, "command");
    command.working_dir = bt_cell_text(reader, "working_dir");
    command.start_ms = bt_cell_time(reader, "start");
    for (const BtMetric *metric = bt_metrics; metric->column; metric++)
        bt_command_set(&command, metric, bt_cell_amount(reader, metric->name, metric->unit));
    command.result = bt_cell_amount(reader, "result", BT_UNIT_COUNT);
    bt_cell_outputs(reader, &command);
    command.measurements = bt_cell_measurements(reader, &command.measurement_count);
    if (!reader->failure && !command.key && !command.source && !kind &&
        !(command.output_count && *command.outputs[0].name))
        bt_fail(&reader->failure, BT_ERROR_INPUT, "a command needs a key, an output or a source");
    bt_part_cover(&reader->part, command.start_ms, bt_ms_to_seconds(command.duration_ms));
    if (!reader->failure)
        reader->sink->command(reader->sink, &command);
}

static BtTestStatus read_status(BtTableReader *reader)
{
    const char *word =
        bt_cell_choice(reader, "status",
                       BT_CHOICES("passed", "pass", "ok", "failed", "fail", "error", "timeout",
                                  "notrun", "not run", "skipped", "disabled"));

    if (!word || g_strv_contains(BT_CHOICES("passed", "pass", "ok"), word))
        return BT_TEST_PASSED;
    return g_strv_contains(BT_CHOICES("failed", "fail", "error", "timeout"), word)
               ? BT_TEST_FAILED
               : BT_TEST_NOT_RUN;
}

static void give_test(BtTableReader *reader)
{
    BtTest test = BT_TEST_INIT;

    test.name = read_name(reader, "test");
    test.status = read_status(reader);
    test.details = bt_cell_text(reader, "details");
    test.subproject = bt_cell_text(reader, "subproject");
    test.path = bt_cell_text(reader, "path");
    test.line = bt_cell_text(reader, "command");
    test.labels = bt_cell_labels(reader);
    test.start_ms = bt_cell_time(reader, "start");
    test.seconds = bt_cell_seconds(reader, "seconds");
    test.output = bt_cell_text(reader, "output");
    test.output_size = test.output ? strlen(test.output) : 0;
    test.measurements = bt_cell_measurements(reader, &test.measurement_count);
    bt_part_cover(&reader->part, test.start_ms, test.seconds);
    if (!reader->failure)
        reader->sink->test(reader->sink, &test);
}

static bool end_row(BtTableReader *reader, GError **error)
{
    g_autoptr(GError) failure = g_steal_pointer(&reader->failure);

    g_string_chunk_clear(reader->row_text);
    return bt_check(failure, error);
}

bool bt_table_give_row(BtTableReader *reader, const json_t *row, BtStepKind kind, GError **error)
{
    reader->row = row;
    reader->last_kind = kind == BT_STEP_BUILD ? kind_of_row(reader) : kind;
    if (reader->last_kind == BT_STEP_TARGET)
        give_target(reader);
    else if (reader->last_kind == BT_STEP_COMMAND)
        give_command(reader);
    else if (reader->last_kind == BT_STEP_TEST)
        give_test(reader);
    else if (!reader->failure)
        bt_fail(&reader->failure, BT_ERROR_INPUT,
                "this may be a target, a command or a test; call the column 'name' 'target', "
                "'key' or 'test'");
    return end_row(reader, error);
}

static const char *keep_text(BtTableReader *reader, const char *field)
{
    const char *text = bt_cell_text(reader, field);

    return text ? g_strstrip(g_string_chunk_insert(reader->part_text, text)) : NULL;
}

bool bt_table_read_build(BtTableReader *reader, const json_t *document, GError **error)
{
    BtPart *part = &reader->part;

    reader->row = document;
    part->project = keep_text(reader, "project");
    part->site = keep_text(reader, "site");
    part->name = keep_text(reader, "name");
    part->group = keep_text(reader, "group");
    part->branch = keep_text(reader, "branch");
    part->revision.sha = keep_text(reader, "commit");
    part->seconds = bt_cell_seconds(reader, "seconds");
    part->exit_code = bt_cell_amount(reader, "exit_code", BT_UNIT_COUNT);
    part->failed = bt_known(part->exit_code) && part->exit_code != 0;
    bt_part_cover(part, bt_cell_time(reader, "start"), part->seconds);
    reader->sink->folders(reader->sink, keep_text(reader, "source_dir"),
                          keep_text(reader, "binary_dir"));
    return end_row(reader, error);
}

bool bt_table_read(BtInput *input, BtSink *sink, bool (*read_rows)(BtTableReader *, GError **),
                   GError **error)
{
    g_autoptr(GHashTable) ignored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GStringChunk) part_text = g_string_chunk_new(TEXT_BLOCK_BYTES);
    g_autoptr(GStringChunk) row_text = g_string_chunk_new(TEXT_BLOCK_BYTES);
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    g_autoptr(GArray) outputs = g_array_new(false, false, sizeof(BtOutput));
    g_autoptr(GArray) measurements = g_array_new(false, false, sizeof(BtMeasurement));
    BtTableReader reader = {sink,    input,       BT_PART_INIT, kind_of_file(bt_input_name(input)),
                            ignored, part_text,   row_text,     labels,
                            outputs, measurements};

    return read_rows(&reader, error) &&
           bt_format_give_part(sink, reader.part, "table", input, error);
}
