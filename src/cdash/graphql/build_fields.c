/* The fields of a build, and of what it has one of. The row of a Configure is its build. */
#include "base/text.h"
#include "base/timestamp.h"
#include "cdash/graphql/steps.h"
#include "views/branch_history.h"

#include <string.h>

/* An Update, or one of its files. */
typedef struct {
    int64_t id;
    const json_t *details;
    const char *line;
} Record;

static const BtBuild *stored(const BtCdashCall *call)
{
    return ((const BtCdashBuild *)call->row)->stored;
}

static BtValue stored_text(const BtCdashCall *call)
{
    return bt_text(G_STRUCT_MEMBER(const char *, stored(call), call->field->reader.number));
}

static BtValue submission_time(const BtCdashCall *call)
{
    return bt_int(stored(call)->received_ms);
}

BtValue bt_cdash_read_machine(const BtCdashCall *call)
{
    const json_t *host = bt_cdash_document(call->context, stored(call)->host);

    return bt_text(bt_json_text(host, call->field->reader.key));
}

static BtValue build_type(const BtCdashCall *call)
{
    const char *stamp = bt_or(stored(call)->stamp, "");
    size_t length = strlen("20091218-1414-");
    bool timed = strspn(stamp, "0123456789-") >= length && stamp[length - 1] == '-';

    return bt_text(timed ? stamp + length : stored(call)->group);
}

static BtValue uuid(const BtCdashCall *call)
{
    const BtBuild *it = stored(call);
    g_autofree char *identity =
        g_strjoin("_", bt_or(it->stamp, ""), it->name, it->site, it->project,
                  bt_or(((const BtCdashBuild *)call->row)->subproject, ""), NULL);

    return bt_cdash_lend(call->context,
                         g_compute_checksum_for_string(G_CHECKSUM_MD5, identity, -1));
}

static BtValue stage_command(const BtCdashCall *call)
{
    const BtStoredPart *part =
        bt_cdash_last_part(call->row, (BtCdashStage)call->field->reader.number);

    return bt_text(part ? part->line : NULL);
}

static BtValue tallied(const BtCdashCall *call)
{
    bt_cdash_tally(call->context->builds, call->row, bt_cdash_error(call->context));
    return bt_cdash_read_int(call);
}

static BtValue time_status_failures(const BtCdashCall *call)
{
    return bt_int(((const BtCdashBuild *)call->row)->submitted[BT_CDASH_TEST] ? 0 : -1);
}

static BtCdashRows children(const BtCdashCall *call)
{
    return bt_cdash_rows(((const BtCdashBuild *)call->row)->children);
}

static BtCdashRows subproject(const BtCdashCall *call)
{
    const char *names[] = {((const BtCdashBuild *)call->row)->subproject, NULL};

    return bt_cdash_names(call->context->kept, names);
}

static BtCdashRows labels(const BtCdashCall *call)
{
    g_auto(GStrv) texts = bt_cdash_labels(call->row);

    return bt_cdash_names(bt_cdash_arena(call->context, call->row), (const char *const *)texts);
}

static BtCdashRows configure(const BtCdashCall *call)
{
    return bt_cdash_one(call->context,
                        bt_cdash_last_part(call->row, BT_CDASH_CONFIGURE) ? call->row : NULL);
}

static BtValue configure_log(const BtCdashCall *call)
{
    return bt_cdash_lend(call->context, bt_cdash_configure_log(call->context->store, call->row,
                                                               bt_cdash_error(call->context)));
}

static BtValue configure_status(const BtCdashCall *call)
{
    return bt_int(bt_cdash_last_part(call->row, BT_CDASH_CONFIGURE)->exit_code);
}

static BtCdashRows update(const BtCdashCall *call)
{
    const BtStoredPart *part = bt_cdash_last_part(call->row, BT_CDASH_UPDATE);

    if (!part)
        return (BtCdashRows){0};
    Record *record = bt_cdash_allocate(call->context->kept, sizeof *record);
    *record = (Record){part->build_id, bt_cdash_document(call->context, part->details), part->line};
    return bt_cdash_one(call->context, record);
}

static BtCdashRows update_files(const BtCdashCall *call)
{
    const Record *record = call->row;
    const json_t *files = json_object_get(record->details, "files");
    BtCdashRows rows =
        bt_cdash_new_rows(call->context->kept, json_array_size(files), sizeof(Record));

    for (size_t i = 0; i < rows.count; i++)
        *(Record *)rows.at[i] =
            (Record){bt_cdash_step_id(record->id, (int64_t)i), json_array_get(files, i)};
    return rows;
}

static const char *detail_text(const BtCdashCall *call)
{
    return bt_json_text(((const Record *)call->row)->details, call->field->reader.key);
}

static BtValue detail(const BtCdashCall *call)
{
    return bt_text(detail_text(call));
}

static BtValue upper_detail(const BtCdashCall *call)
{
    return bt_cdash_upper(call->context, detail_text(call));
}

static BtValue time_detail(const BtCdashCall *call)
{
    BtTimeSpan time;

    return bt_time_parse(bt_or(detail_text(call), ""), &time, NULL) ? bt_int(time.start_ms)
                                                                    : bt_null();
}

typedef struct {
    int64_t id;
    const char *commit;
    double value;
} TrendPoint;

static GArray *find_samples(const BtCdashCall *call, GError **error)
{
    BtStepKind kind = BT_STEP_BUILD;

    while (g_ascii_strcasecmp(bt_step_kind_names[kind], bt_json_text(call->arguments, "step")) != 0)
        kind++;
    if ((kind == BT_STEP_BUILD) != !bt_json_text(call->arguments, "key")) {
        bt_fail(error, BT_ERROR_USAGE, "a trend takes a key for every step but BUILD");
        return NULL;
    }
    return bt_store_find_samples(call->context->store, stored(call)->job_id, kind,
                                 bt_json_text(call->arguments, "key"),
                                 bt_json_text(call->arguments, "metric"), error);
}

static BtCdashRows trend(const BtCdashCall *call)
{
    BtCdashContext *context = call->context;
    GError **error = bt_cdash_error(context);
    g_autoptr(GArray) samples = find_samples(call, error);
    BtBuildFilter filter = {.job_id = stored(call)->job_id};
    g_autoptr(BtJob) job = samples ? bt_store_job_of(context->store, stored(call), error) : NULL;
    g_autoptr(BtBranchHistory) branch_history =
        job ? bt_branch_history_load_on(
                  context->store, job, bt_json_text(call->arguments, "branch"), stored(call), error)
            : NULL;
    /* All at once, so that TrendPoint.build finds them loaded. */
    g_autoptr(GPtrArray) builds =
        branch_history ? bt_cdash_find_builds(context->builds, &filter, error) : NULL;

    if (!builds)
        return (BtCdashRows){0};
    g_autoptr(GArray) values = bt_branch_history_values(branch_history, samples);
    BtCdashArena *arena = bt_cdash_arena(context, call->row);
    BtCdashRows rows = bt_cdash_new_rows(arena, values->len, sizeof(TrendPoint));
    for (guint i = 0; i < values->len; i++) {
        const BtPointValue *it = &g_array_index(values, BtPointValue, i);
        *(TrendPoint *)rows.at[i] =
            (TrendPoint){it->build->id, bt_cdash_copy(arena, it->build->commit), it->value};
    }
    return rows;
}

static BtCdashRows point_build(const BtCdashCall *call)
{
    return bt_cdash_one(call->context,
                        bt_cdash_build_or_null(call->context, bt_cdash_row_id(call->row)));
}

#define STORED(member) stored_text, offsetof(BtBuild, member)
#define HOST(attribute) bt_cdash_read_machine, .key = (attribute)
#define OWN(member) bt_cdash_read_int, offsetof(BtCdashBuild, member)
#define TALLIED(member) tallied, offsetof(BtCdashBuild, member)
#define STEPS(kind) .number = (kind), .rows = bt_cdash_read_steps
#define FILES(kind) .key = (kind), .rows = bt_cdash_read_files

const BtCdashReader bt_cdash_build_readers[] = {
    {"Build.name", STORED(name)},
    {"Build.stamp", STORED(stamp)},
    {"Build.buildType", build_type},
    {"Build.uuid", uuid},
    {"Build.generator", HOST("Generator")},
    {"Build.command", stage_command, BT_CDASH_BUILD},
    {"Build.sourceDirectory", STORED(source_dir)},
    {"Build.binaryDirectory", STORED(binary_dir)},
    {"Build.operatingSystemName", HOST("OSName")},
    {"Build.operatingSystemPlatform", HOST("OSPlatform")},
    {"Build.operatingSystemRelease", HOST("OSRelease")},
    {"Build.operatingSystemVersion", HOST("OSVersion")},
    {"Build.compilerName", HOST("CompilerName")},
    {"Build.compilerVersion", HOST("CompilerVersion")},
    {"Build.startTime", OWN(start_ms)},
    {"Build.endTime", OWN(end_ms)},
    {"Build.submissionTime", submission_time},
    {"Build.configureDuration", OWN(seconds[BT_CDASH_CONFIGURE])},
    {"Build.buildDuration", OWN(seconds[BT_CDASH_BUILD])},
    {"Build.testDuration", OWN(seconds[BT_CDASH_TEST])},
    {"Build.configureErrorsCount", OWN(configure_errors)},
    {"Build.configureWarningsCount", OWN(configure_warnings)},
    {"Build.buildErrorsCount", TALLIED(build_errors)},
    {"Build.buildWarningsCount", TALLIED(build_warnings)},
    {"Build.passedTestsCount", TALLIED(tests_passed)},
    {"Build.failedTestsCount", TALLIED(tests_failed)},
    {"Build.notRunTestsCount", TALLIED(tests_not_run)},
    {"Build.timeStatusFailedTestsCount", time_status_failures},
    {"Build.subProject", .rows = subproject},
    {"Build.configure", .rows = configure},
    {"Build.updateStep", .rows = update},
    {"Build.children", .rows = children},
    {"Build.targets", STEPS(BT_CDASH_TARGETS)},
    {"Build.commands", STEPS(BT_CDASH_COMMANDS)},
    {"Build.tests", STEPS(BT_CDASH_TESTS)},
    {"Build.buildErrors", STEPS(BT_CDASH_ERRORS)},
    {"Build.sections", STEPS(BT_CDASH_SECTIONS)},
    {"Build.labels", .rows = labels},
    {"Build.notes", FILES("note")},
    {"Build.files", FILES("upload")},
    {"Build.urls", FILES("url")},
    {"Build.branch", STORED(branch)},
    {"Build.commit", STORED(commit)},
    {"Build.group", STORED(group)},
    {"Build.trend", .rows = trend},
    {"SubProject.name", bt_cdash_read_text, offsetof(BtCdashName, text)},
    {"Configure.command", stage_command, BT_CDASH_CONFIGURE},
    {"Configure.log", configure_log},
    {"Configure.returnValue", configure_status},
    {"Update.command", bt_cdash_read_text, offsetof(Record, line)},
    {"Update.type", detail, .key = "type"},
    {"Update.status", detail, .key = "status"},
    {"Update.revision", detail, .key = "revision"},
    {"Update.priorRevision", detail, .key = "prior_revision"},
    {"Update.updateFiles", .rows = update_files},
    {"UpdateFile.fileName", detail, .key = "full_name"},
    {"UpdateFile.authorName", detail, .key = "author"},
    {"UpdateFile.authorEmail", detail, .key = "email"},
    {"UpdateFile.committerName", detail, .key = "committer"},
    {"UpdateFile.committerEmail", detail, .key = "committer_email"},
    {"UpdateFile.checkinDate", time_detail, .key = "checkin_date"},
    {"UpdateFile.log", detail, .key = "log"},
    {"UpdateFile.revision", detail, .key = "revision"},
    {"UpdateFile.priorRevision", detail, .key = "prior_revision"},
    {"UpdateFile.status", upper_detail, .key = "status"},
    {"TrendPoint.build", .rows = point_build},
    {"TrendPoint.commit", bt_cdash_read_text, offsetof(TrendPoint, commit)},
    {"TrendPoint.value", bt_cdash_read_real, offsetof(TrendPoint, value)},
    {NULL},
};
