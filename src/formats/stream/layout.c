#include "formats/stream/layout.h"

#include "base/text.h"
#include "formats/stream/evidence.h"
#include "model/graph.h"
#include "model/mask.h"

#define ROW(Struct, member, type, ...)                                                             \
    {                                                                                              \
        .name = #member, type, .offset = offsetof(Struct, member), __VA_ARGS__                     \
    }
#define FIELD(Struct, member, type) ROW(Struct, member, BT_FIELD_##type, .is_optional = false)
#define OPTIONAL(Struct, member, type) ROW(Struct, member, BT_FIELD_##type, .is_optional = true)
#define CHOICE(Struct, member, last) ROW(Struct, member, BT_FIELD_CHOICE, .most = (last))
#define BYTES(Struct, member, size) ROW(Struct, member, BT_FIELD_BYTES, offsetof(Struct, size))
#define ARRAY(Struct, member, count, Item, fields)                                                 \
    ROW(Struct, member, BT_FIELD_ARRAY, offsetof(Struct, count),                                   \
        &(const BtLayout){#member, sizeof(Item), fields})

G_STATIC_ASSERT(sizeof(BtMerge) == sizeof(int) && sizeof(BtTestStatus) == sizeof(int) &&
                sizeof(BtStepKind) == sizeof(int) && sizeof(BtCacheResult) == sizeof(int) &&
                sizeof(BtDecisionKind) == sizeof(int));

enum { MOST_DEPTH = 1000 };

static BtMasking of_name(G_GNUC_UNUSED const void *test)
{
    return BT_MASK_NAME;
}

static BtMasking of_measurement(const void *measurement)
{
    return bt_measurement_is_secret(measurement) ? BT_MASK_ALL : BT_MASK_CREDENTIALS;
}

/* A store gives back unchanged what was uploaded or attached. */
static BtMasking of_file(const void *value)
{
    static const char *const texts[] = {"note", "url", "stdout", "stderr", NULL};
    const BtFile *file = value;

    if (g_strv_contains(texts, file->kind) ||
        (bt_equal(file->kind, BT_GRAPH_KIND) && bt_equal(file->name, BT_GATHERED_GRAPH)))
        return BT_MASK_CREDENTIALS;
    return file->size && !memchr(file->bytes, 0, file->size) ? BT_MASK_IF_PUBLIC : BT_MASK_NOTHING;
}

static const BtField measurement_fields[] = {
    FIELD(BtMeasurement, name, REQUIRED_TEXT),
    FIELD(BtMeasurement, type, REQUIRED_TEXT),
    ROW(BtMeasurement, text, BT_FIELD_REQUIRED_TEXT, .masking = of_measurement),
    {NULL},
};

static const BtField output_fields[] = {
    FIELD(BtOutput, name, TEXT),
    FIELD(BtOutput, size, INTEGER),
    {NULL},
};

static const BtField file_fields[] = {
    FIELD(BtFile, kind, REQUIRED_TEXT),
    FIELD(BtFile, name, TEXT),
    FIELD(BtFile, type, TEXT),
    ROW(BtFile, bytes, BT_FIELD_BYTES, offsetof(BtFile, size), .masking = of_file),
    FIELD(BtFile, subproject, TEXT),
    {NULL},
};

static const BtField part_fields[] = {
    FIELD(BtPart, kind, REQUIRED_TEXT),
    FIELD(BtPart, digest, DIGEST),
    CHOICE(BtPart, merge, BT_MERGE_PROBE),
    FIELD(BtPart, finishes, FLAG),
    FIELD(BtPart, build_id, INTEGER),
    FIELD(BtPart, project, TEXT),
    FIELD(BtPart, site, TEXT),
    FIELD(BtPart, name, TEXT),
    FIELD(BtPart, stamp, TEXT),
    FIELD(BtPart, group, TEXT),
    FIELD(BtPart, revision.sha, TEXT),
    FIELD(BtPart, revision.parents, TEXT),
    FIELD(BtPart, revision.subject, TEXT),
    FIELD(BtPart, revision.time_ms, MS),
    FIELD(BtPart, revision.first_seen_ms, MS),
    FIELD(BtPart, branch, TEXT),
    FIELD(BtPart, default_branch, TEXT),
    FIELD(BtPart, repository_url, TEXT),
    FIELD(BtPart, start_ms, MS),
    FIELD(BtPart, end_ms, MS),
    FIELD(BtPart, nominal_start_ms, MS),
    FIELD(BtPart, seconds, SECONDS),
    FIELD(BtPart, exit_code, INTEGER),
    FIELD(BtPart, failed, FLAG),
    FIELD(BtPart, spec, TEXT),
    FIELD(BtPart, pipeline_id, TEXT),
    FIELD(BtPart, url, TEXT),
    FIELD(BtPart, runner, TEXT),
    FIELD(BtPart, queue_seconds, SECONDS),
    FIELD(BtPart, host, JSON),
    FIELD(BtPart, subprojects, TEXTS),
    FIELD(BtPart, line, TEXT),
    FIELD(BtPart, log, TEXT),
    FIELD(BtPart, details, JSON),
    {NULL},
};

static const BtField revision_fields[] = {
    FIELD(BtRevisionCall, project, TEXT),
    FIELD(BtRevisionCall, revision.sha, REQUIRED_TEXT),
    FIELD(BtRevisionCall, revision.parents, TEXT),
    FIELD(BtRevisionCall, revision.subject, TEXT),
    FIELD(BtRevisionCall, revision.time_ms, MS),
    FIELD(BtRevisionCall, revision.first_seen_ms, MS),
    {NULL},
};

static const BtField touched_fields[] = {
    FIELD(BtTouchedFile, path, REQUIRED_TEXT),
    FIELD(BtTouchedFile, old_path, TEXT),
    FIELD(BtTouchedFile, added_include, TEXT),
    CHOICE(BtTouchedFile, include_line, G_MAXUINT),
    {NULL},
};

static const BtField commit_files_fields[] = {
    FIELD(BtRevisionCall, project, TEXT),
    FIELD(BtRevisionCall, revision.sha, REQUIRED_TEXT),
    FIELD(BtRevisionCall, revision.source_folder, TEXT),
    ARRAY(BtRevisionCall, revision.files, revision.file_count, BtTouchedFile, touched_fields),
    {NULL},
};

static const BtField decision_fields[] = {
    CHOICE(BtDecision, kind, BT_DECISION_RETIRE),
    FIELD(BtDecision, project, TEXT),
    FIELD(BtDecision, site, TEXT),
    FIELD(BtDecision, name, TEXT),
    FIELD(BtDecision, commit, TEXT),
    FIELD(BtDecision, descendant, TEXT),
    FIELD(BtDecision, new_site, TEXT),
    FIELD(BtDecision, new_name, TEXT),
    FIELD(BtDecision, note, TEXT),
    FIELD(BtDecision, undo, FLAG),
    FIELD(BtDecision, time_ms, MS),
    {NULL},
};

static const BtField folders_fields[] = {
    FIELD(BtFoldersCall, source_dir, TEXT),
    FIELD(BtFoldersCall, binary_dir, TEXT),
    {NULL},
};

static const BtField section_fields[] = {
    FIELD(BtSection, key, REQUIRED_TEXT),
    FIELD(BtSection, title, TEXT),
    CHOICE(BtSection, depth, MOST_DEPTH),
    FIELD(BtSection, start_ms, MS),
    FIELD(BtSection, seconds, SECONDS),
    FIELD(BtSection, incomplete, FLAG),
    {NULL},
};

static const BtField target_fields[] = {
    FIELD(BtTarget, name, TEXT),
    FIELD(BtTarget, cmake_type, TEXT),
    FIELD(BtTarget, subproject, TEXT),
    FIELD(BtTarget, labels, TEXTS),
    FIELD(BtTarget, has_totals, FLAG),
    FIELD(BtTarget, duration_ms, MS),
    FIELD(BtTarget, cpu_ms, INTEGER),
    FIELD(BtTarget, peak_rss, INTEGER),
    FIELD(BtTarget, size, INTEGER),
    FIELD(BtTarget, failed, FLAG),
    {NULL},
};

#define MACHINE_FIELDS(Struct)                                                                     \
    FIELD(Struct, machine.cpu_model, TEXT), FIELD(Struct, machine.cores, INTEGER),                 \
        FIELD(Struct, machine.job_slots, INTEGER), FIELD(Struct, machine.memory, INTEGER)

static const BtField launch_fields[] = {
    FIELD(BtLaunch, run, TEXT),
    FIELD(BtLaunch, goals, TEXT),
    FIELD(BtLaunch, on_failure, TEXT),
    FIELD(BtLaunch, host, TEXT),
    FIELD(BtLaunch, compiler, TEXT),
    FIELD(BtLaunch, compiler_version, TEXT),
    FIELD(BtLaunch, compiler_hash, TEXT),
    FIELD(BtLaunch, depfile, TEXT),
    FIELD(BtLaunch, depfile_copy, TEXT),
    FIELD(BtLaunch, depfile_copy_size, INTEGER),
    FIELD(BtLaunch, start_us, INTEGER),
    CHOICE(BtLaunch, cache, BT_CACHE_HIT),
    MACHINE_FIELDS(BtLaunch),
    {NULL},
};

static const BtLayout launch_layout = {"launch", sizeof(BtLaunch), launch_fields};

static const BtField command_fields[] = {
    FIELD(BtCommand, kind, REQUIRED_TEXT),
    FIELD(BtCommand, key, TEXT),
    FIELD(BtCommand, target, TEXT),
    FIELD(BtCommand, subproject, TEXT),
    FIELD(BtCommand, source, TEXT),
    FIELD(BtCommand, language, TEXT),
    FIELD(BtCommand, config, TEXT),
    FIELD(BtCommand, line, TEXT),
    FIELD(BtCommand, working_dir, TEXT),
    FIELD(BtCommand, start_ms, MS),
    FIELD(BtCommand, duration_ms, MS),
    FIELD(BtCommand, cpu_ms, INTEGER),
    FIELD(BtCommand, peak_rss, INTEGER),
    FIELD(BtCommand, result, INTEGER),
    ARRAY(BtCommand, outputs, output_count, BtOutput, output_fields),
    ARRAY(BtCommand, measurements, measurement_count, BtMeasurement, measurement_fields),
    ARRAY(BtCommand, files, file_count, BtFile, file_fields),
    OPTIONAL(BtCommand, page_faults, INTEGER),
    {"launch", BT_FIELD_ARRAY, .offset = offsetof(BtCommand, launch),
     offsetof(BtCommand, launch_count), &launch_layout, .is_optional = true},
    OPTIONAL(BtCommand, sources, INTEGER),
    {NULL},
};

static const BtField test_fields[] = {
    ROW(BtTest, name, BT_FIELD_TEXT, .masking = of_name),
    CHOICE(BtTest, status, BT_TEST_NOT_RUN),
    FIELD(BtTest, details, TEXT),
    FIELD(BtTest, subproject, TEXT),
    FIELD(BtTest, path, TEXT),
    FIELD(BtTest, line, TEXT),
    FIELD(BtTest, labels, TEXTS),
    FIELD(BtTest, start_ms, MS),
    FIELD(BtTest, seconds, SECONDS),
    ARRAY(BtTest, measurements, measurement_count, BtMeasurement, measurement_fields),
    ARRAY(BtTest, files, file_count, BtFile, file_fields),
    BYTES(BtTest, output, output_size),
    OPTIONAL(BtTest, suite, TEXT),
    OPTIONAL(BtTest, sources, INTEGER),
    {NULL},
};

static const BtField header_fields[] = {
    CHOICE(BtHeader, kind, BT_STEP_TEMPLATE), FIELD(BtHeader, key, REQUIRED_TEXT),
    FIELD(BtHeader, seconds, SECONDS),        FIELD(BtHeader, self_seconds, SECONDS),
    FIELD(BtHeader, count, INTEGER),          {NULL},
};

static const BtField diagnostic_fields[] = {
    FIELD(BtDiagnostic, is_error, FLAG),    FIELD(BtDiagnostic, subproject, TEXT),
    FIELD(BtDiagnostic, source, TEXT),      FIELD(BtDiagnostic, source_line, INTEGER),
    FIELD(BtDiagnostic, log_line, INTEGER), FIELD(BtDiagnostic, text, TEXT),
    FIELD(BtDiagnostic, context, TEXT),     FIELD(BtDiagnostic, target, TEXT),
    FIELD(BtDiagnostic, language, TEXT),    FIELD(BtDiagnostic, output, TEXT),
    FIELD(BtDiagnostic, output_type, TEXT), FIELD(BtDiagnostic, line, TEXT),
    FIELD(BtDiagnostic, working_dir, TEXT), FIELD(BtDiagnostic, exit_condition, TEXT),
    FIELD(BtDiagnostic, labels, TEXTS),     {NULL},
};

static const BtField include_fields[] = {
    FIELD(BtInclude, name, REQUIRED_TEXT),
    CHOICE(BtInclude, line, G_MAXUINT),
    {NULL},
};

static const BtField input_file_fields[] = {
    FIELD(BtInputFile, path, TEXT),
    FIELD(BtInputFile, hash, INTEGER),
    FIELD(BtInputFile, size, INTEGER),
    ARRAY(BtInputFile, includes, include_count, BtInclude, include_fields),
    {NULL},
};

static const BtField set_fields[] = {
    FIELD(BtFlatSet, is_used, FLAG),
    BYTES(BtFlatSet, bytes, size),
    {NULL},
};

static const BtField compiler_fields[] = {
    FIELD(BtCompiler, name, TEXT),
    FIELD(BtCompiler, version, TEXT),
    FIELD(BtCompiler, hash, INTEGER),
    {NULL},
};

static const BtField compile_fields[] = {
    FIELD(BtCommandEvidence, key, REQUIRED_TEXT),
    CHOICE(BtCommandEvidence, set, G_MAXUINT),
    CHOICE(BtCommandEvidence, compiler, G_MAXUINT),
    CHOICE(BtCommandEvidence, cache, BT_CACHE_HIT),
    {NULL},
};

static const BtField evidence_fields[] = {
    ARRAY(BtEvidenceCall, commands, command_count, BtCommandEvidence, compile_fields),
    ARRAY(BtEvidenceCall, files, file_count, BtInputFile, input_file_fields),
    ARRAY(BtEvidenceCall, sets, set_count, BtFlatSet, set_fields),
    ARRAY(BtEvidenceCall, compilers, compiler_count, BtCompiler, compiler_fields),
    MACHINE_FIELDS(BtEvidenceCall),
    {NULL},
};

static bool give_part(BtSink *sink, const void *part, GError **error)
{
    BtReceipt receipt;

    return sink->part(sink, part, &receipt, error);
}

static bool give_revision(BtSink *sink, const void *value, GError **error)
{
    const BtRevisionCall *call = value;

    return sink->revision(sink, call->project, &call->revision, error);
}

static bool give_commit_files(BtSink *sink, const void *value, GError **error)
{
    BtRevisionCall call = *(const BtRevisionCall *)value;

    for (size_t i = 0; i < call.revision.file_count; i++) {
        if (!*call.revision.files[i].path)
            return bt_fail(error, BT_ERROR_INPUT, "a commit's file has an empty path");
    }
    call.revision.knows_files = true;
    call.revision.time_ms = call.revision.first_seen_ms = BT_UNKNOWN;
    return give_revision(sink, &call, error);
}

static bool give_decision(BtSink *sink, const void *decision, GError **error)
{
    return sink->decision(sink, decision, error);
}

static bool give_folders(BtSink *sink, const void *value, GError **error G_GNUC_UNUSED)
{
    const BtFoldersCall *call = value;

    sink->folders(sink, call->source_dir, call->binary_dir);
    return true;
}

/* A step's call as a record, and back. */
#define STEP(call, Step, kind)                                                                     \
    static void take_##call(BtSink *sink, const Step *step)                                        \
    {                                                                                              \
        ((BtRecordSink *)sink)->take(sink, kind, step);                                            \
    }                                                                                              \
    static bool give_##call(BtSink *sink, const void *step, GError **error G_GNUC_UNUSED)          \
    {                                                                                              \
        sink->call(sink, step);                                                                    \
        return true;                                                                               \
    }

STEP(section, BtSection, BT_RECORD_SECTION)
STEP(target, BtTarget, BT_RECORD_TARGET)
STEP(command, BtCommand, BT_RECORD_COMMAND)
STEP(test, BtTest, BT_RECORD_TEST)
STEP(header, BtHeader, BT_RECORD_HEADER)
STEP(diagnostic, BtDiagnostic, BT_RECORD_DIAGNOSTIC)
STEP(file, BtFile, BT_RECORD_FILE)

static bool give_checked_header(BtSink *sink, const void *header, GError **error)
{
    BtStepKind kind = ((const BtHeader *)header)->kind;

    return kind >= BT_STEP_HEADER ? give_header(sink, header, error)
                                  : bt_fail(error, BT_ERROR_INPUT, "a header's kind is '%s'",
                                            bt_step_kind_names[kind]);
}

static void take_folders(BtSink *sink, const char *source_dir, const char *binary_dir)
{
    ((BtRecordSink *)sink)->take(sink, BT_RECORD_FOLDERS, &(BtFoldersCall){source_dir, binary_dir});
}

void bt_record_sink_init(BtRecordSink *sink)
{
    sink->base.folders = take_folders;
    sink->base.section = take_section;
    sink->base.target = take_target;
    sink->base.command = take_command;
    sink->base.test = take_test;
    sink->base.header = take_header;
    sink->base.diagnostic = take_diagnostic;
    sink->base.file = take_file;
}

const BtLayout bt_stream_layouts[BT_RECORD_KINDS] = {
    [BT_RECORD_END] = {"end", 0, (const BtField[]){{NULL}}},
    [BT_RECORD_PART] = {"part", sizeof(BtPart), part_fields, give_part},
    [BT_RECORD_REVISION] = {"revision", sizeof(BtRevisionCall), revision_fields, give_revision},
    [BT_RECORD_FOLDERS] = {"folders", sizeof(BtFoldersCall), folders_fields, give_folders},
    [BT_RECORD_SECTION] = {"section", sizeof(BtSection), section_fields, give_section},
    [BT_RECORD_TARGET] = {"target", sizeof(BtTarget), target_fields, give_target},
    [BT_RECORD_COMMAND] = {"command", sizeof(BtCommand), command_fields, give_command},
    [BT_RECORD_TEST] = {"test", sizeof(BtTest), test_fields, give_test},
    [BT_RECORD_DIAGNOSTIC] = {"diagnostic", sizeof(BtDiagnostic), diagnostic_fields,
                              give_diagnostic},
    [BT_RECORD_FILE] = {"file", sizeof(BtFile), file_fields, give_file},
    [BT_RECORD_HEADER] = {"header", sizeof(BtHeader), header_fields, give_checked_header},
    [BT_RECORD_COMMIT_FILES] = {"commit's files", sizeof(BtRevisionCall), commit_files_fields,
                                give_commit_files},
    [BT_RECORD_EVIDENCE] = {"evidence", sizeof(BtEvidenceCall), evidence_fields,
                            bt_evidence_call_give},
    [BT_RECORD_DECISION] = {"decision", sizeof(BtDecision), decision_fields, give_decision},
};
