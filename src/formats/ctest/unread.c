#include "formats/ctest/unread.h"

#include "base/limits.h"
#include "formats/ctest/reader.h"

#include <string.h>

void bt_ctest_unread_free(BtCtestUnread *unread)
{
    g_free(unread->file_name);
    g_free(unread->site);
    g_free(unread->name);
    g_free(unread->stamp);
    g_free(unread);
}

static void open_site(BtXmlReader *reader, const BtXmlElement *element)
{
    reader->unread->site = g_strdup(bt_ctest_keep_word(reader, bt_xml_attribute(element, "Name")));
    reader->unread->name =
        g_strdup(bt_ctest_keep_word(reader, bt_xml_attribute(element, "BuildName")));
    reader->unread->stamp =
        g_strdup(bt_ctest_keep_word(reader, bt_xml_attribute(element, "BuildStamp")));
}

static void open_child(BtXmlReader *reader, const BtXmlElement *element)
{
    BtCtestUnread *unread = reader->unread;

    if (bt_ctest_reads_part(element->name)) {
        g_clear_pointer(&unread->file_name, g_free);
        bt_fail(element->error, BT_ERROR_INPUT, "this part has a reader");
    } else if (!unread->file_name) {
        unread->file_name = g_strconcat(element->name, ".xml", NULL);
    }
}

static const BtXmlRule site_rules[] = {{"Subproject"}, {"Labels"}, {"*", open_child}, {0}};
static const BtXmlRule roots[] = {{"Site", open_site, NULL, site_rules}, {0}};

BtCtestUnread *bt_ctest_unread_find(BtInput *input)
{
    g_autoptr(BtCtestUnread) unread = g_new0(BtCtestUnread, 1);
    g_autoptr(GStringChunk) words = g_string_chunk_new(1);
    g_autoptr(GError) stopped = NULL; /* what is not read need not be well formed */

    if (bt_xml_has_root(input, roots))
        bt_xml_walk(input, roots, bt_limits.field_bytes,
                    &(BtXmlReader){.part_text = words, .unread = unread}, &stopped);
    return unread->file_name ? g_steal_pointer(&unread) : NULL;
}

BtCtestUnread *bt_ctest_unread_peek(const BtInput *input)
{
    size_t size;
    const char *head = bt_input_head(input, &size);
    g_autoptr(BtInput) copy = bt_input_from_memory(bt_input_name(input), head, size, NULL);

    return copy ? bt_ctest_unread_find(copy) : NULL;
}

bool bt_ctest_keep_file(BtSink *sink, BtPart part, const BtFile *file, BtReceipt *receipt,
                        GError **error)
{
    g_autoptr(BtDigester) digester = bt_digester_new();

    if (file) {
        bt_digester_add(digester, file->name, strlen(file->name) + 1);
        bt_digester_add(digester, file->bytes, file->size);
        sink->file(sink, file);
    }
    part.kind = "upload";
    part.merge = BT_MERGE_APPEND;
    part.digest = bt_digester_get(digester);
    bt_ctest_read_stamp(&part);
    return sink->part(sink, &part, receipt, error);
}
