#include "views/build_schedule.h"

#include "analysis/schedule/build.h"
#include "analysis/schedule/names.h"
#include "base/each.h"
#include "formats/json_read.h"
#include "model/graph.h"
#include "store/evidence_summary.h"
#include "store/files.h"
#include "store/steps.h"

static bool add_command(void *schedule, const BtCommand *command)
{
    bt_schedule_add_command(schedule, command);
    return true;
}

static bool add_graphs(BtSchedule *schedule, BtStore *store, const BtBuild *build, GError **error)
{
    g_autoptr(GPtrArray) files = bt_store_find_files(store, build, error);

    if (!files)
        return false;
    BT_EACH_POINTER (const BtStoredFile, file, files) {
        if (!bt_equal(file->kind, BT_GRAPH_KIND))
            continue;
        g_autoptr(GString) text = bt_store_read_blob(store, file->blob, error);
        if (!text)
            return false;
        bt_schedule_add_graph(schedule, text->str, !bt_equal(file->name, BT_GATHERED_GRAPH));
    }
    return true;
}

/* Unknown unless CTest reported it, and it is above 0 and at most `most`. */
static int64_t host_number(const json_t *host, const char *name, int64_t most)
{
    int64_t number = 0;

    bt_parse_int(bt_or(bt_json_text(host, name), ""), &number);
    return number > 0 && number <= most ? number : BT_UNKNOWN;
}

/* The launcher's figures come before CTest's, which know nothing of a container's limits. */
static bool add_machine(BtSchedule *schedule, BtStore *store, const BtBuild *build, GError **error)
{
    g_autoptr(GPtrArray) builds = g_ptr_array_new();
    g_autoptr(json_t) host = bt_json_parse_own(build->host);

    g_ptr_array_add(builds, (void *)build);
    g_autoptr(GHashTable) summaries = bt_store_find_evidence_summaries(store, builds, error);
    if (!summaries)
        return false;

    const BtEvidenceSummary *summary = g_hash_table_lookup(summaries, &build->id);
    BtMachine machine = summary ? summary->machine : BT_MACHINE_UNKNOWN;
    int64_t mebibytes = host_number(host, "TotalPhysicalMemory", INT64_C(1) << 42);

    schedule->slots = machine.job_slots > 0 ? machine.job_slots : BT_UNKNOWN;
    schedule->knows_usable_cores = machine.cores > 0;
    schedule->cores =
        machine.cores > 0
            ? machine.cores
            : bt_min_known(schedule->cores, host_number(host, "NumberOfLogicalCPU", G_MAXINT));
    schedule->memory = machine.memory > 0    ? machine.memory
                       : bt_known(mebibytes) ? mebibytes << 20
                                             : BT_UNKNOWN;
    return true;
}

BtSchedule *bt_build_schedule_load(BtStore *store, const BtBuild *build, GError **error)
{
    g_autoptr(BtSchedule) schedule = bt_schedule_new();

    if (!bt_store_each_command(store, build, 0, add_command, schedule, error) ||
        !add_graphs(schedule, store, build, error) || !add_machine(schedule, store, build, error))
        return NULL;
    schedule->elapsed = bt_seconds_to_ms(build->seconds);
    bt_schedule_finish(schedule);
    return g_steal_pointer(&schedule);
}
