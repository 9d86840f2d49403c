/* What a compiler's, linker's or archiver's command line says that it does. */
#pragma once

#include "launcher/words.h"

/* A field that the command line does not give is NULL. */
typedef struct {
    const char *kind; /* "compile", "link" or "other" */
    const char *source, *language;
    const char *target, *target_type; /* the type as CMake spells it */
    const char *depfile;              /* of its only source */
    BtWords outputs;
    bool is_probe; /* a build system's test of the compiler, and no part of the build */
    BtWords strings;
} BtInvocation;

void bt_invocation_read(BtInvocation *invocation, char *const *command, const char *working_dir);
void bt_invocation_clear(BtInvocation *invocation);
