/* The fields of what is inside a build. */
#include "cdash/graphql/step_rows.h"

#include "base/text.h"
#include "cdash/graphql/steps.h"
#include "store/files.h"

static BtCdashRows target_commands(const BtCdashCall *call)
{
    const Target *target = call->row;

    return bt_cdash_steps_of(call->context, target->step.build, target, BT_CDASH_COMMANDS);
}

static BtCdashRows command_target(const BtCdashCall *call)
{
    const Command *command = call->row;

    if (!command->target)
        return (BtCdashRows){0};
    bt_cdash_steps(call->context, command->step.build, BT_CDASH_TARGETS);
    BtCdashArena *arena = bt_cdash_arena(call->context, command->step.build);
    return bt_cdash_one(call->context, g_hash_table_lookup(arena->targets, command->target));
}

static BtValue command_type(const BtCdashCall *call)
{
    return bt_cdash_upper(call->context, ((const Command *)call->row)->kind);
}

static BtValue command_result(const BtCdashCall *call)
{
    GString *text = g_string_truncate(call->context->text, 0);
    int64_t result = ((const Command *)call->row)->result;

    if (bt_known(result))
        bt_append_int(text, result);
    return bt_text(text->str);
}

static BtValue blob_text(const BtCdashCall *call)
{
    BtCdashContext *context = call->context;

    return bt_cdash_lend(context,
                         bt_store_read_text(context->store, bt_cdash_read_int(call).integer,
                                            bt_cdash_error(context)));
}

/* Attachments of one name pair up with the measurements of that name, in order. */
static const File *attachment_of(BtCdashContext *context, const Measurement *measurement)
{
    const Test *test = measurement->attached_to;
    const BtCdashBuild *owners[] = {test->step.build, test->step.build->parent};
    size_t earlier = 0;

    for (void *const *at = test->measurements.at; *at != measurement; at++) {
        const Measurement *other = *at;
        earlier += other->attached_to && bt_equal(other->name, measurement->name);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(owners) && owners[i]; i++) {
        BtCdashRows files = bt_cdash_steps(context, owners[i], BT_CDASH_FILES);
        for (size_t j = 0; j < files.count; j++) {
            const File *file = files.at[j];
            if (file->test_id == test->step.id && bt_equal(file->kind, "attachment") &&
                bt_equal(file->name, measurement->name) && earlier-- == 0)
                return file;
        }
    }
    return NULL;
}

static BtValue measurement_value(const BtCdashCall *call)
{
    const Measurement *measurement = call->row;
    BtCdashContext *context = call->context;
    const File *file = measurement->attached_to ? attachment_of(context, measurement) : NULL;
    g_autoptr(GString) bytes =
        file ? bt_store_read_blob(context->store, file->blob, bt_cdash_error(context)) : NULL;

    return bytes ? bt_cdash_lend(context, g_base64_encode((guchar *)bytes->str, bytes->len))
                 : bt_text(measurement->text);
}

#define TEXT(type, member) bt_cdash_read_text, offsetof(type, member)
#define INT(type, member) bt_cdash_read_int, offsetof(type, member)
#define REAL(type, member) bt_cdash_read_real, offsetof(type, member)
#define BLOB(type, member) blob_text, offsetof(type, member)
#define ROWS(type, member) .number = offsetof(type, member), .rows = bt_cdash_read_rows

const BtCdashReader bt_cdash_step_readers[] = {
    {"Target.name", TEXT(Target, name)},
    {"Target.type", TEXT(Target, type)},
    {"Target.cumulativeDuration", INT(Target, duration_ms)},
    {"Target.commands", .rows = target_commands},
    {"Target.labels", ROWS(Target, labels)},
    {"BuildCommand.type", command_type},
    {"BuildCommand.startTime", INT(Command, start_ms)},
    {"BuildCommand.duration", INT(Command, duration_ms)},
    {"BuildCommand.command", TEXT(Command, line)},
    {"BuildCommand.workingDirectory", TEXT(Command, working_dir)},
    {"BuildCommand.result", command_result},
    {"BuildCommand.source", TEXT(Command, source)},
    {"BuildCommand.language", TEXT(Command, language)},
    {"BuildCommand.config", TEXT(Command, config)},
    {"BuildCommand.target", .rows = command_target},
    {"BuildCommand.measurements", ROWS(Command, measurements)},
    {"BuildCommand.outputs", ROWS(Command, outputs)},
    {"BuildMeasurement.name", TEXT(Measurement, name)},
    {"BuildMeasurement.type", TEXT(Measurement, type)},
    {"BuildMeasurement.value", TEXT(Measurement, text)},
    {"BuildCommandOutput.name", TEXT(Output, name)},
    {"BuildCommandOutput.size", INT(Output, size)},
    {"Test.name", TEXT(Test, name)},
    {"Test.status", TEXT(Test, status)},
    {"Test.runningTime", REAL(Test, seconds)},
    {"Test.startTime", INT(Test, start_ms)},
    {"Test.details", TEXT(Test, details)},
    {"Test.path", TEXT(Test, path)},
    {"Test.command", TEXT(Test, line)},
    {"Test.output", BLOB(Test, output_blob)},
    {"Test.build", .number = offsetof(Test, step.build), .rows = bt_cdash_read_row},
    {"Test.labels", ROWS(Test, labels)},
    {"Test.testMeasurements", ROWS(Test, measurements)},
    {"TestMeasurement.name", TEXT(Measurement, name)},
    {"TestMeasurement.type", TEXT(Measurement, type)},
    {"TestMeasurement.value", measurement_value},
    {"Label.text", TEXT(BtCdashName, text)},
    {"Note.name", TEXT(File, name)},
    {"Note.text", BLOB(File, blob)},
    {"UploadedFile.name", TEXT(File, name)},
    {"UploadedFile.sha1sum", TEXT(File, sha1)},
    {"UploadedFile.size", INT(File, size)},
    {"UploadedUrl.href", BLOB(File, blob)},
    {"BuildError.type", TEXT(Diagnostic, type)},
    {"BuildError.sourceFile", TEXT(Diagnostic, it.source)},
    {"BuildError.stdOutput", TEXT(Diagnostic, it.context)},
    {"BuildError.stdError", TEXT(Diagnostic, it.text)},
    {"BuildError.workingDirectory", TEXT(Diagnostic, it.working_dir)},
    {"BuildError.exitCondition", TEXT(Diagnostic, it.exit_condition)},
    {"BuildError.language", TEXT(Diagnostic, it.language)},
    {"BuildError.targetName", TEXT(Diagnostic, it.target)},
    {"BuildError.outputFile", TEXT(Diagnostic, it.output)},
    {"BuildError.outputType", TEXT(Diagnostic, it.output_type)},
    {"BuildError.logLine", INT(Diagnostic, it.log_line)},
    {"BuildError.sourceLine", INT(Diagnostic, it.source_line)},
    {"BuildError.command", TEXT(Diagnostic, it.line)},
    {"BuildError.labels", ROWS(Diagnostic, labels)},
    {"Section.key", TEXT(Section, key)},
    {"Section.title", TEXT(Section, title)},
    {"Section.depth", INT(Section, depth)},
    {"Section.startTime", INT(Section, start_ms)},
    {"Section.seconds", REAL(Section, seconds)},
    {NULL},
};
