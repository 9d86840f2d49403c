#include "cdash/import/source.h"

#include "base/limits.h"
#include "cdash/import/fields.h"
#include "formats/json_read.h"
#include "formats/json_write.h"
#include "net/client.h"
#include "net/transfer.h"
#include "net/url.h"

struct BtCdashSource {
    BtClient *client;
    char *url, *token;
    char *where;        /* the URL, fit for messages */
    GHashTable *fields; /* the set of "Type.field" that it has */
};

void bt_cdash_source_free(BtCdashSource *source)
{
    g_clear_pointer(&source->client, bt_client_free);
    g_hash_table_unref(source->fields);
    g_free(source->url);
    g_free(source->token);
    g_free(source->where);
    g_free(source);
}

/* A server may quote the token that it refuses. */
static void fail_with_server_message(const BtCdashSource *source, const char *words, GError **error)
{
    g_auto(GStrv) pieces = source->token ? g_strsplit(words, source->token, -1) : NULL;
    g_autofree char *masked = pieces ? g_strjoinv("***", pieces) : g_strdup(words);
    g_autofree char *shortened = bt_text_shorten(masked, 300);
    g_autoptr(GString) shown = g_string_new(NULL);

    bt_append_printable(shown, shortened);
    bt_fail(error, BT_ERROR_INPUT, "%s: CDash returned an error: %s", source->where, shown->str);
}

bool bt_cdash_source_fail_not_cdash(const BtCdashSource *source, GError **error)
{
    return bt_fail(error, BT_ERROR_INPUT,
                   "%s: the response is not from CDash's GraphQL API; check the address",
                   source->where);
}

static bool check_status(const BtCdashSource *source, const BtReply *reply, GError **error)
{
    g_autoptr(GError) refusal = NULL;

    if (bt_reply_check(reply, &refusal))
        return true;
    return bt_fail(error, refusal->code, "%s; %s", refusal->message,
                   refusal->code != BT_ERROR_DENIED
                       ? "check the address, and that this CDash has a GraphQL API"
                   : source->token ? "check the token"
                                   : "give a token in BUILDTREND_CDASH_TOKEN");
}

json_t *bt_cdash_source_query(BtCdashSource *source, const char *query, GError **error)
{
    g_autoptr(GString) text = g_string_new("{\"query\":");
    g_autoptr(BtSpool) body = bt_spool_new();
    const BtClientRequest request = {.method = "POST",
                                     .url = source->url,
                                     .body = body,
                                     .media_type = "application/json",
                                     .max_bytes = bt_limits.field_bytes};

    bt_json_append_value(text, bt_text(query));
    g_string_append_c(text, '}');
    if (!bt_spool_write(body, text->str, text->len, error))
        return NULL;
    g_autoptr(BtReply) reply = bt_client_send(source->client, &request, error);
    g_autoptr(GString) sent =
        reply && check_status(source, reply, error) ? bt_reply_text(reply, error) : NULL;
    if (!sent)
        return NULL;

    g_autoptr(GError) damage = NULL;
    g_autoptr(json_t) answer = bt_json_parse(sent->str, sent->len, &damage);
    const char *words =
        bt_json_text(json_array_get(json_object_get(answer, "errors"), 0), "message");
    if (g_error_matches(damage, BT_ERROR, BT_ERROR_LIMIT))
        bt_fail(error, BT_ERROR_LIMIT, "%s: %s", source->where, damage->message);
    else if (words)
        fail_with_server_message(source, words, error);
    else if (json_is_object(json_object_get(answer, "data")))
        return json_incref(json_object_get(answer, "data"));
    else
        bt_cdash_source_fail_not_cdash(source, error);
    return NULL;
}

bool bt_cdash_source_has(const BtCdashSource *source, const char *type, const char *field)
{
    g_autofree char *name = g_strconcat(type, ".", field, NULL);

    return g_hash_table_contains(source->fields, name);
}

static bool read_schema(BtCdashSource *source, GError **error)
{
    g_autoptr(json_t) data =
        bt_cdash_source_query(source, "{ __schema { types { name fields { name } } } }", error);
    const json_t *types = json_object_get(json_object_get(data, "__schema"), "types");

    for (size_t i = 0; i < json_array_size(types); i++) {
        const json_t *type = json_array_get(types, i), *fields = json_object_get(type, "fields");

        for (size_t k = 0; k < json_array_size(fields); k++)
            g_hash_table_add(source->fields,
                             g_strconcat(bt_or(bt_json_text(type, "name"), ""), ".",
                                         bt_json_text(json_array_get(fields, k), "name"), NULL));
    }
    return data &&
           ((bt_cdash_source_has(source, "Project", "builds") &&
             bt_cdash_source_has(source, "Build", "stamp") &&
             bt_cdash_source_has(source, "Build", "site")) ||
            bt_fail(
                error, BT_ERROR_INPUT,
                "%s: this API lists no builds with their stamps and sites; is the CDash too old?",
                source->where));
}

static void list_missing(const BtCdashSource *source, const char *type, const char *fields,
                         GPtrArray *missing)
{
    g_auto(GStrv) names = g_strsplit(fields, " ", -1);

    for (char **name = names; *name; name++) {
        const BtCdashRelation *relation = bt_cdash_relation(*name);
        g_autofree char *full = g_strconcat(type, ".", *name + (**name == '#'), NULL);

        if (g_hash_table_contains(source->fields, full)) {
            if (relation)
                list_missing(source, relation->type, relation->fields, missing);
        } else if (!g_ptr_array_find_with_equal_func(missing, full, g_str_equal, NULL)) {
            g_ptr_array_add(missing, g_steal_pointer(&full));
        }
    }
}

char *bt_cdash_source_missing(const BtCdashSource *source)
{
    g_autoptr(GPtrArray) missing = g_ptr_array_new_with_free_func(g_free);

    list_missing(source, "Project", "builds", missing);
    list_missing(source, "Build", "targets commands tests buildErrors", missing);
    if (bt_cdash_source_has(source, "Build", "updateStep"))
        list_missing(source, "Update", "updateFiles", missing);
    g_ptr_array_add(missing, NULL);
    return missing->len > 1 ? g_strjoinv(", ", (char **)missing->pdata) : NULL;
}

static char *endpoint_of(const char *url)
{
    static const char *const endings[] = {"/", "/index.php", "/submit.php", "/graphql"};
    GString *endpoint = g_string_new_len(url, (gssize)strcspn(url, "?#"));

    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (g_str_has_suffix(endpoint->str, endings[i]))
            g_string_truncate(endpoint, endpoint->len - strlen(endings[i]));
    }
    return g_string_free(g_string_append(endpoint, "/graphql"), false);
}

BtCdashSource *bt_cdash_source_open(const char *url, const char *token, GError **error)
{
    g_autoptr(BtCdashSource) source = g_new0(BtCdashSource, 1);
    g_autofree char *bearer = bt_nonempty(token) ? g_strconcat("Bearer ", token, NULL) : NULL;

    source->fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    source->token = g_strdup(bt_nonempty(token));
    source->url = endpoint_of(url);
    source->where = strstr(url, "://") ? bt_url_for_messages(source->url) : NULL;
    if (!source->where) {
        bt_fail(error, BT_ERROR_USAGE, "CDash's address must be an http or https URL");
        return NULL;
    }
    const char *const headers[] = {"Accept: application/json", NULL};
    source->client =
        bt_client_new(&(BtClientOptions){source->url, "Authorization", bearer, headers}, error);
    return source->client && read_schema(source, error) ? g_steal_pointer(&source) : NULL;
}

const char *bt_cdash_source_url(const BtCdashSource *source)
{
    return source->where;
}
