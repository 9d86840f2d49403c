/* After the signature and a version come records, each after its size in 4 bytes. If the size's top
 * bit is clear: a path, padded with NULs, and the complement of its id. Else an output's id, its
 * mtime in nanoseconds (8 bytes), and its inputs' ids. A later record replaces an earlier one. */
#include "formats/evidence/ninja_deps.h"

#include "base/digest.h"
#include "base/each.h"

#include <string.h>

#define SIGNATURE "# ninjadeps\n"
#define HAS_INPUTS 0x80000000u

enum { VERSION = 4, WORD = 4, HEAD_WORDS = 3, MAX_RECORD = 1 << 19 };

typedef struct {
    int64_t offset, written_ms; /* the offset is 0 for a path that is no output */
    guint count;
} Inputs;

struct BtNinjaDeps {
    FILE *file;
    GPtrArray *paths;
    GHashTable *ids; /* from a path to its id plus one */
    GArray *inputs;  /* by id */
};

static bool read_path(BtNinjaDeps *deps, guint32 size)
{
    g_autofree char *path = g_malloc(size);
    guint32 check;

    if (fread(path, size, 1, deps->file) != 1)
        return false;
    memcpy(&check, path + size - WORD, WORD);
    path[size - WORD] = '\0';
    if (~check != deps->paths->len || !*path)
        return false;
    g_hash_table_insert(deps->ids, path, GUINT_TO_POINTER(deps->paths->len + 1));
    g_ptr_array_add(deps->paths, g_steal_pointer(&path));
    g_array_set_size(deps->inputs, deps->paths->len);
    return true;
}

static bool skip_inputs(BtNinjaDeps *deps, guint32 size, int64_t offset)
{
    guint32 head[HEAD_WORDS];

    if (size < sizeof head || fread(head, sizeof head, 1, deps->file) != 1 ||
        head[0] >= deps->paths->len)
        return false;
    g_array_index(deps->inputs, Inputs, head[0]) = (Inputs){
        .offset = offset + (int64_t)sizeof head,
        .written_ms = (int64_t)(((uint64_t)head[2] << 32 | head[1]) / 1000000),
        .count = size / WORD - HEAD_WORDS,
    };
    return fseeko(deps->file, offset + size - WORD, SEEK_SET) == 0 &&
           fread(head, WORD, 1, deps->file) == 1;
}

static bool index_records(BtNinjaDeps *deps, GError **error)
{
    char signature[sizeof SIGNATURE] = "";
    guint32 version, head;

    if (fread(signature, strlen(SIGNATURE), 1, deps->file) != 1 ||
        strcmp(signature, SIGNATURE) != 0 || fread(&version, WORD, 1, deps->file) != 1)
        return bt_fail(error, BT_ERROR_INPUT, "it does not have Ninja's signature");
    if (version != VERSION)
        return bt_fail(error, BT_ERROR_INPUT, "its version is %u, and only %d is read", version,
                       VERSION);
    for (int64_t offset = strlen(SIGNATURE) + WORD; fread(&head, WORD, 1, deps->file) == 1;) {
        guint32 size = head & ~HAS_INPUTS;

        if (size <= WORD || size > MAX_RECORD || size % WORD != 0 ||
            !(head & HAS_INPUTS ? skip_inputs(deps, size, offset + WORD) : read_path(deps, size)))
            return bt_fail(error, BT_ERROR_INPUT, "it is damaged at byte %" G_GINT64_FORMAT,
                           offset);
        offset += WORD + size;
    }
    return !ferror(deps->file) || bt_fail_errno(error, "it cannot be read");
}

BtNinjaDeps *bt_ninja_deps_new(FILE *file, GError **error)
{
    BtNinjaDeps *deps = g_new(BtNinjaDeps, 1);

    *deps = (BtNinjaDeps){file, g_ptr_array_new_with_free_func(g_free),
                          g_hash_table_new(bt_text_hash, g_str_equal),
                          g_array_new(false, true, sizeof(Inputs))};
    index_records(deps, error);
    return deps;
}

void bt_ninja_deps_free(BtNinjaDeps *deps)
{
    if (!deps)
        return;
    fclose(deps->file);
    g_hash_table_unref(deps->ids);
    g_ptr_array_unref(deps->paths);
    g_array_unref(deps->inputs);
    g_free(deps);
}

const GPtrArray *bt_ninja_deps_paths(const BtNinjaDeps *deps)
{
    return deps->paths;
}

bool bt_ninja_deps_find(BtNinjaDeps *deps, const char *output, GArray *ids, int64_t *written_ms)
{
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(deps->ids, output));
    const Inputs *inputs = id ? &g_array_index(deps->inputs, Inputs, id - 1) : NULL;

    if (!inputs || inputs->count == 0 || fseeko(deps->file, inputs->offset, SEEK_SET) != 0 ||
        fread(g_array_set_size(ids, inputs->count)->data, WORD, inputs->count, deps->file) !=
            inputs->count)
        return false;
    BT_EACH (const guint32, input, ids) {
        if (*input >= deps->paths->len)
            return false;
    }
    *written_ms = inputs->written_ms;
    return true;
}
