/* Writes the fields of a record, with credentials masked. */
#pragma once

#include <stdint.h>
#include <stdio.h>

void bt_put_string(FILE *out, const char *text);
/* Each writes a comma and the field, unless the text is NULL or the number is not above 0. */
void bt_put_text(FILE *out, const char *name, const char *text);
void bt_put_number(FILE *out, const char *name, int64_t number);
