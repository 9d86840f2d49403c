/* The sink that holds unattached steps back until all inputs have been read. */
#include "formats/format.h"
#include "formats/join/internal.h"

#include <stdlib.h>

static const char *keep(BtJoin *join, const char *text)
{
    return bt_nonempty(text) ? g_string_chunk_insert_const(join->texts, text) : NULL;
}

static BtJoinRecord *hold(BtJoin *join, BtRecordKind kind, const void *value)
{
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

/* Suites of one name in the reports of two folders are two suites. */
static void add_report_dir(BtJoin *join, const char *report_dir, BtTest *test)
{
    const char *below = report_dir ? report_dir + strlen(join->reports_dir) : "";

    if (!*below)
        return;
    g_autofree char *valid = g_utf8_make_valid(below + (*below == '/'), -1);
    test->suite = g_build_path("/", valid, test->suite, NULL);
    g_ptr_array_add(join->loaded, (char *)test->suite);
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
    } else if (record->kind == BT_RECORD_TEST && record->input < join->inputs->len) {
        add_report_dir(join, bt_join_input_of(join, record)->report_dir, value);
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
    BT_EACH_OF_INPUT (record, join, input)
        record->left_out = true;
}

void bt_join_narrow_dir(char **common_dir, const char *folder)
{
    char *common = *common_dir;
    size_t same = 0;

    if (!common) {
        *common_dir = g_strdup(folder);
        return;
    }
    while (common[same] && common[same] == folder[same])
        same++;
    while (same > 0 && !(strchr("/", common[same]) && strchr("/", folder[same])))
        same--;
    common[same] = '\0';
}

const char *bt_join_add_report_dir(BtJoin *join, const char *folder)
{
    g_autofree char *real = realpath(folder, NULL);

    if (real)
        bt_join_narrow_dir(&join->reports_dir, real);
    return keep(join, real);
}

static void take_command(BtJoin *join, const BtCommand *command)
{
    BtJoinRecord *record = hold(join, BT_RECORD_COMMAND, command);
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
        bt_join_narrow_dir(&join->common_dir, command->working_dir);
}

static void note_test(BtJoin *join, BtJoinRecord *record, const BtTest *test)
{
    record->keys = g_string_chunk_insert(join->texts, bt_or(test->name, ""));
    record->start_ms = test->start_ms;
    record->duration_ms = bt_time_after(0, test->seconds);
}

/* Past the first many of an input, tests share one record until they have to be matched. */
static void take_test(BtJoin *join, const BtTest *test)
{
    enum { MANY = 10000 };
    bool has_many = join->sink && join->reading.source != BT_SOURCE_OWNER &&
                    join->records->len > join->reading.first + MANY;
    BtJoinRecord *last = has_many ? bt_join_record(join, join->records->len - 1) : NULL;
    BtTest bare = BT_TEST_INIT;

    if (!last || last->kind != BT_RECORD_TEST) {
        note_test(
            join,
            hold(join, BT_RECORD_TEST, join->reading.source == BT_SOURCE_OWNER ? &bare : test),
            test);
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

    BT_EACH (const BtJoinRecord, record, join->records) {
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

static void take_record(BtSink *sink, BtRecordKind kind, const void *value)
{
    BtJoin *join = (BtJoin *)sink;

    if (kind == BT_RECORD_FOLDERS) {
        join->reading.source_dir = keep(join, ((const BtFoldersCall *)value)->source_dir);
        join->reading.binary_dir = keep(join, ((const BtFoldersCall *)value)->binary_dir);
    } else if (kind == BT_RECORD_COMMAND) {
        take_command(join, value);
    } else if (kind == BT_RECORD_TEST) {
        take_test(join, value);
    } else if (kind == BT_RECORD_TARGET) {
        hold(join, kind, value)->keys = bt_or(keep(join, ((const BtTarget *)value)->name), "");
    } else if (kind == BT_RECORD_HEADER) {
        join->new_headers = join->new_headers ? join->new_headers : bt_header_sums_new();
        bt_header_sums_add(join->new_headers, value);
    } else if (join->reading.source != BT_SOURCE_OWNER) {
        hold(join, kind, value);
    }
}

static bool take_revision(BtSink *sink, const char *project, const BtRevision *revision,
                          GError **error)
{
    const BtJoin *join = (BtJoin *)sink;

    return join->reading.source == BT_SOURCE_OWNER ||
           join->sink->revision(join->sink, project, revision, error);
}

static bool take_decision(BtSink *sink, const BtDecision *decision, GError **error)
{
    return ((BtJoin *)sink)->sink->decision(((BtJoin *)sink)->sink, decision, error);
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
    if (join->reading.source != BT_SOURCE_OWNER && (part->stamp || part->site || part->name)) {
        bool ok = bt_join_forward(join, part, error);
        start_part(join);
        return ok;
    }
    hold(join, BT_RECORD_PART, part);
    if (join->reading.source != BT_SOURCE_OWNER)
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

bool bt_join_read(BtJoin *join, const BtFormat *format, BtInput *input, BtJoinInput reading,
                  GError **error)
{
    guint input_count = join->inputs->len, record_count = join->records->len;

    join->reading = reading;
    join->reading.name = g_string_chunk_insert(join->texts, bt_input_name(input));
    join->reading.first = record_count;
    bool ok = bt_format_read(format, input, &join->taker.base, error);
    if (!ok) {
        g_array_set_size(join->inputs, input_count);
        join->reading.first = record_count;
    }
    start_part(join);
    return ok;
}

void bt_join_hold_step(BtJoin *join, BtStepKind kind, const void *step, bool is_new)
{
    bool is_test = kind == BT_STEP_TEST;
    int64_t sources =
        is_test ? ((const BtTest *)step)->sources : ((const BtCommand *)step)->sources;

    join->reading = (BtJoinInput){.name = "the build", .source = BT_SOURCE_TABLE};
    while (join->inputs->len < 2)
        g_array_append_val(join->inputs, join->reading);
    take_record(&join->taker.base, is_test ? BT_RECORD_TEST : BT_RECORD_COMMAND, step);

    BtJoinRecord *record = bt_join_record(join, join->records->len - 1);
    record->input = is_new;
    record->sources =
        bt_sources_are_sound(sources) ? sources % (1 << BT_SOURCES) : 1 << BT_SOURCE_OWNER;
    if (sources > 0 && sources & BT_START_IS_BORROWED)
        record->start_ms = BT_UNKNOWN;
}

BtJoin *bt_join_new(BtSink *sink)
{
    enum { TEXT_BLOCK_BYTES = 64 << 10 };
    BtJoin *join = g_new(BtJoin, 1);

    *join = (BtJoin){
        .taker = {{.part = take_part, .revision = take_revision, .decision = take_decision},
                  take_record},
        .sink = sink,
        .spool = bt_spool_new(),
        .inputs = g_array_new(false, false, sizeof(BtJoinInput)),
        .records = g_array_new(false, false, sizeof(BtJoinRecord)),
        .texts = g_string_chunk_new(TEXT_BLOCK_BYTES),
        .scratch = g_string_new(NULL),
        .loaded = g_ptr_array_new_with_free_func(g_free),
        .digests = g_hash_table_new(bt_digest_hash, bt_digest_equal),
        .resolved_inputs = BT_JOIN_NONE,
        .owner = BT_JOIN_NONE,
        .commands = g_hash_table_new(bt_text_hash, g_str_equal),
        .tests = g_hash_table_new(bt_text_hash, g_str_equal),
    };
    bt_record_sink_init(&join->taker);
    return join;
}

void bt_join_free(BtJoin *join)
{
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
    g_free(join->reports_dir);
    g_hash_table_unref(join->commands);
    g_hash_table_unref(join->tests);
    g_clear_pointer(&join->tails, g_hash_table_unref);
    g_free(join);
}
