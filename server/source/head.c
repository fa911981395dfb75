#include "server/source/head.h"

#include <stdio.h>
#include <string.h>

#include "server/text.h"

static const struct {
    const char *start;
    size_t offset;
} kept[] = {
    { "ETag:", offsetof(srv_source, etag) },
    { "Last-Modified:", offsetof(srv_source, last_modified) },
    { "Cache-Control:", offsetof(srv_source, cache_control) },
    { "Expires:", offsetof(srv_source, expires) },
    { "Age:", offsetof(srv_source, age) },
    { "Content-Type:", offsetof(srv_source, content_type) },
    { "Content-Encoding:", offsetof(srv_source, content_encoding) },
};

/* Trims it, and tells if it is printable. */
static bool tidy(img_text *value)
{
    while (value->size && (uint8_t)value->data[value->size - 1] <= ' ')
        value->size--;
    while (value->size && (uint8_t)*value->data <= ' ')
        *value = (img_text){ value->data + 1, value->size - 1 };
    for (size_t i = 0; i < value->size; i++) {
        const uint8_t c = value->data[i];
        if ((c < ' ' && c != '\t') || c > '~')
            return false;
    }
    return true;
}

/* Cache-Control may come in several lines. One that cannot be kept might have forbidden storing. */
static void keep(srv_source *source, char *field, img_text value)
{
    const bool is_list = field == source->cache_control;
    const size_t start = is_list ? strlen(field) : 0, room = SRV_SOURCE_HEADER_SIZE - start;
    if (tidy(&value) && value.size + sizeof ", " <= room)
        snprintf(field + start, room, "%s%.*s", start ? ", " : "", (int)value.size, value.data);
    else
        snprintf(field, SRV_SOURCE_HEADER_SIZE, "%s", is_list ? "no-store" : "");
}

void srv_source_note_header(srv_source *source, img_text line)
{
    const bool is_status = srv_text_skip(&line, "HTTP/");
    for (size_t i = 0; i < IMG_COUNT(kept); i++) {
        char *field = (char *)source + kept[i].offset;
        if (is_status) {
            *field = '\0';
        } else if (srv_text_skip(&line, kept[i].start)) {
            keep(source, field, line);
            return;
        }
    }
}

/* Misconfigured stores put all sorts of words here, "UTF-8" among them. */
bool srv_source_is_compressed(const srv_source *source)
{
    static const img_word codings[] = { { "gzip", 0 }, { "xgzip", 0 }, { "deflate", 0 },
                                        { "br", 0 },   { "zstd", 0 },  { NULL, 0 } };
    unsigned unused;
    for (img_text rest = img_text_of(source->content_encoding); rest.size;) {
        if (img_read_word(img_list_take(&rest), codings, &unused))
            return true;
    }
    return false;
}
