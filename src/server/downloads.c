/* A build's files, at CDash's addresses and by name. Anyone who can submit chooses
 * their content, so a browser must never run it. */
#include "base/text.h"
#include "cdash/ids.h"
#include "server/route.h"
#include "views/choice.h"
#include "views/files.h"

#include <inttypes.h>
#include <string.h>

/* By content: the type that the sender declares is not trusted. */
static const char *image_type(const GString *bytes)
{
    if (g_str_has_prefix(bytes->str, "\x89PNG\r\n\x1a\n"))
        return "image/png";
    if (g_str_has_prefix(bytes->str, "\xff\xd8\xff"))
        return "image/jpeg";
    if (g_str_has_prefix(bytes->str, "GIF87a") || g_str_has_prefix(bytes->str, "GIF89a"))
        return "image/gif";
    if (bytes->len > 12 && g_str_has_prefix(bytes->str, "RIFF") &&
        memcmp(bytes->str + 8, "WEBP", 4) == 0)
        return "image/webp";
    if (g_str_has_prefix(bytes->str, "BM"))
        return "image/bmp";
    return NULL;
}

static void set_disposition(BtResponse *response, const char *how, const char *path)
{
    g_autofree char *slashed = g_strdelimit(g_strdup(path), "\\", '/');
    g_autofree char *name = g_path_get_basename(slashed);
    g_autofree char *encoded = g_uri_escape_string(name, NULL, false);
    g_autofree char *header = g_strdup_printf(
        "%s; filename=\"%s\"; filename*=UTF-8''%s", how,
        g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-+", '_'), encoded);

    bt_response_set_header(response, "Content-Disposition", header);
}

/* CDash's clients expect an attachment `as_sent`: in the archive that CTest made of it. */
static bool send_file(const BtCall *call, BtStore *store, const BtStoredFile *file, bool as_sent,
                      GError **error)
{
    bool is_archive = bt_file_is_archived(file);
    g_autoptr(GString) bytes = as_sent ? bt_store_read_blob(store, file->blob, error)
                                       : bt_read_original_file(store, file, &is_archive, error);

    if (!bytes || !bt_spool_write(call->response->body, bytes->str, bytes->len, error))
        return false;

    bool is_image = bt_equal(file->kind, "image");
    const char *raster = is_image ? image_type(bytes) : NULL;
    /* An <img> shows an SVG and runs none of its scripts. Opened directly it is a download, and
     * a browser that shows it anyway does so in the sandbox. */
    bool is_svg = is_image && !raster && g_str_has_prefix(bt_or(file->type, ""), "image/svg");
    const char *ending = is_archive                                        ? ".tgz"
                         : is_svg && !g_str_has_suffix(file->name, ".svg") ? ".svg"
                                                                           : "";
    g_autofree char *name = g_strconcat(file->name, ending, NULL);

    call->response->media_type =
        is_svg ? "image/svg+xml" : bt_or(raster, "application/octet-stream");
    set_disposition(call->response, raster ? "inline" : "attachment", name);
    bt_response_set_header(
        call->response, "Content-Security-Policy",
        is_svg ? "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
               : "default-src 'none'; sandbox");
    return true;
}

/* Zero matches any. */
typedef struct {
    int64_t build_id; /* BT_UNKNOWN: the one that has `file_id` */
    int64_t file_id, test_id;
    const char *kind;
    int64_t skipped; /* how many matches come before it */
    bool as_sent;
} Address;

static bool is_at(const BtStoredFile *file, const Address *address)
{
    return (!address->file_id || file->id == address->file_id) &&
           (!address->kind || bt_equal(file->kind, address->kind)) &&
           (!address->test_id ||
            (file->owner_kind == BT_STEP_TEST &&
             file->owner_position == bt_cdash_step_position(address->test_id)));
}

static bool fail_not_found(GError **error)
{
    return bt_fail(error, BT_ERROR_NOT_FOUND, "there is no such file; /api/files lists a build's");
}

static bool send_address(const BtCall *call, Address address, GError **error)
{
    g_autoptr(BtLease) lease = bt_call_lease(call, BT_STORE_READ, error);

    if (!lease ||
        (!bt_known(address.build_id) &&
         !bt_store_find_file_build(lease->store, address.file_id, &address.build_id, error)))
        return false;
    if (address.build_id <= 0)
        return fail_not_found(error);

    g_autoptr(BtBuild) build =
        bt_choose_build_by(lease->store, (BtBuildFilter){.id = address.build_id}, error);
    g_autoptr(GPtrArray) files = build ? bt_store_find_files(lease->store, build, error) : NULL;
    if (!files)
        return false;
    for (guint i = 0; i < files->len; i++) {
        if (is_at(files->pdata[i], &address) && address.skipped-- == 0)
            return send_file(call, lease->store, files->pdata[i], address.as_sent, error);
    }
    return fail_not_found(error);
}

static bool parse_id(const char *text, int64_t *id, GError **error)
{
    return (text && bt_parse_int(text, id) && *id > 0) || fail_not_found(error);
}

/* Of /WORD/BUILD/WORD/FILE. */
static bool parse_path(const char *path, int64_t *build_id, int64_t *file_id, GError **error)
{
    g_auto(GStrv) words = g_strsplit(path + 1, "/", 4);

    return parse_id(words[1], build_id, error) && parse_id(words[3], file_id, error);
}

static bool get_by_id(const BtCall *call, GError **error)
{
    Address address = {0};

    if (!parse_path(call->request->path, &address.build_id, &address.file_id, error))
        return false;
    address.build_id = bt_cdash_stored_id(address.build_id);
    return send_address(call, address, error);
}

static bool redirect(const BtCall *call, GError **error)
{
    int64_t build_id = 0;
    int64_t file_id = 0;

    if (!parse_path(call->request->path, &build_id, &file_id, error))
        return false;

    /* Relative, since a proxy may serve us under a prefix. */
    g_autofree char *path =
        g_strdup_printf("../../../builds/%" PRId64 "/files/%" PRId64, build_id, file_id);
    call->response->status = BT_HTTP_MOVED;
    bt_response_set_header(call->response, "Location", path);
    return true;
}

static bool get_image(const BtCall *call, GError **error)
{
    Address address = {.build_id = BT_UNKNOWN, .kind = "image"};

    return parse_id(call->request->path + strlen("/image/"), &address.file_id, error) &&
           send_address(call, address, error);
}

static bool get_attachment(const BtCall *call, GError **error)
{
    Address address = {.kind = "attachment", .as_sent = true};
    int64_t number = 0;

    if (!parse_id(bt_request_query(call->request, "buildtestid"), &address.test_id, error) ||
        !parse_id(bt_request_query(call->request, "fileid"), &number, error))
        return false;
    address.build_id = bt_cdash_step_build(address.test_id);
    address.skipped = number - 1;
    return send_address(call, address, error);
}

static bool get_by_name(const BtCall *call, GError **error)
{
    static const BtParamSpec query[] = {{"file", "NAME"}, {NULL}};
    g_autoptr(BtParams) params = bt_params_new("");

    bt_params_declare(params, query);
    bt_params_declare(params, bt_choice_params);
    if (!bt_request_read_params(call->request, params, BT_QUERY_REFUSE_UNKNOWN, error))
        return false;

    const char *name = bt_params_get(params, "file");
    if (!name)
        return bt_fail(error, BT_ERROR_USAGE, "give file=NAME; /api/files lists a build's");

    g_autoptr(BtLease) lease = bt_call_lease(call, BT_STORE_READ, error);
    g_autoptr(BtBuild) build =
        lease ? bt_choose_build(&(BtViewCall){lease->store, params}, error) : NULL;
    g_autoptr(GPtrArray) files = build ? bt_store_find_files(lease->store, build, error) : NULL;
    const BtStoredFile *file = files ? bt_choose_file(files, name, error) : NULL;
    return file && send_file(call, lease->store, file, false, error);
}

const BtRoute bt_route_file =
    BT_READ_ROUTE("/api/file", "/api/file", "Give a build's file by its name", get_by_name);
const BtRoute bt_route_file_by_id =
    BT_READ_ROUTE("/builds/*/files/*", "/builds/ID/files/ID", "Give a build's file", get_by_id);
const BtRoute bt_route_old_file = BT_READ_ROUTE("/build/*/file/*", "/build/ID/file/ID",
                                                "Redirect to /builds/ID/files/ID", redirect);
const BtRoute bt_route_image =
    BT_READ_ROUTE("/image/*", "/image/ID", "Give a test's image", get_image);
const BtRoute bt_route_attachment =
    BT_READ_ROUTE("*/api/v1/testDetails.php", "/api/v1/testDetails.php",
                  "Give a test's attached file", get_attachment);
