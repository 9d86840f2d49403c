/* Labels, and the subprojects that they assign steps to. */
#include "formats/ctest/reader.h"

#include "base/text.h"

static void close_label(BtXmlReader *reader, const BtXmlElement *element)
{
    if (*g_strstrip(element->text) && bt_ctest_has_room(reader, element))
        g_ptr_array_add(reader->labels,
                        g_string_chunk_insert_const(reader->part_text, element->text));
}

static void close_part_label(BtXmlReader *reader, const BtXmlElement *element)
{
    if (*g_strstrip(element->text))
        json_array_append_new(bt_ctest_detail_list(reader, "labels"), json_string(element->text));
}

void bt_ctest_open_subproject(BtXmlReader *reader, const BtXmlElement *element)
{
    const char *name = bt_nonempty(bt_xml_attribute(element, "name"));

    if (!name)
        bt_fail(element->error, BT_ERROR_INPUT, "a <Subproject> has no name");
    reader->last_subproject = g_string_chunk_insert(reader->part_text, bt_or(name, ""));
    g_ptr_array_add(reader->subprojects, (char *)reader->last_subproject);
}

static void close_subproject_label(BtXmlReader *reader, const BtXmlElement *element)
{
    char *label = g_string_chunk_insert_const(reader->part_text, g_strstrip(element->text));

    if (!g_hash_table_contains(reader->subproject_numbers, label))
        g_hash_table_insert(reader->subproject_numbers, label,
                            GUINT_TO_POINTER(reader->subprojects->len));
}

const BtXmlRule bt_ctest_label_rules[] = {{"Label", NULL, close_label}, {0}};
const BtXmlRule bt_ctest_part_label_rules[] = {{"Label", NULL, close_part_label}, {0}};
const BtXmlRule bt_ctest_subproject_rules[] = {{"Label", NULL, close_subproject_label}, {0}};

const char *const *bt_ctest_list(GPtrArray *list)
{
    g_ptr_array_add(list, NULL);
    g_ptr_array_set_size(list, (int)list->len - 1);
    return (const char *const *)list->pdata;
}

const char *bt_ctest_sole_subproject(const BtXmlReader *reader)
{
    bool sole = reader->subprojects->len == 1 && !g_hash_table_size(reader->subproject_numbers);

    return sole ? reader->subprojects->pdata[0] : NULL;
}

const char *bt_ctest_labelled_subproject(const BtXmlReader *reader)
{
    guint first = G_MAXUINT;

    for (guint i = 0; i < reader->labels->len; i++) {
        guint number = GPOINTER_TO_UINT(
            g_hash_table_lookup(reader->subproject_numbers, reader->labels->pdata[i]));
        if (number)
            first = MIN(first, number);
    }
    return first == G_MAXUINT ? bt_ctest_sole_subproject(reader)
                              : reader->subprojects->pdata[first - 1];
}
