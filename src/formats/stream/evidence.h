/* A BtEvidence as flat arrays, which a layout can describe. An item that is NULL has no text. */
#pragma once

#include "formats/stream/record.h"

typedef struct {
    bool is_used;
    const void *bytes;
    size_t size;
} BtFlatSet;

typedef struct {
    BtCommandEvidence *commands;
    BtInputFile *files;
    BtFlatSet *sets;
    BtCompiler *compilers;
    size_t command_count, file_count, set_count, compiler_count;
    BtMachine machine;
} BtEvidenceCall;

/* The `evidence` call of a BtRecordSink that takes it as a BtEvidenceCall. */
void bt_evidence_call_take(BtSink *sink, const BtEvidence *evidence);
/* Checks a decoded BtEvidenceCall, and makes the call. */
bool bt_evidence_call_give(BtSink *sink, const void *value, GError **error);
