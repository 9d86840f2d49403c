/* Notes.xml and Upload.xml, which both carry files of the build. */
#include "formats/ctest/reader.h"

#include "base/text.h"

static void close_content(BtXmlReader *reader, const BtXmlElement *element)
{
    BtFile *file = &reader->file;

    if (!bt_ctest_decode(reader, element, &file->bytes, &file->size, NULL))
        g_prefix_error(element->error, "file '%s': ", file->name);
}

static void close_file(BtXmlReader *reader, const BtXmlElement *element)
{
    BtFile *file = &reader->file;

    if (!bt_ctest_make_exact(reader, BT_RECORD_FILE, file, element->error))
        return;

    const char *address = file->bytes;
    while (bt_equal(file->kind, "url") && file->size && g_ascii_isspace(address[file->size - 1]))
        file->size--;
    reader->sink->file(reader->sink, file);
}

static void open_note(BtXmlReader *reader, const BtXmlElement *element)
{
    const char *name = bt_or(bt_xml_attribute(element, "Name"), "note");

    bt_ctest_begin_record(reader, "notes");
    json_object_set_new(reader->record, "name", json_string(name));
    reader->file = (BtFile){.kind = "note", .name = bt_ctest_keep(reader, name), .bytes = ""};
}

static void open_upload(BtXmlReader *reader, const BtXmlElement *element)
{
    const char *name = bt_or(bt_xml_attribute(element, "filename"), "");

    while (strpbrk(name, "/\\")) /* the client may run on Windows */
        name = strpbrk(name, "/\\") + 1;
    if (!*name)
        bt_fail(element->error, BT_ERROR_INPUT, "an uploaded <File> has no filename");
    bt_ctest_begin_step(reader);
    reader->file = (BtFile){.kind = g_str_has_suffix(name, ".url") ? "url" : "upload",
                            .name = bt_ctest_keep(reader, name),
                            .bytes = ""};
}

static const BtXmlRule note_rules[] = {
    {"Text", bt_ctest_read_encoding, close_content},
    {"Time", NULL, bt_ctest_record_text},
    {"DateTime", NULL, bt_ctest_record_text},
    BT_CTEST_EXACT,
    {0},
};

static const BtXmlRule upload_rules[] = {
    {"Content", bt_ctest_read_encoding, close_content},
    BT_CTEST_EXACT,
    {0},
};

const BtXmlRule bt_ctest_notes_rules[] = {{"Note", open_note, close_file, note_rules}, {0}};
const BtXmlRule bt_ctest_upload_rules[] = {{"File", open_upload, close_file, upload_rules}, {0}};
