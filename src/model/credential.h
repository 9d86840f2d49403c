/* The one rule for what looks like a credential. It needs only libc: the launcher shares it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define BT_MASK "***"

/* Set the first three, and leave the rest zero. */
typedef struct {
    const char *text; /* any bytes */
    size_t size;
    bool is_argument;  /* it is one word of a command, so a value may have blanks */
    size_t start, end; /* of the last secret that was found */
} BtCredentialScan;

/* Moves on to the next secret that is not masked yet. */
bool bt_credential_next(BtCredentialScan *scan);

/* For a name and a value that are kept apart: a field, a measurement, or two words of a command. */
bool bt_credential_is_field(const char *name, const char *value);
bool bt_credential_is_option(const char *option, const char *value);
