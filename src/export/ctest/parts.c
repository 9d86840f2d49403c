/* The elements of each part, in the order that CDash's schemas ask for. */
#include "export/ctest/writer.h"

#include "formats/json_read.h"

static void put_time(GString *xml, const char *edge, const char *part_name, int64_t ms)
{
    g_autofree char *date_element = g_strconcat(edge, "DateTime", NULL);
    g_autofree char *time_element = g_strconcat(edge, part_name, "Time", NULL);
    g_autofree char *date = bt_time_format(ms, "%b %d %H:%M UTC");

    bt_ctest_put_element(xml, date_element, date);
    bt_ctest_put_number(xml, time_element, ms / 1000);
}

static void put_start(const BtCtestWriter *writer, const char *part_name)
{
    put_time(writer->xml, "Start", part_name, writer->part->start_ms);
}

static void put_end(const BtCtestWriter *writer, const char *part_name)
{
    const BtPart *part = writer->part;

    if (!bt_known(part->end_ms))
        return;
    put_time(writer->xml, "End", part_name, part->end_ms);
    bt_ctest_put_number(writer->xml, "ElapsedMinutes", (part->end_ms - part->start_ms) / 60000);
}

static void put_changed_file(GString *xml, const json_t *file)
{
    static const char *const members[] = {"file",         "directory",       "full_name",
                                          "checkin_date", "author",          "email",
                                          "committer",    "committer_email", "commit_date",
                                          "log",          "revision",        "prior_revision"};
    const char *status = bt_equal(bt_json_text(file, "status"), "modified")      ? "Modified"
                         : bt_equal(bt_json_text(file, "status"), "conflicting") ? "Conflicting"
                                                                                 : "Updated";

    bt_ctest_put_element(g_string_append(xml, "<Directory>\n"), "Name",
                         bt_json_text(file, "directory"));
    g_string_append_printf(xml, "<%s>\n", status);
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        g_autofree char *element = bt_ctest_camel_case(members[i]);
        bt_ctest_put_element(xml, element, bt_json_text(file, members[i]));
    }
    g_string_append_printf(xml, "</%s>\n</Directory>\n", status);
}

void bt_ctest_write_update(BtCtestWriter *writer)
{
    const BtPart *part = writer->part;
    GString *xml = writer->xml;
    g_autoptr(json_t) details = bt_json_parse_own(part->details);
    const json_t *files = json_object_get(details, "files");

    bt_ctest_put_element(xml, "Site", part->site);
    bt_ctest_put_element(xml, "BuildName", part->name);
    bt_ctest_put_element(xml, "BuildStamp", part->stamp);
    put_start(writer, "");
    bt_ctest_put_element(xml, "UpdateCommand", part->line);
    bt_ctest_put_element(xml, "UpdateType", bt_or(bt_json_text(details, "type"), "GIT"));
    bt_ctest_put_element(xml, "Revision", writer->build->commit);
    if (bt_json_text(details, "prior_revision"))
        bt_ctest_put_element(xml, "PriorRevision", bt_json_text(details, "prior_revision"));
    for (size_t i = 0; i < json_array_size(files); i++)
        put_changed_file(xml, json_array_get(files, i));
    put_end(writer, "");
    bt_ctest_put_element(xml, "UpdateReturnStatus", bt_json_text(details, "status"));
}

void bt_ctest_write_configure(BtCtestWriter *writer)
{
    const BtPart *part = writer->part;

    put_start(writer, "Configure");
    bt_ctest_put_element(writer->xml, "ConfigureCommand", part->line);
    bt_ctest_put_element(writer->xml, "Log", part->log);
    if (bt_known(part->exit_code))
        bt_ctest_put_number(writer->xml, "ConfigureStatus", part->exit_code);
    put_end(writer, "Configure");
    bt_ctest_write_configure_commands(writer);
}

static bool put_section(void *context, G_GNUC_UNUSED int64_t build_id, const BtSection *section)
{
    BtCtestWriter *writer = context;

    bt_ctest_append_exact(writer->xml, BT_RECORD_SECTION, &BT_SECTION_INIT, section, true);
    return bt_ctest_flush(writer, false);
}

static bool put_header(void *context, const BtHeader *header)
{
    BtCtestWriter *writer = context;

    bt_ctest_append_exact(writer->xml, BT_RECORD_HEADER, &BT_HEADER_INIT, header, true);
    return bt_ctest_flush(writer, false);
}

void bt_ctest_write_build(BtCtestWriter *writer)
{
    const BtBuild *build = writer->build;
    GError *failure = NULL;

    put_start(writer, "Build");
    if (build->source_dir)
        bt_ctest_put_element(writer->xml, "SourceDirectory", build->source_dir);
    if (build->binary_dir)
        bt_ctest_put_element(writer->xml, "BinaryDirectory", build->binary_dir);
    bt_ctest_put_element(writer->xml, "BuildCommand", writer->part->line);
    bt_ctest_write_diagnostics(writer);
    bt_ctest_write_build_commands(writer);
    g_string_append(writer->xml, "<Log Encoding=\"base64\" Compression=\"bin/gzip\"/>\n");
    put_end(writer, "Build");
    if (bt_store_each_section(writer->store, &(BtBuildFilter){.id = build->id}, put_section, writer,
                              &failure))
        bt_store_each_header(writer->store, build, put_header, writer, &failure);
    bt_ctest_note_failure(writer, failure);
}

void bt_ctest_write_testing(BtCtestWriter *writer)
{
    put_start(writer, "Test");
    bt_ctest_write_tests(writer);
    put_end(writer, "Test");
}

/* The id is the receiving server's to give. */
void bt_ctest_write_done(BtCtestWriter *writer)
{
    bt_ctest_put_number(writer->xml, "buildId", 0);
    bt_ctest_put_number(writer->xml, "time",
                        MAX(writer->part->start_ms, writer->part->end_ms) / 1000);
}
