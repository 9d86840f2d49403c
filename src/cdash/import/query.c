#include "cdash/import/query.h"

#include "base/limits.h"
#include "cdash/import/fields.h"
#include "formats/json_read.h"
#include "formats/json_write.h"

char *bt_cdash_argument(const char *name, const char *text)
{
    GString *argument = g_string_append(g_string_new(name), ": ");

    bt_json_append_value(argument, bt_text(text));
    return g_string_free(argument, false);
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

        if (**name == '#' && bt_cdash_source_has(source, of->type, *name + 1))
            g_string_append_printf(query, " %sSize: %s(first: 1) { pageInfo { total } }", *name + 1,
                                   *name + 1);
        if (!bt_cdash_source_has(source, of->type, *name))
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

    g_assert(path);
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
    g_autoptr(json_t) data = bt_cdash_source_query(source, query->str, error);
    json_t *found = follow(data, path);
    if (json_is_object(found))
        return json_incref(found);
    if (data)
        bt_fail(error, BT_ERROR_NOT_FOUND, "%s: the response has no '%s'",
                bt_cdash_source_url(source), path->field);
    return NULL;
}

json_t *bt_cdash_query_get(BtCdashSource *source, const BtCdashPath *path, const char *fields,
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
            return bt_cdash_source_fail_not_cdash(source, error);
        for (size_t i = 0; i < json_array_size(edges); i++) {
            json_t *node = json_object_get(json_array_get(edges, i), "node");

            if (!json_is_object(node))
                return bt_cdash_source_fail_not_cdash(source, error);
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
                           bt_cdash_source_url(source), path->field);
        char *cursor = g_strdup(bt_json_text(info, "endCursor"));
        if (!cursor || !g_hash_table_add(cursors, cursor))
            return bt_fail(error, BT_ERROR_INPUT, "%s: the pages of '%s' do not advance",
                           bt_cdash_source_url(source), path->field);
        json_decref(page);
        page = ask_page(source, path, cursor, error);
    }
    return false;
}

bool bt_cdash_query_each(BtCdashSource *source, const BtCdashPath *path, BtCdashVisit visit,
                         void *context, GError **error)
{
    if (!bt_cdash_source_has(source, bt_cdash_relation(path->field)->owner, path->field))
        return true;

    g_autoptr(json_t) page = ask_page(source, path, NULL, error);
    return page && walk(source, path, page, visit, context, error);
}
