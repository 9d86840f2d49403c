#include "detail/joined.h"

#include "base/each.h"
#include "formats/json_read.h"
#include "model/job_rules.h"

static int oldest_first(const void *a, const void *b)
{
    return BT_COMPARE((*(BtDetailPack *const *)a)->record->part.start_ms,
                      (*(BtDetailPack *const *)b)->record->part.start_ms);
}

BtJoinedJob bt_detail_join(const BtDetail *detail, const GPtrArray *rules, const BtJob *job)
{
    BtJoinedJob joined = {{.packs = g_ptr_array_new(), .findings = json_array()},
                          g_ptr_array_new()};
    BtDetailJob *whole = &joined.whole;
    int64_t unsettled_ms = INT64_MAX;

    BT_EACH_POINTER (BtDetailJob, part, detail->jobs) {
        if (!bt_job_name_equal(bt_job_rules_resolve(rules, (BtJobName){part->site, part->name}),
                               (BtJobName){job->site, job->name}))
            continue;
        g_ptr_array_add(joined.parts, part);
        whole->pruned_ms = MAX(whole->pruned_ms, part->pruned_ms);
        whole->settled_ms = MAX(whole->settled_ms, part->settled_ms);
        BT_EACH_POINTER (BtDetailPack, pack, part->packs) {
            g_ptr_array_add(whole->packs, pack);
            if (pack->record->part.start_ms > part->settled_ms)
                unsettled_ms = MIN(unsettled_ms, pack->record->part.start_ms);
        }
        bt_detail_add_findings(whole, part->findings);
    }
    /* One name may have been pruned further than another before they were merged. */
    whole->settled_ms = MIN(whole->settled_ms, unsettled_ms - 1);
    joined.findings = json_array_size(whole->findings);
    g_ptr_array_sort(whole->packs, oldest_first);
    return joined;
}

static BtDetailJob *owner_of(const BtJoinedJob *joined, const json_t *finding)
{
    BT_EACH_POINTER (BtDetailJob, part, joined->parts) {
        BT_EACH_POINTER (const BtDetailPack, pack, part->packs) {
            if (bt_equal(pack->record->part.revision.sha, bt_json_text(finding, "commit")))
                return part;
        }
    }
    return joined->parts->pdata[0];
}

void bt_joined_job_write_back(const BtJoinedJob *joined)
{
    const BtDetailJob *whole = &joined->whole;

    for (size_t i = joined->findings; i < json_array_size(whole->findings); i++) {
        json_t *finding = json_array_get(whole->findings, i);
        json_array_append(owner_of(joined, finding)->findings, finding);
    }
    BT_EACH_POINTER (BtDetailJob, part, joined->parts) {
        part->pruned_ms = whole->pruned_ms;
        part->settled_ms = MAX(part->settled_ms, whole->settled_ms);
        for (guint i = part->packs->len; i-- > 0;) {
            if (!g_ptr_array_find(whole->packs, part->packs->pdata[i], NULL))
                g_ptr_array_remove_index(part->packs, i);
        }
    }
}

void bt_joined_job_clear(BtJoinedJob *joined)
{
    g_ptr_array_unref(joined->whole.packs);
    json_decref(joined->whole.findings);
    g_ptr_array_unref(joined->parts);
}
