#include "server/http/multipart.h"

#include <string.h>
#include <strings.h>

#include "imaging/codecs/bytes.h"

static img_span span_of(const char *text)
{
    return (img_span){ (const uint8_t *)text, strlen(text) };
}

static img_span skip_blanks(img_span text)
{
    while (text.size && (text.data[0] == ' ' || text.data[0] == '\t'))
        text = img_after(text, 1);
    return text;
}

static img_span trim(img_span text)
{
    while (text.size && (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == '\t'))
        text.size--;
    return skip_blanks(text);
}

static bool starts_in_any_case(img_span text, const char *prefix)
{
    const size_t size = strlen(prefix);
    return text.size >= size && strncasecmp((const char *)text.data, prefix, size) == 0;
}

static bool is_named(img_span text, const char *name)
{
    text = trim(text);
    return text.size == strlen(name) && starts_in_any_case(text, name);
}

/* Removes and returns what comes before `separator`, or everything if there is none. */
static img_span take_until(img_span *text, const char *separator)
{
    const size_t size = strlen(separator);
    const uint8_t *found =
        text->size < size ? NULL : memmem(text->data, text->size, separator, size);
    const img_span taken = { text->data, found ? (size_t)(found - text->data) : text->size };
    *text = img_after(*text, taken.size + (found ? size : 0));
    return taken;
}

/* Browsers send backslashes bare, and older clients use them to escape quotes. For both, a string
 * ends at the first quote that ends the parameter. */
static img_span take_quoted(img_span *text)
{
    const img_span inside = img_after(*text, 1);
    for (size_t i = 0; i < inside.size; i++) {
        if (inside.data[i] != '"')
            continue;
        *text = skip_blanks(img_after(inside, i + 1));
        if (!text->size || text->data[0] == ';')
            return (img_span){ inside.data, i };
    }
    *text = img_after(inside, inside.size);
    return inside;
}

/* In a header's value, such as `form-data; name="file"`. */
static bool find_parameter(img_span rest, const char *name, img_span *out)
{
    while (rest.size) {
        const img_span start = rest;
        img_span value = take_until(&rest, ";");
        const img_span key = take_until(&value, "=");
        value = trim(value);
        if (img_starts_with(value, "\"")) {
            rest = img_after(start, value.data - start.data);
            value = take_quoted(&rest);
        }
        if (is_named(key, name)) {
            *out = value;
            return true;
        }
    }
    return false;
}

/* Some clients give this type to a bare file, so the body decides when there is no boundary. */
bool srv_is_multipart(const char *content_type, img_span body)
{
    img_span header = span_of(content_type ? content_type : ""), boundary;
    return is_named(take_until(&header, ";"), "multipart/form-data") &&
           (find_parameter(header, "boundary", &boundary) || img_starts_with(body, "--"));
}

/* Moves on to `tail`, what follows a boundary, unless that shows it to be part of some content. */
static bool end_delimiter(srv_multipart *reader, img_span tail)
{
    const bool last = img_starts_with(tail, "--");
    tail = skip_blanks(img_after(tail, last ? 2 : 0));
    if (!img_starts_with(tail, "\r\n") && !(last && (!tail.size || tail.data[0] == '\n')))
        return false;
    reader->finished = last;
    reader->rest = last ? tail : img_after(tail, 2);
    return true;
}

/* Returns where the next delimiter starts, and moves past it. */
static const uint8_t *pass_delimiter(srv_multipart *reader, img_span text)
{
    const size_t size = strlen(reader->delimiter);
    for (const uint8_t *found; (found = memmem(text.data, text.size, reader->delimiter, size));) {
        text = img_after(text, found - text.data + size);
        if (end_delimiter(reader, text))
            return found;
    }
    return NULL;
}

img_status srv_multipart_open(srv_multipart *reader, const char *content_type, img_span body,
                              img_error *error)
{
    img_span boundary;
    *reader = (srv_multipart){ .delimiter = "\r\n--" };
    if (!find_parameter(span_of(content_type), "boundary", &boundary) || !boundary.size)
        return img_fail(error, IMG_BAD_OPTION,
                        "Content-Type gives no boundary; let the client set that header itself");
    if (boundary.size > SRV_MAX_BOUNDARY)
        return img_fail(error, IMG_BAD_OPTION, "the multipart boundary is over %d bytes",
                        SRV_MAX_BOUNDARY);
    memcpy(strchr(reader->delimiter, '\0'), boundary.data, boundary.size);

    const char *opening = reader->delimiter + strlen("\r\n");
    if ((img_starts_with(body, opening) &&
         end_delimiter(reader, img_after(body, strlen(opening)))) ||
        pass_delimiter(reader, body))
        return IMG_OK;
    return img_fail(
        error, IMG_BAD_OPTION,
        "the body has no line, ending in CR LF, with the boundary that Content-Type gives");
}

static void read_header(img_span line, srv_part *part)
{
    const img_span name = take_until(&line, ":");
    img_span file_name;
    if (is_named(name, "Content-Disposition")) {
        find_parameter(line, "name", &part->name);
        if (find_parameter(line, "filename", &file_name) ||
            find_parameter(line, "filename*", &file_name)) {
            part->is_file = true;
            part->unchosen = !file_name.size;
        }
    } else if (is_named(name, "Content-Type")) {
        line = trim(line);
        part->is_file |= starts_in_any_case(line, "image/") ||
                         starts_in_any_case(line, "application/octet-stream");
    }
}

img_status srv_multipart_next(srv_multipart *reader, srv_part *out, img_error *error)
{
    const uint8_t *start = reader->rest.data, *end = pass_delimiter(reader, reader->rest);
    if (!end)
        return img_fail(error, IMG_BAD_OPTION, "the multipart body ends before its last boundary");
    if (++reader->count > SRV_MAX_PARTS)
        return img_fail(error, IMG_BAD_OPTION, "the form has over %d parts", SRV_MAX_PARTS);

    const size_t size = end - start;
    img_span headers = { start, IMG_MIN(size, SRV_MAX_PART_HEADERS) };
    *out = (srv_part){ .name = { start, 0 } };
    while (headers.size && !img_starts_with(headers, "\r\n"))
        read_header(take_until(&headers, "\r\n"), out);
    if (!headers.size && size >= SRV_MAX_PART_HEADERS)
        return img_fail(error, IMG_BAD_OPTION, "the headers of part %u are over %d bytes",
                        reader->count, SRV_MAX_PART_HEADERS);

    take_until(&headers, "\r\n");
    out->content = (img_span){ headers.data, end - headers.data };
    return IMG_OK;
}
