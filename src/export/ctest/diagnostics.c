/* Errors and warnings: lines matched in the log, and launchers' reports. */
#include "export/ctest/writer.h"

#include <string.h>

static void put_if_any(GString *xml, const char *name, const char *text)
{
    if (text)
        bt_ctest_put_element(xml, name, text);
}

static void put_matched_line(GString *xml, const BtDiagnostic *it, BtDiagnostic *shown)
{
    const char *context = bt_or(it->context, ""), *text = bt_or(it->text, "");
    const char *line = strstr(context, text);
    g_autofree char *before = g_strndup(context, line ? (size_t)(line - context) : 0);
    const char *after = line ? line + strlen(text) : context;

    bt_ctest_put_number(xml, "BuildLogLine", shown->log_line = it->log_line);
    bt_ctest_put_element(xml, "Text", text);
    put_if_any(xml, "SourceFile", it->source);
    if (bt_known(it->source_line))
        bt_ctest_put_number(xml, "SourceLineNumber", shown->source_line = it->source_line);
    bt_ctest_put_element(xml, "PreContext", before);
    bt_ctest_put_element(xml, "PostContext",
                         after + (*after == '\n' && !g_str_has_suffix(text, "\n")));
    bt_ctest_put_number(xml, "RepeatCount", 0);
    shown->context = BT_CTEST_INFERRED;
}

static void put_failure(GString *xml, const BtDiagnostic *it, BtDiagnostic *shown)
{
    g_auto(GStrv) arguments = NULL;

    g_string_append(xml, "<Action>\n");
    put_if_any(xml, "TargetName", shown->target = it->target);
    put_if_any(xml, "Language", shown->language = it->language);
    put_if_any(xml, "SourceFile", it->source);
    put_if_any(xml, "OutputFile", shown->output = it->output);
    put_if_any(xml, "OutputType", shown->output_type = it->output_type);
    g_string_append(xml, "</Action>\n<Command>\n");
    put_if_any(xml, "WorkingDirectory", shown->working_dir = it->working_dir);
    if (!it->line || !g_shell_parse_argv(it->line, NULL, &arguments, NULL))
        bt_ctest_put_element(xml, "Argument", it->line);
    for (char **argument = arguments; argument && *argument; argument++)
        bt_ctest_put_element(xml, "Argument", *argument);
    g_string_append(xml, "</Command>\n<Result>\n");
    bt_ctest_put_element(xml, "StdOut", shown->context = it->context);
    bt_ctest_put_element(xml, "StdErr", it->text);
    bt_ctest_put_element(xml, "ExitCondition", shown->exit_condition = it->exit_condition);
    g_string_append(xml, "</Result>\n");
    shown->line = BT_CTEST_INFERRED;
}

static bool put_diagnostic(void *context, const BtDiagnostic *it)
{
    BtCtestWriter *writer = context;
    GString *xml = writer->xml;
    const char *severity = it->is_error ? "Error" : "Warning";
    bool matched = bt_known(it->log_line);
    g_autofree const char **labels = NULL;
    BtDiagnostic shown = BT_DIAGNOSTIC_INIT;

    shown.is_error = it->is_error;
    shown.text = it->text;
    shown.source = it->source;
    shown.subproject = bt_ctest_shown_subproject(writer);
    if (matched) {
        g_string_append_printf(xml, "<%s>\n", severity);
        put_matched_line(xml, it, &shown);
    } else {
        g_string_append_printf(xml, "<Failure type=\"%s\">\n", severity);
        put_failure(xml, it, &shown);
        shown.labels = labels = bt_ctest_put_labels(xml, it->labels, it->subproject);
    }
    bt_ctest_append_exact(xml, BT_RECORD_DIAGNOSTIC, &shown, it, false);
    g_string_append_printf(xml, "</%s>\n", matched ? severity : "Failure");
    return bt_ctest_flush(writer, false);
}

void bt_ctest_write_diagnostics(BtCtestWriter *writer)
{
    GError *failure = NULL;

    bt_store_each_diagnostic(writer->store, writer->build, put_diagnostic, writer, &failure);
    bt_ctest_note_failure(writer, failure);
}
