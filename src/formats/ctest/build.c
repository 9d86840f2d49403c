/* Build.xml: targets, errors and warnings. */
#include "formats/ctest/reader.h"

#include "base/text.h"

static bool open_target(void *context, const BtXmlElement *element, GError **error)
{
    BtCtestReader *reader = context;
    const char *name = bt_nonempty(bt_xml_attribute(element, "name"));
    const char *type = bt_nonempty(bt_xml_attribute(element, "type"));

    if (!name)
        return bt_fail(error, BT_ERROR_INPUT, "a <Target> has no name");
    g_ptr_array_set_size(reader->labels, 0);
    reader->target = (BtTarget){
        .name = g_string_chunk_insert(reader->part_text, name),
        .cmake_type = type ? g_string_chunk_insert_const(reader->part_text, type) : NULL,
        .subproject = bt_ctest_sole_subproject(reader),
    };
    return true;
}

static bool close_target_labels(void *context, const BtXmlElement *element G_GNUC_UNUSED,
                                GError **error G_GNUC_UNUSED)
{
    BtCtestReader *reader = context;

    reader->target.subproject = bt_ctest_labelled_subproject(reader);
    return true;
}

static bool close_target(void *context, const BtXmlElement *element G_GNUC_UNUSED, GError **error)
{
    BtCtestReader *reader = context;

    reader->target.labels = bt_ctest_list(reader->labels);
    if (!bt_ctest_make_exact(reader, BT_RECORD_TARGET, &reader->target, error))
        return false;
    reader->sink->target(reader->sink, &reader->target);
    reader->target = (BtTarget){0};
    return true;
}

static bool open_diagnostic(void *context, const BtXmlElement *element,
                            GError **error G_GNUC_UNUSED)
{
    BtCtestReader *reader = context;
    const char *severity = bt_or(bt_xml_attribute(element, "type"), element->name);

    bt_ctest_begin_step(reader);
    g_ptr_array_set_size(reader->labels, 0);
    g_string_truncate(reader->arguments, 0);
    reader->context_before = reader->context_after = NULL;
    reader->diagnostic = BT_DIAGNOSTIC_INIT;
    reader->diagnostic.is_error = g_ascii_strcasecmp(severity, "Warning") != 0;
    return true;
}

static bool close_diagnostic(void *context, const BtXmlElement *element G_GNUC_UNUSED,
                             GError **error)
{
    BtCtestReader *reader = context;
    BtDiagnostic *diagnostic = &reader->diagnostic;

    diagnostic->line = bt_nonempty(reader->arguments->str);
    diagnostic->labels = bt_ctest_list(reader->labels);
    diagnostic->subproject = bt_ctest_labelled_subproject(reader);
    if (!bt_ctest_make_exact(reader, BT_RECORD_DIAGNOSTIC, diagnostic, error))
        return false;
    reader->sink->diagnostic(reader->sink, diagnostic);
    return true;
}

static bool close_matched_line(void *context, const BtXmlElement *element, GError **error)
{
    BtCtestReader *reader = context;
    const char *text = bt_or(reader->diagnostic.text, "");
    const char *after = bt_or(reader->context_after, "");
    g_autofree char *around =
        g_strconcat(bt_or(reader->context_before, ""), text,
                    *after && !g_str_has_suffix(text, "\n") ? "\n" : "", after, NULL);

    reader->diagnostic.context = bt_ctest_keep(reader, bt_nonempty(around));
    return close_diagnostic(reader, element, error);
}

/* CTest takes these from the log by pattern, so one that is no number is merely unknown. */
static bool close_line_number(void *context, const BtXmlElement *element,
                              GError **error G_GNUC_UNUSED)
{
    bt_parse_int(element->text, bt_ctest_field(context, element->tag));
    return true;
}

static bool close_argument(void *context, const BtXmlElement *element, GError **error G_GNUC_UNUSED)
{
    BtCtestReader *reader = context;

    bt_append_shell_word(reader->arguments, element->text);
    return true;
}

static const BtXmlRule target_rules[] = {
    {"Labels", NULL, close_target_labels, bt_ctest_label_rules},
    {"Commands", NULL, NULL, bt_ctest_command_rules},
    BT_CTEST_EXACT,
    {0},
};

static const BtXmlRule targets_rules[] = {{"Target", open_target, close_target, target_rules}, {0}};

static const BtXmlRule matched_line_rules[] = {
    BT_CTEST_TEXT("BuildLogLine", close_line_number, diagnostic.log_line),
    BT_CTEST_TEXT("Text", bt_ctest_step_text, diagnostic.text),
    BT_CTEST_TEXT("SourceFile", bt_ctest_step_text, diagnostic.source),
    BT_CTEST_TEXT("SourceLineNumber", close_line_number, diagnostic.source_line),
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
    {"?buildtrend-section", NULL, bt_ctest_give_alone, NULL, BT_RECORD_SECTION},
    {"?buildtrend-header", NULL, bt_ctest_give_alone, NULL, BT_RECORD_HEADER},
    {0},
};
