/* Trilinos's build_stats.csv, and the .timing files that it is gathered from. */
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/csv.h"
#include "formats/format.h"
#include "formats/ninja/log.h"

enum { FILE_NAME, ELAPSED, USER, KERNEL, PEAK, SIZE, STATUS, TOOL, OWN_COLUMNS };
enum { KIB = 1024, TEXT_BLOCK_BYTES = 4096 };

static const char *const column_names[OWN_COLUMNS] = {"FileName",
                                                      "elapsed_real_time_sec",
                                                      "cpu_sec_user_mode",
                                                      "cpu_sec_kernel_mode",
                                                      "max_resident_size_Kb",
                                                      "FileSize",
                                                      "exit_status",
                                                      "op"};

typedef struct {
    BtSink *sink;
    BtCsv *csv;
    int columns[OWN_COLUMNS];
    GHashTable *targets; /* the set of those that have been given */
    GRegex *package;
    GStringChunk *row_text;
    GArray *measurements;
    GError *failure; /* the first; later cells read as absent */
} Reader;

static int64_t read_amount(Reader *reader, int which, double scale)
{
    int column = reader->columns[which];
    bool is_time = which == ELAPSED || which == USER || which == KERNEL;
    double value = NAN;

    if (!reader->failure)
        (is_time ? bt_csv_seconds : bt_csv_number)(reader->csv, column, &value, &reader->failure);
    if (isnan(value) || (which == SIZE && value == -1)) /* the output was not found */
        return BT_UNKNOWN;
    bool is_in_range =
        (value >= 0 || which == STATUS) && fabs(value) * scale <= (double)BT_MAX_TIME_MS;
    if (is_in_range && (is_time || value == floor(value)))
        return llround(value * scale);
    bt_csv_fail(reader->csv, column, &reader->failure, "'%s' is %s",
                bt_csv_text(reader->csv, column),
                is_in_range ? "not a whole number" : "out of range");
    return BT_UNKNOWN;
}

static void read_measurements(Reader *reader)
{
    g_autoptr(GString) text = g_string_new(NULL);

    g_array_set_size(reader->measurements, 0);
    for (int column = 0; column < bt_csv_column_count(reader->csv); column++) {
        const char *name = bt_csv_column_name(reader->csv, column);
        double value = NAN;
        bool is_own = false;

        for (int which = 0; which < OWN_COLUMNS; which++)
            is_own |= reader->columns[which] == column;
        if (!*name || is_own)
            continue;
        g_string_assign(text, bt_or(bt_csv_text(reader->csv, column), ""));
        if (g_str_has_suffix(text->str, "%"))
            bt_parse_double(g_string_truncate(text, text->len - 1)->str, &value);
        else if (!reader->failure && bt_csv_is_number(reader->csv, column))
            bt_csv_number(reader->csv, column, &value, &reader->failure);
        if (isnan(value))
            continue;
        bt_append_double(g_string_truncate(text, 0), value);
        BtMeasurement measurement = {name, "numeric/double",
                                     g_string_chunk_insert(reader->row_text, text->str)};
        g_array_append_val(reader->measurements, measurement);
    }
}

/* A row of a package that names no target counts to one that is named after the package's folder.
 * Only the link shows a target's type, so that is given even if an object came first. */
static void give_target(Reader *reader, BtCommand *command, const char *cmake_type)
{
    g_auto(GStrv) found = g_regex_split(reader->package, command->outputs[0].name, 0);
    const char *const labels[] = {found[0] && found[1] ? found[2] : NULL, NULL};

    if (!command->target && labels[0])
        command->target = g_string_chunk_insert(reader->row_text, found[1]);
    if (command->target &&
        (g_hash_table_add(reader->targets, g_strdup(command->target)) || cmake_type))
        reader->sink->target(reader->sink,
                             &(BtTarget){command->target, cmake_type, .labels = labels});
}

static bool is_linker(const char *tool)
{
    static const char *const linkers[] = {"ar", "ranlib", "ld", "llvm-ar", "gcc-ar", NULL};
    g_autofree char *name = g_path_get_basename(bt_or(tool, ""));

    return g_strv_contains(linkers, name);
}

static void give_command(Reader *reader, const char *path)
{
    BtCommand command = BT_COMMAND_INIT;
    BtOutput output = {bt_or(bt_text_after(path, "./"), path)};

    g_string_chunk_clear(reader->row_text);
    command.duration_ms = read_amount(reader, ELAPSED, 1000);
    int64_t user_ms = read_amount(reader, USER, 1000),
            kernel_ms = read_amount(reader, KERNEL, 1000);
    command.cpu_ms = bt_known(user_ms) ? bt_add_known(user_ms, kernel_ms) : BT_UNKNOWN;
    command.peak_rss = read_amount(reader, PEAK, KIB);
    output.size = read_amount(reader, SIZE, 1);
    command.result = read_amount(reader, STATUS, 1);
    read_measurements(reader);
    command.outputs = &output;
    command.output_count = 1;
    command.measurements = (const void *)reader->measurements->data;
    command.measurement_count = reader->measurements->len;

    const char *cmake_type = bt_ninja_describe_path(reader->row_text, output.name, &command);
    if (is_linker(bt_csv_text(reader->csv, reader->columns[TOOL])))
        command.kind = "link";
    give_target(reader, &command, cmake_type);
    reader->sink->command(reader->sink, &command);
}

static void give_row(Reader *reader)
{
    BtCsv *csv = reader->csv;
    const char *path = bt_csv_text(csv, reader->columns[FILE_NAME]);

    /* A wrapper that is killed leaves a short row, whose last cell may be cut too. */
    if (bt_csv_cell_count(csv) < bt_csv_column_count(csv))
        bt_csv_warn(csv, "the row has %d of %d cells, and is left out", bt_csv_cell_count(csv),
                    bt_csv_column_count(csv));
    else if (!path)
        bt_csv_warn(csv, "the row has no FileName, and is left out");
    else
        give_command(reader, path);
}

static bool is_header(const BtCsv *csv)
{
    return bt_csv_column(csv, "FileName") >= 0 &&
           bt_csv_column(csv, "elapsed_real_time_sec|max_resident_size_Kb") >= 0;
}

static bool read_stats(BtInput *input, BtSink *sink, GError **error)
{
    g_autoptr(BtCsv) csv = bt_csv_open(input, is_header, error);
    g_autoptr(GHashTable) targets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GStringChunk) row_text = g_string_chunk_new(TEXT_BLOCK_BYTES);
    g_autoptr(GArray) measurements = g_array_new(false, false, sizeof(BtMeasurement));
    g_autoptr(GRegex) package = g_regex_new("(?:^|/)(packages/([^/]+))/", G_REGEX_RAW, 0, NULL);
    Reader reader = {sink, csv, {0}, targets, package, row_text, measurements};

    if (!csv)
        return false;
    for (int which = 0; which < OWN_COLUMNS; which++)
        reader.columns[which] = bt_csv_column(csv, column_names[which]);
    while (!reader.failure && bt_csv_next(csv, &reader.failure) > 0)
        give_row(&reader);
    g_autoptr(GError) failure = reader.failure;
    return bt_check(failure, error) &&
           bt_format_give_part(sink, BT_PART_INIT, "build_stats", input, error);
}

static bool recognises(const BtInput *input)
{
    return bt_csv_recognise(input, is_header);
}

const BtFormat bt_format_build_stats = {"build stats", recognises, read_stats};
