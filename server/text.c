#include "server/text.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "imaging/text/utf8.h"

static const char replacement[] = "\xef\xbf\xbd";

size_t srv_utf8_length(const char *bytes)
{
    return img_utf8_read(bytes, &(uint32_t){ 0 });
}

char *srv_utf8_copy(const char *bytes)
{
    char *const copy = malloc(strlen(bytes) * (sizeof replacement - 1) + 1);
    if (!copy)
        return NULL;

    char *end = copy;
    while (*bytes) {
        const size_t length = srv_utf8_length(bytes);
        end = length ? mempcpy(end, bytes, length) : stpcpy(end, replacement);
        bytes += length ? length : 1;
    }
    *end = '\0';
    return copy;
}

json_t *srv_json_text(const char *bytes)
{
    char *text = srv_utf8_copy(bytes);
    json_t *string = text ? json_string(text) : NULL;
    free(text);
    return string;
}

void srv_write_label(FILE *out, const char *bytes)
{
    while (*bytes) {
        const size_t length = srv_utf8_length(bytes);
        if (!length)
            fputs(replacement, out);
        else if (strchr("\\\"\n", *bytes))
            fprintf(out, "\\%c", *bytes == '\n' ? 'n' : *bytes);
        else
            fwrite(bytes, 1, length, out);
        bytes += length ? length : 1;
    }
}

bool srv_text_skip(img_text *text, const char *start)
{
    const size_t length = strlen(start);
    if (text->size < length || strncasecmp(text->data, start, length) != 0)
        return false;
    *text = (img_text){ text->data + length, text->size - length };
    return true;
}

char *srv_text_written_by(void (*writer)(FILE *, void *), void *user)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    writer(out, user);
    const bool failed = ferror(out);
    if (fclose(out) == 0 && !failed)
        return text;
    free(text);
    return NULL;
}

srv_decimal srv_decimal_of(double value)
{
    srv_decimal out;
    const unsigned long long whole = fmax(value, 0);
    const unsigned thousandths = fmin(round(fmax(value - whole, 0) * 1000), 999);
    if (thousandths)
        snprintf(out.text, sizeof out.text, "%llu.%03u", whole, thousandths);
    else
        snprintf(out.text, sizeof out.text, "%llu", whole);
    return out;
}
