#include "analysis/finding.h"

const char *const bt_cause_names[] = {NULL,      "code",  "flags",       "toolchain", "added",
                                      "removed", "cache", "parallelism", "machine",   "unknown"};

static void clear_finding(void *finding)
{
    g_array_unref(((BtFinding *)finding)->parts);
}

static GArray *new_list(void)
{
    GArray *list = g_array_new(false, false, sizeof(BtFinding));

    g_array_set_clear_func(list, clear_finding);
    return list;
}

BtFindings *bt_findings_new(void)
{
    BtFindings *findings = g_new(BtFindings, 1);

    *findings = (BtFindings){new_list(), new_list(), g_string_chunk_new(1024)};
    return findings;
}

void bt_findings_free(BtFindings *findings)
{
    g_array_unref(findings->findings);
    g_array_unref(findings->steps);
    g_string_chunk_free(findings->texts);
    g_free(findings);
}

static void keep(BtFindings *findings, const char **text)
{
    if (*text)
        *text = g_string_chunk_insert_const(findings->texts, *text);
}

void bt_findings_add(BtFindings *findings, GArray *list, BtFinding finding)
{
    const char **texts[] = {&finding.key, &finding.file, &finding.target, &finding.source,
                            &finding.flags};

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        keep(findings, texts[i]);
    for (guint i = 0; i < finding.culprit_count; i++) {
        keep(findings, &finding.culprits[i].file);
        keep(findings, &finding.culprits[i].name);
        keep(findings, &finding.culprits[i].old_name);
    }
    for (guint i = 0; i < finding.parts->len; i++) {
        BtFindingPart *part = &g_array_index(finding.parts, BtFindingPart, i);
        keep(findings, &part->key);
        keep(findings, &part->source);
        keep(findings, &part->target);
    }
    g_array_append_val(list, finding);
}
