#include "store/legs.h"

#include "base/text.h"
#include "model/legs.h"

char *bt_store_leg_stamp(const BtBuild *stored, const BtPart *part)
{
    BtPart other = *part;

    other.spec = stored->spec;
    other.runner = stored->runner;
    if (part->merge != BT_MERGE_REPLACE || !bt_nonempty(part->pipeline_id) ||
        !(part->spec || part->runner) || !bt_legs_differ((BtLeg){&other}, (BtLeg){part}))
        return NULL;
    g_autofree char *leg = g_strjoin("\n", bt_or(part->spec, ""), bt_or(part->runner, ""), NULL);
    g_autofree char *digest = bt_digest_base64(bt_digest(leg, strlen(leg)));
    return g_strconcat(part->stamp, "-", digest, NULL);
}
