/* Decides which of CTest's parts a build has, and gives each its root. */
#include "export/export.h"

#include "base/file.h"
#include "base/log.h"
#include "export/ctest/writer.h"
#include "formats/json_read.h"

#include <string.h>

typedef enum { UPDATE, CONFIGURE, BUILD, TEST, NOTES, UPLOAD, DONE, KINDS } Kind;

static const struct {
    const char *kind, *file, *element;
    void (*write)(BtCtestWriter *writer);
} documents[KINDS] = {
    {"update", "Update.xml", "Update", bt_ctest_write_update},
    {"configure", "Configure.xml", "Configure", bt_ctest_write_configure},
    {"build", "Build.xml", "Build", bt_ctest_write_build},
    {"test", "Test.xml", "Testing", bt_ctest_write_testing},
    {"notes", "Notes.xml", "Notes", bt_ctest_write_notes},
    {"upload", "Upload.xml", "Upload", bt_ctest_write_uploads},
    {"done", "Done.xml", "Done", bt_ctest_write_done},
};

typedef struct {
    BtCtestWriter *writer;
    BtPart parts[KINDS]; /* exactly as they are to be stored */
    bool wanted[KINDS];
    GString *configure_log;
    const char *stamp; /* of CTest's form */
    Kind current;
} Export;

/* What CTest has no part for belongs to the build step. */
static Kind kind_of(const BtStoredPart *part)
{
    static const char *const of_tests[] = {"junit", "benchmarks", "joined tests", NULL};

    for (Kind kind = 0; kind < KINDS; kind++) {
        if (bt_equal(part->kind, documents[kind].kind))
            return kind;
    }
    return g_strv_contains(of_tests, part->kind) ? TEST : BUILD;
}

static void add_subproject(GPtrArray *subprojects, char *name)
{
    if (!g_ptr_array_find_with_equal_func(subprojects, name, g_str_equal, NULL))
        g_ptr_array_add(subprojects, name);
}

/* All the stored parts of one kind become one. */
static bool fold_part(Export *self, const BtStoredPart *stored, GError **error)
{
    Kind kind = kind_of(stored);
    BtPart *part = &self->parts[kind];

    self->wanted[kind] = true;
    bt_part_extend(part, stored->start_ms, stored->end_ms);
    part->line = bt_or(stored->line, part->line);
    if (bt_equal(stored->kind, documents[kind].kind))
        part->details = stored->details;
    for (char **name = stored->subprojects; *name; name++)
        add_subproject(self->writer->subprojects, *name);
    if (kind != CONFIGURE)
        return true;
    if (!bt_known(part->exit_code) || part->exit_code == 0)
        part->exit_code = stored->exit_code;

    g_autofree char *log = bt_store_read_text(self->writer->store, stored->log_blob, error);
    part->log = g_string_append(self->configure_log, bt_or(log, ""))->str;
    part->log = bt_nonempty(part->log);
    return log != NULL;
}

static bool note_command(void *context, const BtCommand *command)
{
    Export *self = context;

    self->wanted[bt_ctest_is_configuring(command) ? CONFIGURE : BUILD] = true;
    return !self->wanted[CONFIGURE] || !self->wanted[BUILD];
}

static bool plan(Export *self, const GPtrArray *stored, const BtRevision *revision, GError **error)
{
    const BtBuild *build = self->writer->build;
    BtPart common = BT_PART_INIT;

    common.project = build->project;
    common.site = build->site;
    common.name = build->name;
    common.stamp = build->stamp;
    common.group = build->group;
    common.branch = build->branch;
    common.default_branch = build->was_default ? build->branch : NULL;
    common.nominal_start_ms = bt_known(build->end_ms) ? build->nominal_ms : build->start_ms;
    common.seconds = build->seconds;
    for (Kind kind = 0; kind < KINDS; kind++)
        self->parts[kind] = common;
    for (guint i = 0; i < stored->len; i++) {
        if (!fold_part(self, stored->pdata[i], error))
            return false;
    }
    if (!bt_store_each_command(self->writer->store, build, 0, note_command, self, error))
        return false;

    bool *wanted = self->wanted;
    wanted[UPDATE] |= build->commit != NULL;
    wanted[TEST] |= build->tests > 0;
    wanted[NOTES] = bt_ctest_has_files(self->writer, true);
    wanted[UPLOAD] = bt_ctest_has_files(self->writer, false);
    wanted[DONE] = build->finished;
    wanted[BUILD] |=
        build->sections + build->targets + build->errors + build->warnings > 0 ||
        !(wanted[CONFIGURE] || wanted[TEST] || wanted[NOTES] || wanted[UPLOAD] || wanted[UPDATE]);
    self->parts[UPDATE].revision = *revision;

    /* One part says the rest of what is known of the whole build. */
    Kind first = wanted[BUILD] ? BUILD : wanted[CONFIGURE] ? CONFIGURE : UPDATE;
    while (!wanted[first])
        first++;
    BtPart *part = &self->parts[first];
    part->exit_code = build->exit_code;
    part->failed = build->failed;
    part->spec = build->spec;
    part->pipeline_id = build->pipeline_id;
    part->url = build->url;
    part->runner = build->runner;
    part->queue_seconds = build->queue_seconds;
    part->host = build->host;
    return true;
}

static void put_host(GString *xml, const char *host)
{
    static const char *const ours[] = {"Name",      "BuildName", "BuildStamp",
                                       "Generator", "Append",    NULL};
    g_autoptr(json_t) attributes = bt_json_parse_own(host);

    for (void *at = json_object_iter(attributes); at; at = json_object_iter_next(attributes, at)) {
        const char *name = json_object_iter_key(at);
        const char *text = json_string_value(json_object_iter_value(at));

        if (text && g_ascii_isupper(*name) && !g_strv_contains(ours, name) &&
            !name[strspn(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS)])
            bt_ctest_put_attribute(xml, name, text);
    }
}

static void open_site(const Export *self)
{
    const BtCtestWriter *writer = self->writer;
    GString *xml = g_string_append(writer->xml, "<Site");

    bt_ctest_put_attribute(xml, "BuildName", writer->build->name);
    bt_ctest_put_attribute(xml, "BuildStamp", self->stamp);
    bt_ctest_put_attribute(xml, "Name", writer->build->site);
    bt_ctest_put_attribute(xml, "Generator", "buildtrend-" BT_VERSION);
    if (self->current < NOTES)
        put_host(xml, writer->build->host);
    g_string_append(xml, ">\n");
    for (guint i = 0; self->current < NOTES && i < writer->subprojects->len; i++) {
        bt_ctest_put_attribute(g_string_append(xml, "<Subproject"), "name",
                               writer->subprojects->pdata[i]);
        bt_ctest_put_element(g_string_append(xml, ">\n"), "Label", writer->subprojects->pdata[i]);
        g_string_append(xml, "</Subproject>\n");
    }
}

/* States all that the reader might work out otherwise, and all that XML has no place for. */
static void put_exact_part(GString *xml, const BtPart *exact)
{
    BtPart read = BT_PART_INIT;

    read.line = exact->line;
    read.log = exact->log;
    read.host = read.details = read.revision.subject = BT_CTEST_INFERRED;
    read.start_ms = read.end_ms = read.nominal_start_ms = read.revision.time_ms = -1;
    read.exit_code = bt_known(exact->exit_code) ? BT_UNKNOWN : 0;
    read.failed = !exact->failed;
    bt_ctest_append_exact(xml, BT_RECORD_PART, &read, exact, false);
}

static bool write_document(void *context, const BtTempFile *draft, GError **error)
{
    Export *self = context;
    BtCtestWriter *writer = self->writer;
    const char *element = documents[self->current].element;
    bool in_site = self->current != UPDATE && self->current != DONE;
    GString *xml = g_string_assign(writer->xml, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    BtPart shown = self->parts[self->current];

    shown.stamp = self->stamp;
    if (!bt_known(shown.start_ms))
        shown.start_ms = self->current == DONE ? MAX(writer->build->end_ms, writer->build->start_ms)
                                               : writer->build->start_ms;
    if (!bt_known(shown.end_ms) && self->current == BUILD && shown.seconds > 0)
        shown.end_ms = bt_time_after(shown.start_ms, shown.seconds);
    if (bt_known(shown.end_ms))
        shown.end_ms = MAX(shown.end_ms, shown.start_ms);
    writer->part = &shown;
    writer->fd = draft->fd;
    writer->name = draft->name;

    if (in_site)
        open_site(self);
    g_string_append_printf(
        xml, "<%s%s>\n", element,
        self->current == UPDATE ? " mode=\"Client\" Generator=\"buildtrend-" BT_VERSION "\"" : "");
    documents[self->current].write(writer);
    if (in_site)
        g_string_append_printf(xml, "</%s>\n", element);
    put_exact_part(xml, &self->parts[self->current]);
    g_string_append_printf(xml, "</%s>\n", in_site ? "Site" : element);
    writer->part = NULL;
    if (bt_ctest_flush(writer, true))
        return true;
    g_propagate_error(error, g_steal_pointer(&writer->error));
    return false;
}

static bool write_documents(Export *self, const char *folder, GError **error)
{
    if (!bt_file_make_folder(folder, error))
        return false;
    for (self->current = 0; self->current < KINDS; self->current++) {
        g_autofree char *path = g_build_filename(folder, documents[self->current].file, NULL);

        if (!self->wanted[self->current] && g_file_test(path, G_FILE_TEST_EXISTS))
            bt_warn("%s does not belong to this build; remove it before you submit the folder",
                    path);
        if (!self->wanted[self->current])
            continue;
        if (!bt_file_replace_with(path, write_document, self, false, error))
            return false;
        bt_note("wrote %s", path);
    }
    return true;
}

/* CDash takes the group from the stamp, which only CTest's own builds have in that form. */
static char *ctest_stamp(const BtBuild *build)
{
    bool dated = g_regex_match_simple("^\\d{8}-\\d{4}-", build->stamp, 0, 0);
    g_autofree char *minute = dated ? g_strndup(build->stamp, strlen("YYYYMMDD-HHMM"))
                                    : bt_time_format(build->start_ms, "%Y%m%d-%H%M");

    return g_strconcat(minute, "-", build->group, NULL);
}

static GPtrArray *find_revisions(BtStore *store, const BtBuild *build, GError **error)
{
    g_autoptr(BtJob) job = bt_store_job_of(store, build, error);

    return job ? bt_store_find_revisions(store, job->project_id, error) : NULL;
}

bool bt_export_ctest(BtStore *store, const BtBuild *build, const char *path, GError **error)
{
    g_autoptr(GPtrArray) parts =
        bt_store_find_parts(store, &(BtBuildFilter){.id = build->id}, error);
    g_autoptr(GPtrArray) files = parts ? bt_store_find_files(store, build, error) : NULL;
    g_autoptr(GPtrArray) revisions = files ? find_revisions(store, build, error) : NULL;
    g_autoptr(GHashTable) step_files =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) subprojects = g_ptr_array_new();
    g_autoptr(GString) xml = g_string_new(NULL);
    g_autoptr(GString) configure_log = g_string_new(NULL);
    g_autofree char *stamp = ctest_stamp(build);
    BtCtestWriter writer = {store, build, files, step_files, subprojects, .xml = xml};
    Export self = {&writer, .configure_log = configure_log, .stamp = stamp};
    BtRevision revision = BT_REVISION_INIT;

    if (!revisions)
        return false;
    for (guint i = 0; i < revisions->len; i++) {
        const BtRevision *known = revisions->pdata[i];
        if (bt_equal(known->sha, build->commit))
            revision = *known;
    }
    bt_ctest_index_files(&writer);
    return plan(&self, parts, &revision, error) && write_documents(&self, path, error);
}
