/* The sink that holds loose steps back until all inputs have been read. */
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/join/internal.h"
#include "model/key.h"

#include <stdlib.h>
#include <string.h>

static const char *keep(BtJoin *join, const char *text)
{
    return bt_nonempty(text) ? g_string_chunk_insert_const(join->texts, text) : NULL;
}

static BtJoinRecord *hold(BtSink *sink, BtRecordKind kind, const void *value)
{
    BtJoin *join = (BtJoin *)sink;
    BtJoinRecord record = {
        .offset = bt_spool_size(join->spool),
        .start_ms = BT_UNKNOWN,
        .duration_ms = BT_UNKNOWN,
        .input = join->inputs->len,
        .next = BT_JOIN_NONE,
        .earlier = BT_JOIN_NONE,
        .kind = kind,
    };

    if (!join->failure)
        bt_stream_spool(join->spool, kind, value, &join->failure);
    return bt_join_record(join, g_array_append_val(join->records, record)->len - 1);
}

void *bt_join_load(BtJoin *join, const BtJoinRecord *record)
{
    if (join->failure)
        return NULL;
    join->next_offset = record->offset;

    void *value = bt_stream_unspool(join->spool, &join->next_offset, record->kind, join->loaded,
                                    &join->failure);
    if (!value) {
        bool is_held = record->input < join->inputs->len;
        g_prefix_error(&join->failure,
                       "%s: ", is_held ? bt_join_input_of(join, record)->name : join->reading.name);
    } else if (record->runs_build) {
        ((BtCommand *)value)->kind = "build";
    }
    return value;
}

void bt_join_unload(BtJoin *join)
{
    g_ptr_array_set_size(join->loaded, 0);
}

void bt_join_leave_out(BtJoin *join, BtJoinInput *input)
{
    input->left_out = true;
    for (guint i = input->first; i < input->end; i++)
        bt_join_record(join, i)->left_out = true;
}

static bool reads_host(const BtSink *sink)
{
    return ((const BtJoin *)sink)->reading.source == BT_SOURCE_HOST;
}

static void take_folders(BtSink *sink, const char *source_dir, const char *binary_dir)
{
    BtJoin *join = (BtJoin *)sink;

    join->reading.source_dir = keep(join, source_dir);
    join->reading.binary_dir = keep(join, binary_dir);
}

static void narrow_common_dir(BtJoin *join, const char *folder)
{
    char *common = join->common_dir;
    size_t same = 0;

    if (!common) {
        join->common_dir = g_strdup(folder);
        return;
    }
    while (common[same] && common[same] == folder[same])
        same++;
    while (same > 0 && !(strchr("/", common[same]) && strchr("/", folder[same])))
        same--;
    common[same] = '\0';
}

static void take_command(BtSink *sink, const BtCommand *command)
{
    BtJoinRecord *record = hold(sink, BT_RECORD_COMMAND, command);
    const BtLaunch *launch = command->launch_count ? command->launch : &(BtLaunch){NULL};

    record->start_ms = command->start_ms;
    record->duration_ms = command->duration_ms;
    record->line = bt_text_hash(bt_or(command->line, ""));
    record->run = launch->run ? bt_text_hash(launch->run) : 0;
    record->goals = launch->goals ? bt_text_hash(launch->goals) : 0;
    record->stops_make = bt_equal(launch->on_failure, "stop");
    record->is_probe = bt_equal(launch->on_failure, "continue");
    record->compiles = bt_equal(command->kind, "compile");
    record->encloses = bt_command_encloses(command->kind);
    record->prepares = bt_equal(command->kind, "configure") || bt_equal(command->kind, "generate");
    record->runs_tests = bt_equal(command->kind, "ctest");
    record->failed = bt_known(command->result) && command->result != 0;
    if (command->working_dir && command->working_dir[0] == '/')
        narrow_common_dir((BtJoin *)sink, command->working_dir);
}

static void note_test(BtJoin *join, BtJoinRecord *record, const BtTest *test)
{
    record->keys = g_string_chunk_insert(join->texts, bt_or(test->name, ""));
    record->start_ms = test->start_ms;
    record->duration_ms = bt_time_after(0, test->seconds);
}

/* Past the first many of an input, tests share one record until they have to be matched. */
static void take_test(BtSink *sink, const BtTest *test)
{
    enum { MANY = 10000 };
    BtJoin *join = (BtJoin *)sink;
    bool has_many =
        join->sink && !reads_host(sink) && join->records->len > join->reading.first + MANY;
    BtJoinRecord *last = has_many ? bt_join_record(join, join->records->len - 1) : NULL;
    BtTest bare = BT_TEST_INIT;

    if (!last || last->kind != BT_RECORD_TEST) {
        note_test(join, hold(sink, BT_RECORD_TEST, reads_host(sink) ? &bare : test), test);
        return;
    }
    int64_t end_ms = MAX(bt_join_end_ms(last), bt_time_after(test->start_ms, test->seconds));
    last->start_ms = bt_min_known(last->start_ms, test->start_ms);
    last->duration_ms = bt_known(end_ms) ? end_ms - last->start_ms : BT_UNKNOWN;
    last->more++;
    if (!join->failure)
        bt_stream_spool(join->spool, BT_RECORD_TEST, test, &join->failure);
}

static void append_each(BtJoin *join, GArray *records, BtJoinRecord record)
{
    guint more = record.more;

    if (more == 0)
        g_array_append_val(records, record);
    record.more = 0;
    for (guint i = 0; more > 0 && i <= more; i++, record.offset = join->next_offset) {
        const BtTest *test = bt_join_load(join, &record);
        if (test)
            note_test(join, &record, test);
        g_array_append_val(records, record);
        bt_join_unload(join);
    }
}

void bt_join_separate_tests(BtJoin *join)
{
    guint sources = 0, more = 0;

    for (guint i = 0; i < join->records->len; i++) {
        const BtJoinRecord *record = bt_join_record(join, i);
        sources |= record->kind == BT_RECORD_TEST ? record->sources : 0;
        more |= record->more;
    }
    if (more == 0 || (sources & (sources - 1)) == 0)
        return;

    GArray *records = g_array_new(false, false, sizeof(BtJoinRecord));
    for (guint i = 0, at = 0; i < join->inputs->len; i++) {
        BtJoinInput *input = bt_join_input(join, i);
        for (input->first = records->len; at < input->end; at++)
            append_each(join, records, *bt_join_record(join, at));
        input->end = records->len;
    }
    g_array_unref(join->records);
    join->records = records;
}

static void take_target(BtSink *sink, const BtTarget *target)
{
    hold(sink, BT_RECORD_TARGET, target)->keys = bt_or(keep((BtJoin *)sink, target->name), "");
}

static void take_header(BtSink *sink, const BtHeader *header)
{
    BtJoin *join = (BtJoin *)sink;

    if (!join->new_headers)
        join->new_headers = bt_header_sums_new();
    bt_header_sums_add(join->new_headers, header);
}

static void take_section(BtSink *sink, const BtSection *section)
{
    if (!reads_host(sink))
        hold(sink, BT_RECORD_SECTION, section);
}

static void take_diagnostic(BtSink *sink, const BtDiagnostic *diagnostic)
{
    if (!reads_host(sink))
        hold(sink, BT_RECORD_DIAGNOSTIC, diagnostic);
}

static void take_file(BtSink *sink, const BtFile *file)
{
    if (!reads_host(sink))
        hold(sink, BT_RECORD_FILE, file);
}

static bool take_revision(BtSink *sink, const char *project, const BtRevision *revision,
                          GError **error)
{
    BtSink *inner = ((BtJoin *)sink)->sink;

    return reads_host(sink) || inner->revision(inner, project, revision, error);
}

static BtSource source_of(const char *kind)
{
    static const char *const kinds[BT_SOURCES] = {
        [BT_SOURCE_JUNIT] = "junit",       [BT_SOURCE_INSTRUMENTATION] = "instrumentation",
        [BT_SOURCE_LAUNCHER] = "launcher", [BT_SOURCE_BUILD_STATS] = "build_stats",
        [BT_SOURCE_NINJA] = "ninja",       [BT_SOURCE_TRACE] = "trace",
    };

    for (BtSource source = 0; source < BT_SOURCES; source++) {
        if (bt_equal(kinds[source], kind))
            return source;
    }
    return BT_SOURCE_TABLE;
}

/* Drops the steps that no part has claimed. */
static void start_part(BtJoin *join)
{
    g_array_set_size(join->records, join->reading.first);
    join->reading.source_dir = join->reading.binary_dir = NULL;
}

static bool take_part(BtSink *sink, const BtPart *part, BtReceipt *receipt, GError **error)
{
    BtJoin *join = (BtJoin *)sink;
    BtJoinInput input = join->reading;

    *receipt = (BtReceipt){.build_id = BT_UNKNOWN};
    if (!reads_host(sink) && (part->stamp || part->site || part->name)) {
        bool ok = bt_join_pass_on(join, part, error);
        start_part(join);
        return ok;
    }
    hold(sink, BT_RECORD_PART, part);
    if (!reads_host(sink))
        input.source = source_of(part->kind);
    input.kind = keep(join, part->kind);
    input.end = join->reading.first = join->records->len;
    for (guint i = input.first; i < input.end; i++)
        bt_join_record(join, i)->sources = 1u << input.source;
    input.digest = part->digest;
    input.start_ms = part->start_ms;
    input.end_ms = part->end_ms;
    input.seconds = part->seconds;
    g_array_append_val(join->inputs, input);
    start_part(join);
    return true;
}

static bool read_input(BtJoin *join, const BtFormat *format, BtInput *input, BtJoinInput reading,
                       GError **error)
{
    guint input_count = join->inputs->len, record_count = join->records->len;

    join->reading = reading;
    join->reading.name = g_string_chunk_insert(join->texts, bt_input_name(input));
    join->reading.first = record_count;
    bool ok = format->read(input, &join->base, error);
    if (!ok) {
        g_array_set_size(join->inputs, input_count);
        join->reading.first = record_count;
    }
    start_part(join);
    return ok;
}

/* Where the trace that was just placed was compiled, from the build folder if it is in there. */
static char *folder_of_compile(BtJoin *join)
{
    char *folder = NULL;

    for (const BtJoinRecord *it = join->followed; it && !folder;
         it = it->next == BT_JOIN_NONE ? NULL : bt_join_record(join, it->next)) {
        const BtCommand *command = it->kind == BT_RECORD_COMMAND ? bt_join_load(join, it) : NULL;
        const char *own = command ? command->working_dir : NULL;

        folder = g_strdup(bt_or(bt_path_below(join->binary_dir, own), own));
        bt_join_unload(join);
    }
    return folder;
}

static void add_headers(BtJoin *join)
{
    g_autoptr(GPtrArray) headers = bt_header_sums_list(join->new_headers, false);
    g_autofree char *folder = folder_of_compile(join);

    if (!join->headers)
        join->headers = bt_header_sums_new();
    for (guint i = 0; i < headers->len; i++) {
        BtHeader header = *(const BtHeader *)headers->pdata[i];
        bool is_relative = header.kind == BT_STEP_HEADER && !bt_path_is_absolute(header.key);
        g_autofree char *path =
            is_relative && bt_nonempty(folder) ? g_strconcat(folder, "/", header.key, NULL) : NULL;

        if (path) {
            bt_header_key(join->scratch, path, NULL, NULL);
            header.key = join->scratch->str;
        }
        bt_header_sums_add(join->headers, &header);
    }
}

static const char *build_folder_of(BtJoin *join, const char *path)
{
    if (!path || !(g_str_has_suffix(path, ".ninja_log") ||
                   g_str_has_suffix(path, "buildtrend-targets.json")))
        return NULL;

    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *real = realpath(folder, NULL);
    return keep(join, real);
}

bool bt_join_add(BtJoin *join, const BtFormat *format, BtInput *input, int64_t modified_ms,
                 GError **error)
{
    BtJoinInput reading = {.source = BT_SOURCE_TABLE,
                           .modified_ms = modified_ms,
                           .folder = build_folder_of(join, bt_input_path(input))};
    guint first = join->inputs->len;
    bool ok = read_input(join, format, input, reading, error);
    bool counts = false;

    join->followed = NULL;
    join->is_local |= bt_input_path(input) != NULL;
    for (guint i = first; i < join->inputs->len; i++) {
        BtJoinInput *added = bt_join_input(join, i);

        /* A copy of a file. Traces are named by their place, so those are told by their keys. */
        added->is_copy =
            added->source != BT_SOURCE_TRACE &&
            !g_hash_table_add(join->digests,
                              g_string_chunk_insert_len(join->texts, (char *)&added->digest,
                                                        sizeof added->digest));
        if (added->is_copy)
            bt_join_leave_out(join, added);
        else if (join->settled_inputs != BT_JOIN_NONE)
            bt_join_place(join, added);
        counts |= !added->left_out;
    }
    if (counts && join->new_headers)
        add_headers(join);
    g_clear_pointer(&join->new_headers, bt_header_sums_free);
    return ok;
}

void bt_join_offer_host(BtJoin *join, const BtFormat *format, BtInput *input)
{
    BtJoinInput reading = {.source = BT_SOURCE_HOST, .modified_ms = BT_UNKNOWN};

    read_input(join, format, input, reading, NULL);
}

void bt_join_hold_step(BtJoin *join, BtStepKind kind, const void *step, bool is_new)
{
    bool is_test = kind == BT_STEP_TEST;
    int64_t sources =
        is_test ? ((const BtTest *)step)->sources : ((const BtCommand *)step)->sources;

    join->reading = (BtJoinInput){.name = "the build", .source = BT_SOURCE_TABLE};
    while (join->inputs->len < 2)
        g_array_append_val(join->inputs, join->reading);
    if (is_test)
        take_test(&join->base, step);
    else
        take_command(&join->base, step);

    BtJoinRecord *record = bt_join_record(join, join->records->len - 1);
    record->input = is_new;
    record->sources = sources > 0 && sources < 1 << BT_SOURCES ? sources : 1 << BT_SOURCE_HOST;
}

BtJoin *bt_join_new(BtSink *sink)
{
    enum { TEXT_BLOCK_BYTES = 64 << 10 };
    BtJoin *join = g_new(BtJoin, 1);

    *join = (BtJoin){
        .base = {.folders = take_folders,
                 .section = take_section,
                 .target = take_target,
                 .command = take_command,
                 .test = take_test,
                 .header = take_header,
                 .diagnostic = take_diagnostic,
                 .file = take_file,
                 .part = take_part,
                 .revision = take_revision},
        .sink = sink,
        .spool = bt_spool_new(),
        .inputs = g_array_new(false, false, sizeof(BtJoinInput)),
        .records = g_array_new(false, false, sizeof(BtJoinRecord)),
        .texts = g_string_chunk_new(TEXT_BLOCK_BYTES),
        .scratch = g_string_new(NULL),
        .loaded = g_ptr_array_new_with_free_func(g_free),
        .digests = g_hash_table_new(bt_digest_hash, bt_digest_equal),
        .settled_inputs = BT_JOIN_NONE,
        .host = BT_JOIN_NONE,
        .commands = g_hash_table_new(bt_text_hash, g_str_equal),
        .tests = g_hash_table_new(bt_text_hash, g_str_equal),
    };
    return join;
}

void bt_join_free(BtJoin *join)
{
    if (!join)
        return;
    bt_spool_free(join->spool);
    g_array_unref(join->inputs);
    g_array_unref(join->records);
    g_string_chunk_free(join->texts);
    g_string_free(join->scratch, true);
    g_ptr_array_unref(join->loaded);
    g_hash_table_unref(join->digests);
    g_clear_pointer(&join->headers, bt_header_sums_free);
    g_clear_pointer(&join->new_headers, bt_header_sums_free);
    g_clear_error(&join->failure);
    g_free(join->common_dir);
    g_hash_table_unref(join->commands);
    g_hash_table_unref(join->tests);
    g_clear_pointer(&join->tails, g_hash_table_unref);
    g_free(join);
}
