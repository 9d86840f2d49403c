#include "server/upload.h"

#include "base/limits.h"
#include "base/text.h"
#include "formats/ctest/unread.h"
#include "formats/formats.h"
#include "formats/json_write.h"
#include "formats/xml.h"
#include "views/choice.h"

#include <inttypes.h>
#include <string.h>

static bool keep(BtStore *store, BtPart part, const BtFile *file, int64_t *build_id, GError **error)
{
    g_autoptr(BtSink) sink = bt_store_sink_new(store);
    BtReceipt receipt;
    bool ok = bt_ctest_keep_file(sink, part, file, &receipt, error);

    if (!bt_sink_finish(sink, ok, error))
        return false;
    *build_id = receipt.build_id;
    return true;
}

static bool keep_body(const BtCall *call, BtStore *store, BtPart part, BtFile file,
                      int64_t *build_id, GError **error)
{
    if (bt_spool_size(call->request->body) > bt_limits.field_bytes)
        return bt_fail(error, BT_ERROR_LIMIT, "%s is longer than the limit of %" PRId64 " bytes",
                       file.name, bt_limits.field_bytes);

    g_autoptr(GString) body =
        bt_spool_head(call->request->body, (size_t)bt_spool_size(call->request->body), error);

    if (!body)
        return false;
    file.bytes = body->str;
    file.size = body->len;
    return keep(store, part, &file, build_id, error);
}

static bool find_or_make_build(BtStore *store, BtPart part, int64_t *build_id, GError **error)
{
    const BtBuildFilter job = {.project = part.project, .site = part.site, .name = part.name};
    g_autoptr(GPtrArray) builds = bt_store_find_builds(store, &job, error);

    if (!builds)
        return false;
    for (guint i = 0; i < builds->len; i++) {
        const BtBuild *build = builds->pdata[i];
        if (bt_equal(build->stamp, part.stamp))
            *build_id = MAX(*build_id, build->id);
    }
    return bt_known(*build_id) || keep(store, part, NULL, build_id, error);
}

/* Takes `answer`. */
static bool reply_with(const BtCall *call, json_t *answer, GError **error)
{
    g_autoptr(GString) json = g_string_new(NULL);

    bt_json_append_in_order(json, answer);
    json_decref(answer);
    return bt_response_set_text(call->response, BT_MEDIA_JSON, g_string_append_c(json, '\n')->str,
                                error);
}

static bool announce(const BtCall *call, BtStore *store, GError **error)
{
    g_autoptr(GHashTable) form = bt_call_read_form(call, error);
    BtPart part = BT_PART_INIT;
    int64_t build_id = BT_UNKNOWN;

    if (!form)
        return false;
    part.project = bt_or(g_hash_table_lookup(form, "project"),
                         bt_or(bt_request_query(call->request, "project"), "default"));
    part.site = bt_or(g_hash_table_lookup(form, "site"), "default");
    part.name = bt_or(g_hash_table_lookup(form, "build"), "default");
    part.stamp = bt_nonempty(g_hash_table_lookup(form, "stamp"));
    if (!part.stamp)
        return bt_fail(error, BT_ERROR_INPUT, "the upload has no stamp; call ctest_start() first");
    if (!find_or_make_build(store, part, &build_id, error))
        return false;

    /* Always ask for the file: its name comes only with its bytes. */
    return reply_with(
        call,
        json_pack("{si sI s[i]}", "status", 0, "buildid", (json_int_t)build_id, "datafilesmd5", 0),
        error);
}

static bool receive(const BtCall *call, BtStore *store, GError **error)
{
    static const BtParamSpec query[] = {
        {"buildid", "ID"}, {"filename", "NAME"}, {"type", "TYPE"}, {NULL}};
    g_autoptr(BtParams) params = bt_params_new("");
    int64_t id = BT_UNKNOWN;

    bt_params_declare(params, query);
    if (!bt_request_read_params(call->request, params, BT_QUERY_SKIP_UNKNOWN, error) ||
        !bt_params_get_int(params, "buildid", 1, INT64_MAX, &id, error))
        return false;

    g_autoptr(BtBuild) build = bt_choose_build_by(store, (BtBuildFilter){.id = id}, error);
    if (!build)
        return false;

    BtPart part = BT_PART_INIT;
    const BtFile file = {.kind = "upload",
                         .name = bt_or(bt_params_get(params, "filename"), "upload"),
                         .type = bt_params_get(params, "type")};
    part.project = build->project;
    part.build_id = build->id;
    return keep_body(call, store, part, file, &id, error) &&
           reply_with(call, json_pack("{si}", "status", 0), error);
}

static bool is_announcement(const BtRequest *request)
{
    g_autoptr(GString) head = bt_equal(request->method, "POST")
                                  ? bt_spool_head(request->body, BT_MAX_FORM_BYTES, NULL)
                                  : NULL;

    /* The media type cannot tell: curl gives a form's to any body. */
    return head && g_ascii_isalpha(head->str[0]) && strstr(head->str, "&datafilesmd5");
}

bool bt_upload_is_handshake(const BtRequest *request)
{
    return bt_request_query(request, "buildid") || is_announcement(request);
}

bool bt_upload_answer(const BtCall *call, GError **error)
{
    g_autoptr(BtLease) lease = bt_call_lease(call, BT_STORE_WRITE, error);

    if (!lease)
        return false;
    return bt_request_query(call->request, "buildid") ? receive(call, lease->store, error)
                                                      : announce(call, lease->store, error);
}

/* ctest_submit(FILES) names the build only in FileName: SITE___BUILD___STAMP___XML___NAME. */
static BtCtestUnread *find_in_file_name(const char *file_name)
{
    enum { SITE, BUILD, STAMP, MARK, NAME, FIELDS };
    g_auto(GStrv) fields = g_strsplit(file_name, "___", FIELDS);

    /* A damaged part must be refused, not stored as a file. */
    if (g_strv_length(fields) != FIELDS || !bt_equal(fields[MARK], "XML") ||
        g_strv_contains(BT_CHOICES("Update.xml", "Configure.xml", "Build.xml", "Test.xml",
                                   "Notes.xml", "Upload.xml", "Done.xml"),
                        fields[NAME]))
        return NULL;

    BtCtestUnread *unread = g_new(BtCtestUnread, 1);
    *unread = (BtCtestUnread){g_strdup(fields[NAME]), g_strdup(fields[SITE]),
                              g_strdup(fields[BUILD]), g_strdup(fields[STAMP])};
    return unread;
}

bool bt_upload_take_unread(const BtCall *call, const BtImportOptions *options, bool *taken,
                           int64_t *build_id, GError **error)
{
    static const BtXmlRule project_root[] = {{"Project"}, {0}};
    g_autofree char *sent_name =
        g_utf8_make_valid(bt_or(bt_request_query(call->request, "FileName"), ""), -1);
    g_autoptr(BtInput) input = bt_input_from_spool(sent_name, call->request->body, NULL);

    /* A list of subprojects belongs to no build, and each part names its own. */
    *taken = input && bt_xml_has_root(input, project_root);
    if (*taken)
        return true;

    g_autoptr(BtCtestUnread) named = find_in_file_name(sent_name);
    bool has_format = input && bt_format_of(input);
    g_autoptr(BtCtestUnread) stated = has_format ? bt_ctest_unread_find(input) : NULL;
    const BtCtestUnread *unread = has_format ? stated : named;
    if (!unread)
        return true;

    BtPart part = BT_PART_INIT;
    const BtFile file = {.kind = "part", .name = (named ? named : unread)->file_name};
    part.project = options->project;
    part.branch = options->branch;
    part.revision.sha = options->commit;
    part.site = bt_or(stated ? stated->site : NULL, bt_or(options->fallback.site, unread->site));
    part.name = bt_or(stated ? stated->name : NULL, bt_or(options->fallback.name, unread->name));
    part.stamp =
        bt_or(stated ? stated->stamp : NULL, bt_or(options->fallback.stamp, unread->stamp));
    *taken = true;

    g_autoptr(BtLease) lease = bt_call_lease(call, BT_STORE_WRITE, error);
    return lease && keep_body(call, lease->store, part, file, build_id, error);
}
