/* Terminal escape sequences in what tools print: colours, erasing and links. */
#pragma once

/* A copy without them, also where CTest wrote the escape character as "[NON-XML-CHAR-0x1B]".
 * NULL for NULL. */
char *bt_without_escapes(const char *text);
