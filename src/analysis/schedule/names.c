/* The waits that are known by the names of files: from graphs, and from the lines of links. */
#include "analysis/schedule/names.h"

#include "base/digest.h"
#include "base/text.h"
#include "model/graph.h"
#include "model/key.h"

#include <stdlib.h>

typedef struct {
    guint task;
    char line[];
} Link;

static guint find(GHashTable *tasks, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(tasks, name));
}

static bool ends_before(const BtTask *first, const BtTask *second)
{
    return !bt_task_has_span(first) || !bt_task_has_span(second) ||
           first->start + first->wall <= second->start;
}

void bt_schedule_note_names(BtSchedule *schedule, const BtCommand *command)
{
    guint index = schedule->commands - 1;
    const BtTask *task = bt_task(schedule, index);
    guint other = find(schedule->makers, task->key), last = index;

    /* As `ar` and `ranlib` do, commands that write the same file run one after the other. */
    if (other-- && task->kind != BT_TASK_PHASE && command->output_count > 0) {
        last = ends_before(bt_task(schedule, other), task) ? index : other;
        bt_schedule_add_wait(schedule, last, last == index ? other : index);
        bt_task(schedule, last)->names_inputs = true;
    }
    g_hash_table_insert(schedule->makers, (char *)task->key, GUINT_TO_POINTER(last + 1));
    for (size_t i = 1; i < command->output_count; i++) {
        g_hash_table_insert(
            schedule->makers,
            g_string_chunk_insert(schedule->texts, bt_or(command->outputs[i].name, "")),
            GUINT_TO_POINTER(last + 1));
    }
    if (task->kind == BT_TASK_LINK && command->line) {
        size_t size = strlen(command->line) + 1;
        Link *link = g_malloc(sizeof *link + size);

        link->task = index;
        memcpy(link->line, command->line, size);
        g_ptr_array_add(schedule->links, link);
    }
}

typedef struct {
    BtSchedule *schedule;
    GHashTable *own;    /* the names that hold only in this graph, to tasks or pools */
    GHashTable *starts; /* a key to the first command that has it, from 1 */
} Graph;

static guint task_of(Graph *graph, char *name)
{
    BtSchedule *schedule = graph->schedule;
    GHashTable *tasks = *name == '<' ? graph->own : schedule->makers;
    guint place = find(tasks, name);

    if (!place) {
        place = bt_schedule_add_group(schedule) + 1;
        g_hash_table_insert(tasks,
                            *name == '<' ? name : g_string_chunk_insert(schedule->texts, name),
                            GUINT_TO_POINTER(place));
    }
    return place - 1;
}

static guint count_after(const char *name, const char *prefix)
{
    const char *number = bt_text_after(name, prefix);
    long count = number ? strtol(number, NULL, 10) : 0;

    return (guint)CLAMP(count, 0, G_MAXINT);
}

static guint pool_of(Graph *graph, char *name, guint depth)
{
    guint pool = find(graph->own, name);

    if (!pool) {
        pool = g_array_append_val(graph->schedule->pools, depth)->len - 1;
        g_hash_table_insert(graph->own, name, GUINT_TO_POINTER(pool));
    }
    return pool;
}

static void add_line(Graph *graph, char *line)
{
    BtSchedule *schedule = graph->schedule;
    char *rest, *output = strtok_r(line, "\t", &rest);
    guint cores = output ? count_after(output, BT_GRAPH_CORES) : 0;

    if (cores && !bt_known(schedule->cores))
        schedule->cores = cores;
    if (!output || cores || count_after(output, BT_GRAPH_POOL))
        return;

    guint task = task_of(graph, output), first = task;
    /* Of the commands that share the key, the first is the one that waits. */
    if (task < schedule->commands) {
        first = find(graph->starts, bt_task(schedule, task)->key) - 1;
        bt_task(schedule, task)->is_listed = bt_task(schedule, first)->is_listed = true;
    }
    for (char *name; (name = strtok_r(NULL, "\t", &rest));) {
        guint depth = count_after(name, BT_GRAPH_POOL);

        if (!depth)
            bt_schedule_add_wait(schedule, first, task_of(graph, name));
        else if (task < schedule->commands)
            bt_task(schedule, first)->pool = pool_of(graph, name, depth);
    }
}

void bt_schedule_add_graph(BtSchedule *schedule, char *text, bool is_whole)
{
    g_autoptr(GHashTable) own = g_hash_table_new(bt_text_hash, g_str_equal);
    g_autoptr(GHashTable) starts = g_hash_table_new(bt_text_hash, g_str_equal);
    Graph graph = {schedule, own, starts};
    char *rest;

    for (guint i = 0; i < schedule->commands; i++) {
        BtTask *task = bt_task(schedule, i);
        guint other = find(starts, task->key);

        task->is_listed |= is_whole && task->kind != BT_TASK_PHASE;
        if (!other || task->start < bt_task(schedule, other - 1)->start)
            g_hash_table_insert(starts, (char *)task->key, GUINT_TO_POINTER(i + 1));
    }
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        add_line(&graph, line);
    BT_EACH_POINTER (const char, key, schedule->enclosing)
        schedule->has_inner_build |= find(schedule->makers, key) > schedule->commands;
}

/* Each command by every ending of its key that begins a name, and a library by "-lNAME" too. The
 * folder in which a link ran is then not needed. An ending that several have gives 0. */
static GHashTable *index_endings(const BtSchedule *schedule)
{
    GHashTable *endings = g_hash_table_new(bt_text_hash, g_str_equal);

    for (guint i = 0; i < schedule->commands; i++) {
        const char *key = bt_task(schedule, i)->key,
                   *library = bt_text_after(bt_path_name(key), "lib");

        if (find(schedule->makers, key) != i + 1)
            continue;
        for (const char *at = strchr(key, '/'); at; at = strchr(at + 1, '/'))
            g_hash_table_insert(
                endings, (char *)at + 1,
                GUINT_TO_POINTER(g_hash_table_contains(endings, at + 1) ? 0 : i + 1));
        if (library && bt_task(schedule, i)->kind == BT_TASK_LINK) {
            g_autofree char *flag = g_strdup_printf("-l%.*s", (int)strcspn(library, "."), library);

            g_hash_table_insert(endings, g_string_chunk_insert(schedule->texts, flag),
                                GUINT_TO_POINTER(i + 1));
        }
    }
    return endings;
}

static guint find_named(const BtSchedule *schedule, GHashTable *endings, const BtTask *link,
                        const char *word)
{
    g_autofree char *beside =
        g_strdup_printf("%.*s%s", (int)(bt_path_name(link->key) - link->key), link->key, word);
    guint place = find(schedule->makers, beside);

    for (const char *at = word; at && !place; at = strchr(at, '/')) {
        at += *at == '/';
        place = find(schedule->makers, at);
        place = place ? place : find(endings, at);
    }
    return place <= schedule->commands ? place : 0;
}

void bt_schedule_follow_links(BtSchedule *schedule)
{
    g_autoptr(GHashTable) endings = schedule->links->len ? index_endings(schedule) : NULL;

    BT_EACH_POINTER (Link, link, schedule->links) {
        BtTask *task = bt_task(schedule, link->task);
        char *rest;

        for (const char *word = strtok_r(link->line, " \"'", &rest); word;
             word = strtok_r(NULL, " \"'", &rest)) {
            guint input = find_named(schedule, endings, task, word);

            /* A name may mislead, so the times must confirm it. */
            if (input-- && !bt_equal(bt_task(schedule, input)->key, task->key) &&
                ends_before(bt_task(schedule, input), task)) {
                bt_schedule_add_wait(schedule, link->task, input);
                task->names_inputs |= bt_task(schedule, input)->kind == BT_TASK_COMPILE;
            }
        }
    }
    g_ptr_array_set_size(schedule->links, 0);
}
