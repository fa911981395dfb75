#include "server/imaginary/query.h"

#include <stdlib.h>
#include <string.h>

#include "server/dialect.h"
#include "server/source/url.h"

static bool decode(char *text)
{
    for (char *plus = text; (plus = strchr(plus, '+'));)
        *plus = ' ';
    return srv_percent_decode(text);
}

/* Values of one name keep their order, which is that of their addresses. */
static int compare(const void *left, const void *right)
{
    const struct srv_imaginary_pair *a = left, *b = right;
    const int order = strcmp(a->name, b->name);
    return order ? order : (a->name > b->name) - (a->name < b->name);
}

srv_imaginary_query *srv_imaginary_query_read(const char *target)
{
    const char *text = strchrnul(target, '?');
    text += *text != '\0';
    size_t room = 1;
    for (const char *c = text; *c; c++)
        room += *c == '&';
    const size_t size = strlen(text) + 1;
    srv_imaginary_query *query = malloc(sizeof *query + room * sizeof *query->pairs + size);
    if (!query)
        return NULL;

    query->count = 0;
    for (char *rest = memcpy(query->pairs + room, text, size); rest;) {
        char *value = strsep(&rest, "&");
        if (!*value)
            continue;
        char *name = strsep(&value, "=");
        if (decode(name) && (!value || decode(value)))
            query->pairs[query->count++] = (struct srv_imaginary_pair){ name, value ? value : "" };
    }
    qsort(query->pairs, query->count, sizeof *query->pairs, compare);
    return query;
}

const char *srv_imaginary_query_find(const srv_imaginary_query *query, const char *name)
{
    for (size_t i = 0; i < query->count; i++) {
        if (strcmp(query->pairs[i].name, name) == 0)
            return query->pairs[i].value;
    }
    return NULL;
}

const char *srv_imaginary_query_get(const srv_imaginary_query *query, const char *name)
{
    const char *value = srv_imaginary_query_find(query, name);
    return value && *value ? value : NULL;
}

static void write_escaped(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (*text == ' ')
            fputc('+', out);
        else
            srv_write_escaped(out, text, 1, "");
    }
}

void srv_imaginary_query_write(FILE *out, void *user)
{
    const srv_imaginary_query *query = user;
    const char *separator = "";
    for (size_t i = 0; i < query->count; i++) {
        if (strcmp(query->pairs[i].name, "sign") == 0)
            continue;
        fputs(separator, out);
        write_escaped(out, query->pairs[i].name);
        fputc('=', out);
        write_escaped(out, query->pairs[i].value);
        separator = "&";
    }
}
