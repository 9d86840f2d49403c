/* Rows in an array or one a line, or a document with lists of them. One row is held at a time. */
#include "formats/csv.h"
#include "formats/format.h"
#include "formats/json_read.h"
#include "formats/table/rows.h"

static const char *const list_names[] = {
    [BT_STEP_TARGET] = "targets", [BT_STEP_COMMAND] = "commands", [BT_STEP_TEST] = "tests"};

typedef struct {
    BtTableReader *reader;
    int top;         /* the depth of the outermost objects: 1 in an array, else 0 */
    BtStepKind list; /* of a document, while it is being read; else BT_STEP_BUILD */
    bool in_known_column, holds_listed_row, had_document;
    size_t objects, rows; /* at the top, and in the list */
    json_t *keys[2];      /* for `recognises`: of the outermost objects, and of listed rows */
} Walk;

static BtStepKind list_kind(const char *key)
{
    for (BtStepKind kind = BT_STEP_TARGET; kind <= BT_STEP_TEST; kind++) {
        if (bt_csv_same_name(key, list_names[kind]))
            return kind;
    }
    return BT_STEP_BUILD;
}

/* Notes where the token is, and gives its depth in a row or in the document: 0 for that itself. */
static int follow(Walk *walk, const BtJsonToken *token)
{
    if (token->depth == 0)
        walk->top = token->type == JSON_ARRAY;
    int depth = token->depth - walk->top;
    if (depth <= 1)
        walk->list = depth == 1 && token->key && token->type == JSON_ARRAY ? list_kind(token->key)
                                                                           : BT_STEP_BUILD;
    return walk->list == BT_STEP_BUILD ? depth : depth - 2;
}

static BtJsonUse note_key(void *context, const BtJsonToken *token)
{
    Walk *walk = context;
    BtTableType type;

    if (follow(walk, token) == 1 && token->key)
        json_object_set_new(walk->keys[walk->list != BT_STEP_BUILD],
                            bt_table_column(token->key, &type), json_null());
    return BT_JSON_ENTER;
}

static bool recognises(const BtInput *input)
{
    size_t size;
    const char *head = bt_input_head(input, &size);
    g_autoptr(json_t) row_keys = json_object();
    g_autoptr(json_t) listed_keys = json_object();
    Walk walk = {.keys = {row_keys, listed_keys}};

    /* The head may end anywhere, and a fault is for the reader to report. */
    bt_json_read_text(NULL, head, size, &(BtJsonVisitor){note_key, .context = &walk, .many = true},
                      NULL);
    /* In a list that says what its rows are, a name and a size are enough. */
    if (json_object_get(listed_keys, "name") || json_object_get(listed_keys, "output"))
        json_object_set_new(listed_keys, "target", json_null());
    return bt_table_is_ours(row_keys) || bt_table_is_ours(listed_keys);
}

/* Gives a copy whose keys are spelled our way. */
static bool give_row(BtTableReader *reader, json_t *object, BtStepKind kind, GError **error)
{
    g_autoptr(json_t) row = json_object();
    BtTableType type;

    if (!json_is_object(object))
        return bt_fail(error, BT_ERROR_INPUT, "a row must be an object");
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *name = bt_table_column(json_object_iter_key(at), &type);
        if (json_object_get(row, name))
            return bt_fail(error, BT_ERROR_INPUT, "column '%s' is given twice", name);
        json_object_set(row, name, json_object_iter_value(at));
    }
    return bt_table_give_row(reader, row, kind, error);
}

/* It comes after its rows. Their keys are made later still, by the join, so its folders count. */
static bool give_document(BtTableReader *reader, json_t *document, GError **error)
{
    g_autoptr(json_t) fields = json_object();

    for (void *at = json_object_iter(document); at; at = json_object_iter_next(document, at)) {
        g_autofree char *name = g_ascii_strdown(json_object_iter_key(at), -1);
        json_object_set(fields, g_strdelimit(g_strstrip(name), " -", '_'),
                        json_object_iter_value(at));
    }
    return bt_table_read_build(reader, fields, error);
}

static BtJsonUse use_value(void *context, const BtJsonToken *token)
{
    Walk *walk = context;
    int depth = follow(walk, token);
    BtTableType type;

    walk->objects += token->depth == walk->top;
    walk->holds_listed_row |= depth == 0 && walk->list != BT_STEP_BUILD;
    if (depth < 0) {
        walk->had_document |= walk->list != BT_STEP_BUILD;
        walk->rows = 0;
        return BT_JSON_ENTER;
    }
    if (depth != 1 || !token->key)
        return depth <= 1 || walk->in_known_column ? BT_JSON_KEEP : BT_JSON_SKIP;
    if (token->type == JSON_STRING || token->type == JSON_REAL)
        return BT_JSON_KEEP;
    bt_table_column(token->key, &type);
    walk->in_known_column = type != BT_TABLE_OTHER;
    /* Null says nothing there, and also stands for a text that is too long to be whole yet. */
    return token->type != JSON_NULL || walk->in_known_column ? BT_JSON_KEEP : BT_JSON_SKIP;
}

static bool take_object(void *context, json_t *object, G_GNUC_UNUSED size_t line, GError **error)
{
    Walk *walk = context;

    if (walk->had_document && walk->objects > 1)
        return bt_fail(error, BT_ERROR_INPUT, "give each build in a file of its own");
    if (!walk->holds_listed_row)
        return walk->had_document ? give_document(walk->reader, object, error)
                                  : give_row(walk->reader, object, BT_STEP_BUILD, error);
    walk->holds_listed_row = false;
    if (!give_row(walk->reader, object, walk->list, error)) {
        g_prefix_error(error, "%s[%zu]: ", list_names[walk->list], walk->rows);
        return false;
    }
    walk->rows++;
    return true;
}

static bool read_rows(BtTableReader *reader, GError **error)
{
    BtJsonVisitor visitor = {use_value, take_object, &(Walk){reader}, .many = true};

    return bt_json_read(reader->input, &visitor, error);
}

static bool read_table(BtInput *input, BtSink *sink, GError **error)
{
    return bt_table_read(input, sink, read_rows, error);
}

const BtFormat bt_format_table_json = {"JSON table", recognises, read_table};
