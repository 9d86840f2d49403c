/* Replaces credentials, by the rule of model/credential.h. Each function gives a copy for g_free,
 * or NULL if there is nothing to mask. */
#pragma once

#include "model/step.h"

/* `text` may be NULL. */
char *bt_mask_text(const char *text);
/* Updates `*size`. The copy has a NUL after it. */
char *bt_mask_bytes(const char *bytes, size_t *size);
/* Keeps the spelling of all else. The JSON has a NUL after it, and may be damaged. */
char *bt_mask_json(const char *json, size_t *size);

/* Whether its name says that its whole value is a secret. */
bool bt_measurement_is_secret(const BtMeasurement *measurement);
