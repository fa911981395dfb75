#include "server/imgproxy/source_url.h"

#include <stdlib.h>
#include <string.h>

#include "server/imgproxy/arguments.h"
#include "server/text.h"

enum { MAX_RUNS = 9 };

typedef struct {
    img_text text, runs[MAX_RUNS + 1]; /* the first run is the whole match */
    const char *rest;
} replacement;

/* Matches one part between slashes: all of it if `whole`, or else its start. Stars are greedy, so
 * the literal pieces are placed from the right, each as late as it can be. That takes no
 * backtracking, whatever the URL. Returns where the match ends, or NULL. */
static const char *match_part(img_text pattern, img_text part, bool whole, img_text *runs,
                              size_t first_run)
{
    size_t stars = 0;
    for (size_t i = 0; i < pattern.size; i++)
        stars += pattern.data[i] == '*';
    const char *limit = part.data + part.size, *end = NULL;
    for (size_t piece = stars + 1; piece-- > 0;) {
        const char *star = memrchr(pattern.data, '*', pattern.size);
        const char *literal = star ? star + 1 : pattern.data;
        const size_t size = pattern.data + pattern.size - literal;
        if ((size_t)(limit - part.data) < size)
            return NULL;
        const char *at = star ? limit - size : part.data;
        while (at > part.data && memcmp(at, literal, size) != 0)
            at--;
        if (memcmp(at, literal, size) != 0 || (!end && whole && at + size != limit))
            return NULL;
        if (end && first_run + piece <= MAX_RUNS)
            runs[first_run + piece] = (img_text){ at + size, limit - at - size };
        end = end ? end : at + size;
        limit = at;
        pattern.size -= size + (star != NULL);
    }
    return end;
}

static bool match(img_text pattern, const char *url, replacement *out)
{
    srv_arguments wanted = srv_arguments_of(pattern, '/');
    srv_arguments given = srv_arguments_of((img_text){ url, strlen(url) }, '/');
    for (size_t run = 1; wanted.more;) {
        if (!given.more)
            return false;
        const img_text part = srv_arguments_take(&wanted);
        out->rest = match_part(part, srv_arguments_take(&given), wanted.more, out->runs, run);
        if (!out->rest)
            return false;
        for (size_t i = 0; i < part.size; i++)
            run += part.data[i] == '*';
    }
    out->runs[0] = (img_text){ url, out->rest - url };
    return true;
}

static void write_replaced(FILE *out, void *user)
{
    const replacement *r = user;
    for (const char *c = r->text.data, *end = c + r->text.size; c < end; c++) {
        if (end - c >= 4 && c[0] == '$' && c[1] == '{' && c[2] >= '0' && c[2] <= '9' &&
            c[3] == '}') {
            const img_text run = r->runs[c[2] - '0'];
            fprintf(out, "%.*s", (int)run.size, run.size ? run.data : "");
            c += 3;
        } else {
            fputc(*c, out);
        }
    }
    fputs(r->rest, out);
}

char *srv_imgproxy_source_url(const char *named, const char *replacements, const char *base)
{
    char *url = strdup(named);
    srv_arguments rules = srv_arguments_of(img_text_of(replacements ? replacements : ""), ';');
    while (url && rules.more) {
        srv_arguments rule = srv_arguments_of(srv_arguments_take(&rules), '=');
        const img_text pattern = srv_arguments_take(&rule);
        replacement found = { .text = rule.rest };
        if (rule.more && match(pattern, url, &found)) {
            char *replaced = srv_text_written_by(write_replaced, &found);
            free(url);
            url = replaced;
        }
    }
    if (!url || !base || strncmp(url, base, strlen(base)) == 0)
        return url;
    char *based;
    const int size = asprintf(&based, "%s%s", base, url);
    free(url);
    return size < 0 ? NULL : based;
}
