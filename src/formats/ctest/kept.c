#include "formats/ctest/kept.h"

#include "base/text.h"
#include "formats/ctest/reader.h"

#include <string.h>

void bt_ctest_unread_free(BtCtestUnread *unread)
{
    if (!unread)
        return;
    g_free(unread->file_name);
    g_free(unread->site);
    g_free(unread->name);
    g_free(unread->stamp);
    g_free(unread);
}

static char *copy_word(const BtXmlElement *element, const char *attribute)
{
    char *word = g_strdup(bt_xml_attribute(element, attribute));

    return word ? g_strstrip(word) : NULL;
}

static bool open_site(void *context, const BtXmlElement *element, GError **error G_GNUC_UNUSED)
{
    BtCtestUnread *unread = context;

    unread->site = copy_word(element, "Name");
    unread->name = copy_word(element, "BuildName");
    unread->stamp = copy_word(element, "BuildStamp");
    return true;
}

static bool open_child(void *context, const BtXmlElement *element, GError **error)
{
    BtCtestUnread *unread = context;

    if (bt_ctest_reads_part(element->name)) {
        g_clear_pointer(&unread->file_name, g_free);
        return bt_fail(error, BT_ERROR_INPUT, "this part has a reader");
    }
    if (!unread->file_name)
        unread->file_name = g_strconcat(element->name, ".xml", NULL);
    return true;
}

static const BtXmlRule site_rules[] = {{"Subproject"}, {"Labels"}, {"*", open_child}, {0}};
static const BtXmlRule roots[] = {{"Site", open_site, NULL, site_rules}, {0}};

BtCtestUnread *bt_ctest_unread_find(BtInput *input)
{
    g_autoptr(BtCtestUnread) unread = g_new0(BtCtestUnread, 1);
    g_autoptr(GError) stopped = NULL; /* what is not read need not be well formed */

    if (bt_xml_has_root(input, roots))
        bt_xml_walk(input, roots, unread, &stopped);
    return unread->file_name ? g_steal_pointer(&unread) : NULL;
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
    if (part.stamp)
        bt_ctest_read_stamp(&part);
    return sink->part(sink, &part, receipt, error);
}
