/* Build.xml: targets, errors and warnings. */
#include "formats/ctest/reader.h"

#include "base/text.h"

static void open_target(BtXmlReader *reader, const BtXmlElement *element)
{
    const char *name = bt_or(bt_xml_attribute(element, "name"), "");
    const char *type = bt_nonempty(bt_xml_attribute(element, "type"));

    if (!*name)
        bt_fail(element->error, BT_ERROR_INPUT, "a <Target> has no name");
    g_ptr_array_set_size(reader->labels, 0);
    reader->target = (BtTarget){
        .name = g_string_chunk_insert(reader->part_text, name),
        .cmake_type = type ? g_string_chunk_insert_const(reader->part_text, type) : NULL,
        .subproject = bt_ctest_sole_subproject(reader),
    };
}

static void close_target_labels(BtXmlReader *reader, const BtXmlElement *element G_GNUC_UNUSED)
{
    reader->target.subproject = bt_ctest_labelled_subproject(reader);
}

static void close_target(BtXmlReader *reader, const BtXmlElement *element)
{
    reader->target.labels = bt_ctest_list(reader->labels);
    bt_ctest_give(reader, BT_RECORD_TARGET, &reader->target, element->error);
    reader->target = (BtTarget){0};
}

static void open_diagnostic(BtXmlReader *reader, const BtXmlElement *element)
{
    const char *severity = bt_or(bt_xml_attribute(element, "type"), element->name);

    bt_ctest_begin_step(reader);
    g_ptr_array_set_size(reader->labels, 0);
    reader->context_before = reader->context_after = NULL;
    reader->diagnostic = BT_DIAGNOSTIC_INIT;
    reader->diagnostic.is_error = g_ascii_strcasecmp(severity, "Warning") != 0;
}

static void close_diagnostic(BtXmlReader *reader, const BtXmlElement *element)
{
    BtDiagnostic *diagnostic = &reader->diagnostic;

    diagnostic->line = bt_nonempty(reader->gathered->str);
    diagnostic->labels = bt_ctest_list(reader->labels);
    diagnostic->subproject = bt_ctest_labelled_subproject(reader);
    bt_ctest_give(reader, BT_RECORD_DIAGNOSTIC, diagnostic, element->error);
}

static void close_matched_line(BtXmlReader *reader, const BtXmlElement *element)
{
    const char *text = bt_or(reader->diagnostic.text, "");
    const char *after = bt_or(reader->context_after, "");
    g_autofree char *around =
        g_strconcat(bt_or(reader->context_before, ""), text,
                    *after && !g_str_has_suffix(text, "\n") ? "\n" : "", after, NULL);

    reader->diagnostic.context = bt_ctest_keep(reader, bt_nonempty(around));
    close_diagnostic(reader, element);
}

static void close_argument(BtXmlReader *reader, const BtXmlElement *element)
{
    bt_append_shell_word(reader->gathered, element->text);
}

static const BtXmlRule target_rules[] = {
    {"Labels", NULL, close_target_labels, bt_ctest_label_rules},
    {"Commands", NULL, NULL, bt_ctest_command_rules},
    BT_CTEST_EXACT,
    {0},
};

static const BtXmlRule targets_rules[] = {{"Target", open_target, close_target, target_rules}, {0}};

/* CTest takes the numbers from the log by pattern. */
static const BtXmlRule matched_line_rules[] = {
    BT_CTEST_TEXT("BuildLogLine", bt_ctest_any_number, diagnostic.log_line),
    BT_CTEST_TEXT("Text", bt_ctest_step_text, diagnostic.text),
    BT_CTEST_TEXT("SourceFile", bt_ctest_step_text, diagnostic.source),
    BT_CTEST_TEXT("SourceLineNumber", bt_ctest_any_number, diagnostic.source_line),
    BT_CTEST_TEXT("PreContext", bt_ctest_step_text, context_before),
    BT_CTEST_TEXT("PostContext", bt_ctest_step_text, context_after),
    BT_CTEST_EXACT,
    {0},
};

static const BtXmlRule action_rules[] = {
    BT_CTEST_TEXT("TargetName", bt_ctest_step_text, diagnostic.target),
    BT_CTEST_TEXT("Language", bt_ctest_step_text, diagnostic.language),
    BT_CTEST_TEXT("SourceFile", bt_ctest_step_text, diagnostic.source),
    BT_CTEST_TEXT("OutputFile", bt_ctest_step_text, diagnostic.output),
    BT_CTEST_TEXT("OutputType", bt_ctest_step_text, diagnostic.output_type),
    {0},
};

static const BtXmlRule invocation_rules[] = {
    BT_CTEST_TEXT("WorkingDirectory", bt_ctest_step_text, diagnostic.working_dir),
    {"Argument", NULL, close_argument},
    {0},
};

static const BtXmlRule result_rules[] = {
    BT_CTEST_TEXT("StdOut", bt_ctest_step_text, diagnostic.context),
    BT_CTEST_TEXT("StdErr", bt_ctest_step_text, diagnostic.text),
    BT_CTEST_TEXT("ExitCondition", bt_ctest_step_text, diagnostic.exit_condition),
    {0},
};

static const BtXmlRule failure_rules[] = {
    {"Action", NULL, NULL, action_rules},
    {"Command", NULL, NULL, invocation_rules},
    {"Result", NULL, NULL, result_rules},
    {"Labels", NULL, NULL, bt_ctest_label_rules},
    BT_CTEST_EXACT,
    {0},
};

const BtXmlRule bt_ctest_build_rules[] = {
    BT_CTEST_TEXT("StartBuildTime", bt_ctest_epoch, part.start_ms),
    BT_CTEST_TEXT("EndBuildTime", bt_ctest_epoch, part.end_ms),
    BT_CTEST_TEXT("SourceDirectory", bt_ctest_part_word, source_dir),
    BT_CTEST_TEXT("BinaryDirectory", bt_ctest_part_word, binary_dir),
    BT_CTEST_TEXT("BuildCommand", bt_ctest_part_text, part.line),
    {"Error", open_diagnostic, close_matched_line, matched_line_rules},
    {"Warning", open_diagnostic, close_matched_line, matched_line_rules},
    {"Failure", open_diagnostic, close_diagnostic, failure_rules},
    {"Targets", NULL, NULL, targets_rules},
    {"Commands", NULL, NULL, bt_ctest_command_rules},
    {"Labels", NULL, NULL, bt_ctest_part_label_rules},
    {"ElapsedMinutes", NULL, bt_ctest_elapsed_minutes},
    {"?buildtrend-section", NULL, bt_ctest_give_exact_step, NULL, BT_RECORD_SECTION},
    {"?buildtrend-header", NULL, bt_ctest_give_exact_step, NULL, BT_RECORD_HEADER},
    {0},
};
