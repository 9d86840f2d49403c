/* The roots of CTest's files: which part a file is, and which build it belongs to. */
#include "formats/ctest/ctest.h"

#include "base/limits.h"
#include "base/log.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "formats/ctest/reader.h"
#include "formats/ctest/unread.h"
#include "formats/json_write.h"

#include <string.h>

enum { UPDATE, CONFIGURE, BUILD, TEST, NOTES, UPLOAD, DONE };
static const char *const kinds[] = {"update", "configure", "build", "test",
                                    "notes",  "upload",    "done"};

static void read_append(BtPart *part, const BtXmlElement *root)
{
    if (g_ascii_strcasecmp(bt_or(bt_xml_attribute(root, "Append"), ""), "true") == 0)
        part->merge = BT_MERGE_APPEND;
}

static void open_part(BtXmlReader *reader, const BtXmlElement *element)
{
    if (reader->part.kind)
        bt_fail(element->error, BT_ERROR_INPUT,
                "<%s> is a second part; give each in a file of its own", element->name);
    reader->part.kind = kinds[element->tag];
    reader->part.finishes = element->tag == DONE;
    if (element->tag == DONE)
        reader->part.merge = BT_MERGE_APPEND;
    if (element->tag == UPDATE)
        read_append(&reader->part, element);
}

static const char *keep_json(BtXmlReader *reader, const json_t *object)
{
    g_autoptr(GString) text = g_string_new(NULL);

    bt_json_append_in_order(text, object);
    return bt_ctest_keep_word(reader, text->str);
}

void bt_ctest_open_site(BtXmlReader *reader, const BtXmlElement *site)
{
    BtPart *part = &reader->part;
    g_autoptr(json_t) host = json_object();

    for (const char *const *pair = site->attributes; *pair; pair += 2)
        json_object_set_new(host, pair[0], json_string(pair[1]));
    part->host = keep_json(reader, host);
    part->site = bt_ctest_keep_word(reader, bt_xml_attribute(site, "Name"));
    part->name = bt_ctest_keep_word(reader, bt_xml_attribute(site, "BuildName"));
    part->stamp = bt_ctest_keep_word(reader, bt_xml_attribute(site, "BuildStamp"));
    read_append(part, site);
    bt_ctest_read_stamp(part);
}

static void close_site(BtXmlReader *reader, const BtXmlElement *element)
{
    if (!reader->part.kind)
        bt_fail(element->error, BT_ERROR_INPUT,
                "<Site> contains none of <Configure>, <Build>, <Testing>, <Notes> and <Upload>");
}

static const BtXmlRule site_rules[] = {
    {"Subproject", bt_ctest_open_subproject, NULL, bt_ctest_subproject_rules},
    {"Labels", NULL, NULL, bt_ctest_part_label_rules},
    {"Configure", open_part, NULL, bt_ctest_configure_rules, CONFIGURE},
    {"Build", open_part, NULL, bt_ctest_build_rules, BUILD},
    {"Testing", open_part, NULL, bt_ctest_testing_rules, TEST},
    {"Notes", open_part, NULL, bt_ctest_notes_rules, NOTES},
    {"Upload", open_part, NULL, bt_ctest_upload_rules, UPLOAD},
    BT_CTEST_EXACT,
    {0},
};

bool bt_ctest_reads_part(const char *element)
{
    const BtXmlRule *rule = bt_xml_find_rule(site_rules, element);

    return rule && rule->open == open_part;
}

static const BtXmlRule done_rules[] = {
    /* CTest repeats whatever text the server gave it, and that may be none. */
    BT_CTEST_TEXT("buildId", bt_ctest_any_number, part.build_id),
    BT_CTEST_EXACT,
    {0},
};

static const BtXmlRule roots[] = {
    {"Site", bt_ctest_open_site, close_site, site_rules},
    {"Update", open_part, bt_ctest_close_update, bt_ctest_update_rules, UPDATE},
    {"Done", open_part, NULL, done_rules, DONE},
    {0},
};

/* A stamp is YYYYMMDD-HHMM-GROUP, unless it was written by hand. */
void bt_ctest_read_stamp(BtPart *part)
{
    const char *first = part->stamp ? strchr(part->stamp, '-') : NULL;
    const char *second = first ? strchr(first + 1, '-') : NULL;
    g_autofree char *minute = second ? g_strndup(part->stamp, (gsize)(second - part->stamp)) : NULL;
    BtTimeSpan time;

    if (part->stamp)
        part->group = bt_or(second ? second + 1 : NULL, "Experimental");
    if (minute && strlen(minute) == strlen("YYYYMMDD-HHMM") &&
        bt_time_parse_event(minute, &time, NULL))
        part->nominal_start_ms = time.start_ms;
}

static bool give_part(BtXmlReader *reader, const BtInput *input, GError **error)
{
    BtPart *part = &reader->part;
    BtReceipt receipt;

    if (bt_known(part->end_ms) && part->end_ms < part->start_ms) {
        bt_warn("%s: the end time is before the start time, and is ignored", bt_input_name(input));
        part->end_ms = BT_UNKNOWN;
    }
    if (json_object_size(reader->details))
        part->details = keep_json(reader, reader->details);
    part->subprojects = bt_ctest_list(reader->subprojects);
    part->digest = bt_input_digest(input);

    /* The root element decides how a part is merged. One that names its build needs no id. */
    const BtPart read = *part;
    if (!bt_ctest_make_exact(reader, BT_RECORD_PART, part, error)) {
        g_prefix_error(error, "%s: ", bt_input_name(input));
        return false;
    }
    part->kind = read.kind;
    part->merge = read.merge;
    part->finishes = read.finishes;
    part->build_id = part->stamp ? BT_UNKNOWN : read.build_id;
    return reader->sink->part(reader->sink, part, &receipt, error);
}

bool bt_ctest_read(BtInput *input, const BtXmlRule *rules, int64_t most_bytes,
                   struct BtJunit *junit, BtSink *sink, GError **error)
{
    enum { TEXT_BLOCK_BYTES = 4096 };
    g_autoptr(GStringChunk) part_text = g_string_chunk_new(TEXT_BLOCK_BYTES);
    g_autoptr(GStringChunk) step_text = g_string_chunk_new(TEXT_BLOCK_BYTES);
    g_autoptr(GPtrArray) subprojects = g_ptr_array_new();
    g_autoptr(GHashTable) subproject_numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    g_autoptr(GArray) measurements = g_array_new(false, false, sizeof(BtMeasurement));
    g_autoptr(GArray) outputs = g_array_new(false, false, sizeof(BtOutput));
    g_autoptr(GArray) files = g_array_new(false, false, sizeof(BtFile));
    g_autoptr(GPtrArray) buffers = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) gathered = g_string_new(NULL);
    BtXmlReader reader = {
        .sink = sink,
        .part = BT_PART_INIT,
        .part_text = part_text,
        .details = json_object(),
        .subprojects = subprojects,
        .subproject_numbers = subproject_numbers,
        .labels = labels,
        .step_text = step_text,
        .measurements = measurements,
        .outputs = outputs,
        .files = files,
        .buffers = buffers,
        .gathered = gathered,
        .junit = junit,
    };
    bool read =
        bt_xml_walk(input, rules, most_bytes, &reader, error) && give_part(&reader, input, error);

    json_decref(reader.details);
    json_decref(reader.exact);
    return read;
}

/* An element that we do not know may yet be followed by a part that we do. */
static bool keep_or_read(BtInput *input, BtSink *sink, GError **error)
{
    const char *name = bt_input_name(input);
    g_autoptr(GString) all = bt_input_read_all(input, error);
    g_autoptr(BtInput) copy = all ? bt_input_from_memory(name, all->str, all->len, error) : NULL;

    if (!copy)
        return false;

    g_autoptr(BtCtestUnread) unread = bt_ctest_unread_find(copy);
    if (!unread) {
        g_autoptr(BtInput) again = bt_input_from_memory(name, all->str, all->len, error);
        return again && bt_ctest_read(again, roots, bt_limits.field_bytes, NULL, sink, error);
    }

    const BtFile file = {"part", unread->file_name, NULL, all->str, all->len};
    BtPart part = BT_PART_INIT;
    BtReceipt receipt;
    part.site = unread->site;
    part.name = unread->name;
    part.stamp = unread->stamp;
    return bt_ctest_keep_file(sink, part, &file, &receipt, error);
}

static bool read_document(BtInput *input, BtSink *sink, GError **error)
{
    g_autoptr(BtCtestUnread) unread = bt_ctest_unread_peek(input);

    return unread ? keep_or_read(input, sink, error)
                  : bt_ctest_read(input, roots, bt_limits.field_bytes, NULL, sink, error);
}

static bool recognises(const BtInput *input)
{
    return bt_xml_has_root(input, roots);
}

bool bt_ctest_is_done(const BtInput *input)
{
    return bt_xml_has_root(input, (const BtXmlRule[]){{"Done"}, {0}});
}

const BtFormat bt_format_ctest = {"CTest XML", recognises, read_document, BT_FORMAT_OWNER};
