#include "cdash/graphql/context.h"

#include "base/text.h"
#include "formats/json_read.h"

#include <string.h>

enum { BLOCK_BYTES = 32 * 1024 };

static void free_list(void *list)
{
    g_ptr_array_unref(list);
}

static BtCdashArena *new_arena(void)
{
    BtCdashArena *arena = g_new0(BtCdashArena, 1);

    arena->blocks = g_ptr_array_new_with_free_func(g_free);
    arena->texts = g_string_chunk_new(BLOCK_BYTES / 8);
    arena->lists = g_hash_table_new_full(NULL, NULL, NULL, free_list);
    arena->targets = g_hash_table_new(g_str_hash, g_str_equal);
    return arena;
}

static void free_arena(void *data)
{
    BtCdashArena *arena = data;

    g_ptr_array_unref(arena->blocks);
    g_string_chunk_free(arena->texts);
    g_hash_table_unref(arena->lists);
    g_hash_table_unref(arena->targets);
    g_free(arena);
}

BtCdashContext *bt_cdash_context_new(BtStore *store)
{
    BtCdashContext *context = g_new(BtCdashContext, 1);

    *context = (BtCdashContext){
        .store = store,
        .builds = bt_cdash_builds_new(store),
        .kept = new_arena(),
        .arenas = g_hash_table_new_full(NULL, NULL, NULL, free_arena),
        .lists = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_list),
        .documents = json_object(),
        .text = g_string_new(NULL),
    };
    return context;
}

void bt_cdash_context_free(BtCdashContext *context)
{
    g_hash_table_unref(context->arenas);
    g_hash_table_unref(context->lists);
    free_arena(context->kept);
    bt_cdash_builds_free(context->builds);
    json_decref(context->documents);
    g_string_free(context->text, true);
    g_clear_error(&context->error);
    g_free(context);
}

GError **bt_cdash_error(BtCdashContext *context)
{
    return context->error ? NULL : &context->error;
}

static gboolean is_idle(void *build G_GNUC_UNUSED, void *arena, void *unused G_GNUC_UNUSED)
{
    return ((BtCdashArena *)arena)->holds == 0;
}

BtCdashArena *bt_cdash_arena(BtCdashContext *context, const BtCdashBuild *build)
{
    BtCdashArena *arena = g_hash_table_lookup(context->arenas, build->stored);

    if (!arena) {
        g_hash_table_foreach_remove(context->arenas, is_idle, NULL);
        arena = new_arena();
        g_hash_table_insert(context->arenas, (void *)build->stored, arena);
    }
    context->latest = arena;
    return arena;
}

BtCdashArena *bt_cdash_pin(BtCdashContext *context, BtCdashArena *previous)
{
    BtCdashArena *arena = context->latest ? context->latest : context->kept;

    context->latest = NULL;
    arena->holds++;
    if (previous)
        previous->holds--;
    return arena;
}

void *bt_cdash_allocate(BtCdashArena *arena, size_t size)
{
    size = (size + sizeof(int64_t) - 1) / sizeof(int64_t) * sizeof(int64_t);
    if (size > arena->left) {
        arena->left = MAX(size, BLOCK_BYTES);
        arena->next = g_malloc0(arena->left);
        g_ptr_array_add(arena->blocks, arena->next);
    }
    arena->left -= size;
    arena->next += size;
    return arena->next - size;
}

const char *bt_cdash_copy(BtCdashArena *arena, const char *text)
{
    return text ? g_string_chunk_insert(arena->texts, text) : NULL;
}

const char *bt_cdash_intern(BtCdashArena *arena, const char *text)
{
    return text ? g_string_chunk_insert_const(arena->texts, text) : NULL;
}

BtCdashRows bt_cdash_new_rows(BtCdashArena *arena, size_t count, size_t size)
{
    void **at = count ? bt_cdash_allocate(arena, count * sizeof(void *)) : NULL;

    for (size_t i = 0; i < count; i++)
        at[i] = bt_cdash_allocate(arena, size);
    return (BtCdashRows){at, count};
}

BtCdashRows bt_cdash_one(BtCdashContext *context, const void *row)
{
    context->single = (void *)row;
    return (BtCdashRows){&context->single, row != NULL};
}

GPtrArray *bt_cdash_list(BtCdashArena *arena, const void *owner, BtCdashKind kind)
{
    /* Every owner is longer than there are kinds, so these keys cannot collide. */
    void *key = (char *)owner + kind;
    GPtrArray *list = g_hash_table_lookup(arena->lists, key);

    if (!list) {
        list = g_ptr_array_new();
        g_hash_table_insert(arena->lists, key, list);
    }
    return list;
}

BtCdashRows bt_cdash_cached(const BtCdashCall *call, const char *name, const char *key,
                            GPtrArray *(*load)(const BtCdashCall *call))
{
    g_autofree char *path = g_strconcat(name, " ", key, NULL);
    GPtrArray *list = g_hash_table_lookup(call->context->lists, path);

    if (!list) {
        list = load(call);
        if (list)
            g_hash_table_insert(call->context->lists, g_steal_pointer(&path), list);
    }
    return bt_cdash_rows(list);
}

const json_t *bt_cdash_document(BtCdashContext *context, const char *text)
{
    if (text && !json_object_get(context->documents, text))
        json_object_set_new_nocheck(context->documents, text, bt_json_parse_own(text));
    return text ? json_object_get(context->documents, text) : NULL;
}

BtValue bt_cdash_lend(BtCdashContext *context, char *text)
{
    if (!text)
        return bt_null();
    g_string_assign(context->text, text);
    g_free(text);
    return bt_text(context->text->str);
}

BtValue bt_cdash_upper(BtCdashContext *context, const char *text)
{
    return text ? bt_text(g_string_ascii_up(g_string_assign(context->text, text))->str) : bt_null();
}

/* For what is the same thing wherever it has the same name. Below 2^52. */
static int64_t name_id(const char *name)
{
    uint64_t hash = UINT64_C(14695981039346656037); /* FNV-1a */

    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * UINT64_C(1099511628211);
    return (int64_t)((hash ^ hash >> 52) & ((UINT64_C(1) << 52) - 1));
}

BtCdashRows bt_cdash_names(BtCdashArena *arena, const char *const *texts)
{
    BtCdashRows rows =
        bt_cdash_new_rows(arena, texts ? g_strv_length((char **)texts) : 0, sizeof(BtCdashName));

    for (size_t i = 0; texts && i < rows.count; i++)
        *(BtCdashName *)rows.at[i] =
            (BtCdashName){name_id(texts[i]), bt_cdash_intern(arena, texts[i])};
    return rows;
}

int64_t bt_cdash_id_argument(const BtCdashCall *call)
{
    const json_t *given = json_object_get(call->arguments, "id");
    int64_t id = json_integer_value(given);

    if (json_is_string(given))
        bt_parse_int(json_string_value(given), &id);
    return MAX(id, 0);
}

BtCdashBuild *bt_cdash_build_or_null(BtCdashContext *context, int64_t id)
{
    BtCdashBuild *build = bt_cdash_get_build(context->builds, id, bt_cdash_error(context));

    if (g_error_matches(context->error, BT_ERROR, BT_ERROR_NOT_FOUND))
        g_clear_error(&context->error);
    return build;
}

static const void *member(const BtCdashCall *call)
{
    return (const char *)call->row + call->field->reader.number;
}

BtValue bt_cdash_read_text(const BtCdashCall *call)
{
    return bt_text(*(const char *const *)member(call));
}

BtValue bt_cdash_read_int(const BtCdashCall *call)
{
    return bt_int(*(const int64_t *)member(call));
}

BtValue bt_cdash_read_real(const BtCdashCall *call)
{
    return bt_real(*(const double *)member(call));
}

BtCdashRows bt_cdash_read_rows(const BtCdashCall *call)
{
    return *(const BtCdashRows *)member(call);
}

BtCdashRows bt_cdash_read_row(const BtCdashCall *call)
{
    return bt_cdash_one(call->context, *(void *const *)member(call));
}

BtValue bt_cdash_value(BtCdashContext *context, const BtCdashField *field, void *row)
{
    BtValue value = field->reader.value ? field->reader.value(&(BtCdashCall){context, field, row})
                                        : bt_text(bt_nonempty(field->fixed));

    if (value.type == BT_INT && field->shape == BT_CDASH_AS_SECOND)
        value.integer -= value.integer % 1000;
    if (value.type != BT_NULL || !field->required)
        return value;
    if (field->shape == BT_CDASH_AS_TEXT)
        return bt_text("");
    return field->shape == BT_CDASH_AS_REAL ? bt_real(0) : bt_int(0);
}

BtCdashRows bt_cdash_related(const BtCdashCall *call)
{
    return call->field->reader.rows ? call->field->reader.rows(call) : (BtCdashRows){0};
}
