/* The files of the build, for Notes.xml and Upload.xml, and those of its steps. */
#include "export/ctest/writer.h"

static void *owner_key(BtStepKind kind, int64_t position)
{
    return GSIZE_TO_POINTER((size_t)position * BT_STEP_KINDS + kind);
}

void bt_ctest_index_files(BtCtestWriter *writer)
{
    for (guint i = 0; i < writer->files->len; i++) {
        BtStoredFile *file = writer->files->pdata[i];
        if (file->owner_kind == BT_STEP_BUILD)
            continue;

        void *key = owner_key(file->owner_kind, file->owner_position);
        if (!g_hash_table_contains(writer->step_files, key))
            g_hash_table_insert(writer->step_files, key, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(writer->step_files, key), file);
    }
}

/* The bytes are the caller's. There are none after a failure. */
static BtFile load_file(BtCtestWriter *writer, const BtStoredFile *stored)
{
    GString *bytes =
        writer->error ? NULL : bt_store_read_blob(writer->store, stored->blob, &writer->error);
    BtFile file = {stored->kind, stored->name, stored->type, .subproject = stored->subproject};

    file.size = bytes ? bytes->len : 0;
    file.bytes = bytes ? g_string_free(bytes, false) : NULL;
    return file;
}

static void clear_file(void *file)
{
    g_free((void *)((BtFile *)file)->bytes);
}

GArray *bt_ctest_load_files(BtCtestWriter *writer, BtStepKind kind, int64_t position)
{
    const GPtrArray *stored = g_hash_table_lookup(writer->step_files, owner_key(kind, position));
    GArray *files = g_array_new(false, false, sizeof(BtFile));

    g_array_set_clear_func(files, clear_file);
    for (guint i = 0; stored && i < stored->len; i++) {
        BtFile file = load_file(writer, stored->pdata[i]);
        /* It would get that of a part which names only one. */
        if (!file.subproject && writer->subprojects->len == 1)
            file.subproject = "";
        g_array_append_val(files, file);
    }
    return files;
}

static bool belongs(const BtStoredFile *file, bool in_notes)
{
    return file->owner_kind == BT_STEP_BUILD && bt_equal(file->kind, "note") == in_notes;
}

bool bt_ctest_has_files(const BtCtestWriter *writer, bool notes)
{
    for (guint i = 0; i < writer->files->len; i++) {
        if (belongs(writer->files->pdata[i], notes))
            return true;
    }
    return false;
}

static void put_note(BtCtestWriter *writer, const BtFile *file)
{
    GString *xml = writer->xml;
    BtFile shown = {"note", file->name, NULL, file->bytes, file->size};

    bt_ctest_put_attribute(g_string_append(xml, "<Note"), "Name", file->name);
    bt_ctest_put_number(g_string_append(xml, ">\n"), "Time", writer->part->start_ms / 1000);
    bt_ctest_put_bytes(xml, "Text", file->bytes, file->size);
    bt_ctest_append_exact(xml, BT_RECORD_FILE, &shown, file, false);
    g_string_append(xml, "</Note>\n");
}

static void put_upload(BtCtestWriter *writer, const BtFile *file)
{
    GString *xml = writer->xml;
    g_autofree char *name = g_strdelimit(g_strdup(bt_or(file->name, "file")), "/\\", '_');
    BtFile shown = {g_str_has_suffix(name, ".url") ? "url" : "upload", name, NULL, file->bytes,
                    file->size};

    bt_ctest_put_attribute(g_string_append(xml, "<File"), "filename", name);
    g_string_append(xml, ">\n<Content encoding=\"base64\">");
    bt_ctest_put_base64(xml, file->bytes, file->size);
    g_string_append(xml, "</Content>\n");
    bt_ctest_append_exact(xml, BT_RECORD_FILE, &shown, file, false);
    g_string_append(xml, "</File>\n");
}

static void write_files(BtCtestWriter *writer, bool notes)
{
    for (guint i = 0; i < writer->files->len && bt_ctest_flush(writer, false); i++) {
        if (!belongs(writer->files->pdata[i], notes))
            continue;

        BtFile file = load_file(writer, writer->files->pdata[i]);
        (notes ? put_note : put_upload)(writer, &file);
        clear_file(&file);
    }
}

void bt_ctest_write_notes(BtCtestWriter *writer)
{
    write_files(writer, true);
}

void bt_ctest_write_uploads(BtCtestWriter *writer)
{
    write_files(writer, false);
}
