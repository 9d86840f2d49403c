/* Update.xml: the commit that was built, and the files that changed with it. */
#include "formats/ctest/reader.h"

#include "base/text.h"
#include "base/timestamp.h"
#include "formats/json.h"

#include <string.h>

enum { TYPE, STATUS, REVISION, PRIOR_REVISION, CHANGE_ID };
static const char *const detail_names[] = {"type", "status", "revision", "prior_revision",
                                           "change_id"};

static void close_detail(BtXmlReader *reader, const BtXmlElement *element)
{
    json_object_set_new(reader->details, detail_names[element->tag],
                        json_string(g_strstrip(element->text)));
}

static void open_file(BtXmlReader *reader, const BtXmlElement *element)
{
    bt_ctest_begin_record(reader, "files");
    json_object_set_new(reader->record, "status",
                        json_string(bt_ctest_snake_case(reader, element->name)));
}

static void describe_revision(const json_t *file, GStringChunk *texts, BtRevision *revision)
{
    const char *log = bt_json_nonempty(file, "log");
    const char *date =
        bt_or(bt_json_nonempty(file, "commit_date"), bt_json_nonempty(file, "checkin_date"));
    BtTimeSpan time;

    if (log)
        revision->subject = bt_nonempty(
            g_strstrip(g_string_chunk_insert_len(texts, log, (gssize)strcspn(log, "\n"))));
    /* Each version control system has its own spelling; the text stays in the details. */
    if (date && bt_time_parse_event(date, &time, NULL))
        revision->time_ms = time.start_ms;
}

void bt_ctest_read_revision(const json_t *details, GStringChunk *texts, BtRevision *revision)
{
    const char *sha = bt_json_nonempty(details, "revision");
    const json_t *files = json_object_get(details, "files");

    if (!sha || bt_equal(sha, "Unknown")) /* What CTest writes when the tool did not answer */
        return;
    revision->sha = sha;
    for (size_t i = 0; i < json_array_size(files); i++) {
        if (bt_equal(bt_json_nonempty(json_array_get(files, i), "revision"), sha)) {
            describe_revision(json_array_get(files, i), texts, revision);
            break;
        }
    }
}

void bt_ctest_close_update(BtXmlReader *reader, const BtXmlElement *element G_GNUC_UNUSED)
{
    bt_ctest_detail_list(reader, "files");
    bt_ctest_read_stamp(&reader->part);
    bt_ctest_read_revision(reader->details, reader->part_text, &reader->part.revision);
}

static const BtXmlRule file_rules[] = {
    {"Revisions"}, /* old clients repeat the file's history here */
    {"*", NULL, bt_ctest_record_text},
    {0},
};

static const BtXmlRule directory_rules[] = {
    {"Updated", open_file, NULL, file_rules},
    {"Modified", open_file, NULL, file_rules},
    {"Conflicting", open_file, NULL, file_rules},
    {0},
};

const BtXmlRule bt_ctest_update_rules[] = {
    BT_CTEST_TEXT("Site", bt_ctest_part_word, part.site),
    BT_CTEST_TEXT("BuildName", bt_ctest_part_word, part.name),
    BT_CTEST_TEXT("BuildStamp", bt_ctest_part_word, part.stamp),
    BT_CTEST_TEXT("StartTime", bt_ctest_epoch, part.start_ms),
    BT_CTEST_TEXT("EndTime", bt_ctest_epoch, part.end_ms),
    BT_CTEST_TEXT("UpdateCommand", bt_ctest_part_text, part.line),
    {"UpdateType", NULL, close_detail, NULL, TYPE},
    {"UpdateReturnStatus", NULL, close_detail, NULL, STATUS},
    {"Revision", NULL, close_detail, NULL, REVISION},
    {"PriorRevision", NULL, close_detail, NULL, PRIOR_REVISION},
    {"ChangeId", NULL, close_detail, NULL, CHANGE_ID},
    {"Directory", NULL, NULL, directory_rules},
    {"ElapsedMinutes", NULL, bt_ctest_elapsed_minutes},
    BT_CTEST_EXACT,
    {0},
};
