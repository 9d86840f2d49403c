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

char *bt_cdash_argument(const char *name, const char *text)
{
    GString *argument = g_string_append(g_string_new(name), ": ");

    bt_json_append_value(argument, bt_text(text));
    return g_string_free(argument, false);
}

/* A server may quote the token that it refuses. */
static void fail_with_words(const BtCdashSource *source, const char *words, GError **error)
{
    g_auto(GStrv) pieces = source->token ? g_strsplit(words, source->token, -1) : NULL;
    g_autofree char *masked = pieces ? g_strjoinv("***", pieces) : g_strdup(words);
    g_autofree char *shortened = bt_text_shorten(masked, 300);
    g_autoptr(GString) shown = g_string_new(NULL);

    bt_append_printable(shown, shortened);
    bt_fail(error, BT_ERROR_INPUT, "%s: CDash answers: %s", source->where, shown->str);
}

static bool fail_stranger(const BtCdashSource *source, GError **error)
{
    return bt_fail(error, BT_ERROR_INPUT,
                   "%s: the answer is not that of CDash's GraphQL API; check the address",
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

/* The answer's `data`. */
static json_t *ask(BtCdashSource *source, const char *query, GError **error)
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
        fail_with_words(source, words, error);
    else if (json_is_object(json_object_get(answer, "data")))
        return json_incref(json_object_get(answer, "data"));
    else
        fail_stranger(source, error);
    return NULL;
}

static bool has_field(const BtCdashSource *source, const char *type, const char *field)
{
    g_autofree char *name = g_strconcat(type, ".", field, NULL);

    return g_hash_table_contains(source->fields, name);
}

static bool read_schema(BtCdashSource *source, GError **error)
{
    g_autoptr(json_t) data = ask(source, "{ __schema { types { name fields { name } } } }", error);
    const json_t *types = json_object_get(json_object_get(data, "__schema"), "types");

    for (size_t i = 0; i < json_array_size(types); i++) {
        const json_t *type = json_array_get(types, i), *fields = json_object_get(type, "fields");

        for (size_t k = 0; k < json_array_size(fields); k++)
            g_hash_table_add(source->fields,
                             g_strconcat(bt_or(bt_json_text(type, "name"), ""), ".",
                                         bt_json_text(json_array_get(fields, k), "name"), NULL));
    }
    return data &&
           ((has_field(source, "Project", "builds") && has_field(source, "Build", "stamp") &&
             has_field(source, "Build", "site")) ||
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
    if (has_field(source, "Build", "updateStep"))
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

static void append_fields(const BtCdashSource *source, const BtCdashRelation *of, GString *query);

/* What follows the name and arguments of a relation. */
static void append_selection(const BtCdashSource *source, const BtCdashRelation *relation,
                             GString *query)
{
    g_string_append(query, relation->page_size
                               ? " { pageInfo { hasNextPage endCursor total } edges { node {"
                               : " {");
    append_fields(source, relation, query);
    g_string_append(query, relation->page_size ? " } } }" : " }");
}

static void append_fields(const BtCdashSource *source, const BtCdashRelation *of, GString *query)
{
    g_auto(GStrv) names = g_strsplit(of->fields, " ", -1);

    for (char **name = names; *name; name++) {
        const BtCdashRelation *relation = bt_cdash_relation(*name);

        if (**name == '#' && has_field(source, of->type, *name + 1))
            g_string_append_printf(query, " %sSize: %s(first: 1) { pageInfo { total } }", *name + 1,
                                   *name + 1);
        if (!has_field(source, of->type, *name))
            continue;
        g_string_append_printf(query, " %s", *name);
        if (relation && relation->page_size)
            g_string_append_printf(query, "(first: %d)", relation->page_size);
        if (relation)
            append_selection(source, relation, query);
    }
}

static bool is_connection(const BtCdashPath *path)
{
    const BtCdashRelation *relation = bt_cdash_relation(path->field);

    return relation && relation->page_size;
}

/* A connection on the way to `path` stands for its first node. */
static json_t *follow(json_t *data, const BtCdashPath *path)
{
    json_t *owner = path->parent ? follow(data, path->parent) : data;

    if (path->parent && is_connection(path->parent))
        owner = json_object_get(json_array_get(json_object_get(owner, "edges"), 0), "node");
    return json_object_get(owner, path->field);
}

static json_t *ask_at(BtCdashSource *source, const BtCdashPath *path, const char *selection,
                      GError **error)
{
    g_autoptr(GString) query = g_string_new(selection);

    for (const BtCdashPath *at = path; at; at = at->parent) {
        bool through_node = at->parent && is_connection(at->parent);

        if (at->arguments) {
            g_string_prepend(g_string_prepend(query, ")"), at->arguments);
            g_string_prepend(query, "(");
        }
        g_string_prepend(query, at->field);
        g_string_prepend(query, through_node ? " { edges { node { " : " { ");
        g_string_append(query, through_node ? " } } }" : " }");
    }
    g_autoptr(json_t) data = ask(source, query->str, error);
    json_t *found = follow(data, path);
    if (json_is_object(found))
        return json_incref(found);
    if (data)
        bt_fail(error, BT_ERROR_NOT_FOUND, "%s: the answer lacks '%s'", source->where, path->field);
    return NULL;
}

json_t *bt_cdash_source_get(BtCdashSource *source, const BtCdashPath *path, const char *fields,
                            GError **error)
{
    g_autofree char *selection = g_strdup_printf(" { %s }", fields);

    return ask_at(source, path, selection, error);
}

static bool walk(BtCdashSource *source, const BtCdashPath *path, json_t *first_page,
                 BtCdashVisit visit, void *context, GError **error);

static bool gather(void *nodes, json_t *node, int64_t total G_GNUC_UNUSED, GError **error)
{
    json_array_append(nodes, node);
    return bt_check_steps((int64_t)json_array_size(nodes), error);
}

/* `node` is of the connection at `path`, and has the first page of each of its own. */
static bool complete(BtCdashSource *source, const BtCdashPath *path, json_t *node, GError **error)
{
    for (const BtCdashRelation *inner = bt_cdash_relations; inner->name; inner++) {
        json_t *page = inner->page_size ? json_object_get(node, inner->name) : NULL;

        if (!json_is_object(page))
            continue;
        g_autofree char *id = bt_cdash_argument("id", bt_or(bt_json_text(node, "id"), ""));
        g_autofree char *only = g_strdup_printf("filters: {eq: {%s}}", id);
        const BtCdashPath owner = {path->parent, path->field, only};
        g_autoptr(json_t) nodes = json_array();
        if (!walk(source, &(BtCdashPath){&owner, inner->name}, page, gather, nodes, error))
            return false;
        json_object_set(node, inner->name, nodes);
    }
    return true;
}

/* CDash's cursors only choose a page, so every page must be of one size. */
static json_t *ask_page(BtCdashSource *source, const BtCdashPath *path, const char *cursor,
                        GError **error)
{
    const BtCdashRelation *relation = bt_cdash_relation(path->field);
    g_autofree char *after = cursor ? bt_cdash_argument("after", cursor) : NULL;
    g_autofree char *arguments = g_strdup_printf("first: %d %s %s", relation->page_size,
                                                 bt_or(after, ""), bt_or(path->arguments, ""));
    g_autoptr(GString) selection = g_string_new(NULL);

    append_selection(source, relation, selection);
    return ask_at(source, &(BtCdashPath){path->parent, path->field, arguments}, selection->str,
                  error);
}

static bool walk(BtCdashSource *source, const BtCdashPath *path, json_t *first_page,
                 BtCdashVisit visit, void *context, GError **error)
{
    g_autoptr(json_t) page = json_incref(first_page);
    g_autoptr(GHashTable) cursors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    double first_total =
        json_number_value(json_object_get(json_object_get(page, "pageInfo"), "total"));
    int64_t count = 0;

    while (page) {
        const json_t *edges = json_object_get(page, "edges");
        const json_t *info = json_object_get(page, "pageInfo");
        double total = json_number_value(json_object_get(info, "total"));

        if (!json_is_array(edges) || !json_is_boolean(json_object_get(info, "hasNextPage")))
            return fail_stranger(source, error);
        for (size_t i = 0; i < json_array_size(edges); i++) {
            json_t *node = json_object_get(json_array_get(edges, i), "node");

            if (!json_is_object(node))
                return fail_stranger(source, error);
            /* Pages are by position, so they shift when rows come or go meanwhile. */
            const char *id = bt_json_text(node, "id");
            if (id && !g_hash_table_add(ids, g_strdup(id)))
                continue;
            count++;
            if (!complete(source, path, node, error) ||
                !visit(context, node, (int64_t)CLAMP(total, 0, INT32_MAX), error))
                return false;
        }
        if (!json_is_true(json_object_get(info, "hasNextPage")))
            return ((double)count == total && total >= first_total) ||
                   bt_fail(error, BT_ERROR_INPUT,
                           "%s: the list of '%s' changed while it was read; run the import again",
                           source->where, path->field);
        char *cursor = g_strdup(bt_json_text(info, "endCursor"));
        if (!cursor || !g_hash_table_add(cursors, cursor))
            return bt_fail(error, BT_ERROR_INPUT, "%s: the pages of '%s' do not advance",
                           source->where, path->field);
        json_decref(page);
        page = ask_page(source, path, cursor, error);
    }
    return false;
}

bool bt_cdash_source_each(BtCdashSource *source, const BtCdashPath *path, BtCdashVisit visit,
                          void *context, GError **error)
{
    if (!has_field(source, bt_cdash_relation(path->field)->owner, path->field))
        return true;

    g_autoptr(json_t) page = ask_page(source, path, NULL, error);
    return page && walk(source, path, page, visit, context, error);
}
