/* Reading UTF-8. */
#ifndef IMG_UTF8_H
#define IMG_UTF8_H

#include <stddef.h>
#include <stdint.h>

/* Gives the length of a string's first character, or 0 if it is cut short, overlong or not Unicode.
 */
size_t img_utf8_read(const char *bytes, uint32_t *code);

#endif
