#include "detail/paths.h"

#include "base/each.h"
#include "base/log.h"
#include "detail/packing.h"
#include "formats/formats.h"
#include "formats/timings_file.h"
#include "formats/walk.h"
#include "model/key.h"

typedef struct {
    BtDetail *detail;
    BtHistory *history;
    const BtImportOptions *options;
} Merging;

/* The files that have been looked at, by what they are. */
typedef struct {
    GPtrArray *timings, *others; /* the latter are files of a build, yet to be packed */
    guint packs, failures;
} Found;

static void clear_found(Found *found)
{
    g_ptr_array_unref(found->timings);
    g_ptr_array_unref(found->others);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Found, clear_found)

/* A file that is named and in no format goes to the history, which says what is wrong with it. */
static void merge_file(const Merging *self, const char *path, bool named, Found *found)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(BtInput) input = bt_input_open(path, &error);
    const BtFormat *format = input ? bt_format_of(input) : NULL;
    bool is_regular = g_file_test(path, G_FILE_TEST_IS_REGULAR);

    if (input && (format == &bt_format_pack || bt_detail_recognises(input))) {
        found->packs++;
        bt_detail_merge_input(self->detail, self->history, input, &error);
    } else if (format && format != &bt_format_timings && is_regular) {
        g_ptr_array_add(found->others, (void *)path);
    } else if (input && (format || named)) {
        if (bt_history_merge_input(self->history, input, &error) && is_regular)
            g_ptr_array_add(found->timings, (void *)path);
    }
    if (error)
        bt_warn("%s", error->message);
    found->failures += error != NULL;
}

static bool pack(const Merging *self, const char *const *paths)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(BtPack) made = bt_pack_paths(paths, self->options, &error);

    if (!made || !bt_detail_add_pack(self->detail, self->history, made, &error))
        bt_warn("%s", error->message);
    return !error;
}

static guint count_below(const char *folder, const GPtrArray *paths)
{
    guint count = 0;

    BT_EACH_POINTER (const char, path, paths)
        count += bt_path_below(folder, path) != NULL;
    return count;
}

/* Each job's files are those beside and below its timings. They add to a record that is in the
 * history already, so a fault in them is only a warning. */
static void pack_jobs(const Merging *self, const char *top, const Found *found)
{
    guint placed = 0;

    BT_EACH_POINTER (const char, path, found->timings) {
        g_autofree char *folder =
            found->timings->len > 1 ? g_path_get_dirname(path) : g_strdup(top);
        guint count = found->timings->len == 1 ? found->others->len
                      : count_below(folder, found->timings) == 1
                          ? count_below(folder, found->others)
                          : 0;

        if (count > 0)
            pack(self, (const char *const[]){folder, NULL});
        placed += count;
    }
    if (placed < found->others->len)
        bt_warn("%s: %u build files are skipped, since no single timings file names their "
                "job; put each job's files in a separate folder or pack",
                top, found->others->len - placed);
}

static void merge_folder(const Merging *self, const char *folder, Found *named)
{
    g_autoptr(GPtrArray) files = bt_walk(folder);
    g_auto(Found) found = {g_ptr_array_new(), g_ptr_array_new()};

    BT_EACH_POINTER (const char, path, files)
        merge_file(self, path, false, &found);
    named->failures += found.failures > 0;
    /* A pack has what lies beside it, and the evidence too. */
    if (found.packs > 0)
        return;
    if (found.timings->len > 0) {
        pack_jobs(self, folder, &found);
    } else if (found.others->len > 0) {
        g_ptr_array_add(named->others, (void *)folder);
    } else if (found.failures == 0) {
        bt_warn("%s: no timings files in it, and no build", folder);
        named->failures++;
    }
}

guint bt_detail_merge_paths(BtDetail *detail, BtHistory *history, const char *const *paths,
                            const BtImportOptions *options)
{
    const Merging self = {detail, history, options};
    g_auto(Found) named = {g_ptr_array_new(), g_ptr_array_new()};

    for (; *paths; paths++) {
        if (g_file_test(*paths, G_FILE_TEST_IS_DIR))
            merge_folder(&self, *paths, &named);
        else
            merge_file(&self, *paths, true, &named);
    }
    if (named.others->len == 0)
        return named.failures;
    if (named.timings->len == 1)
        g_ptr_array_add(named.others, named.timings->pdata[0]);
    g_ptr_array_add(named.others, NULL);
    return named.failures + !pack(&self, (const char *const *)named.others->pdata);
}
