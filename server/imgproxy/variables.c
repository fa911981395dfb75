#include "server/imgproxy/variables.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *srv_variables_allocated(srv_variables *all, void *memory)
{
    if (!memory && !all->error.status)
        img_fail_no_memory(&all->error);
    return memory;
}

srv_variables srv_variables_of(char *const *environment)
{
    srv_variables all = { .port = "8080" };
    size_t count = 0;
    while (environment[count])
        count++;
    all.unread = srv_variables_allocated(&all, calloc(count + 1, sizeof *all.unread));
    for (size_t i = 0; all.unread && i < count; i++) {
        const char *equals = strchr(environment[i], '=');
        if (!equals || !equals[1])
            continue;
        if (strncmp(environment[i], SRV_VARIABLE_PREFIX, strlen(SRV_VARIABLE_PREFIX)) == 0)
            all.unread[all.count++] = environment[i];
        else if (strncmp(environment[i], "PORT=", strlen("PORT=")) == 0)
            all.port = equals + 1;
    }
    return all;
}

void srv_variable_refuse(srv_variables *all, const char *name, const char *format, ...)
{
    if (all->error.status)
        return;
    char text[sizeof all->error.text];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    img_fail(&all->error, IMG_BAD_OPTION, SRV_VARIABLE_PREFIX "%s %s", name, text);
}

const char *srv_variable_text(srv_variables *all, const char *name)
{
    const size_t length = strlen(name);
    for (size_t i = 0; i < all->count; i++) {
        const char *entry = all->unread[i] + strlen(SRV_VARIABLE_PREFIX);
        if (strncmp(entry, name, length) == 0 && entry[length] == '=') {
            memmove(&all->unread[i], &all->unread[i + 1], (--all->count - i) * sizeof *all->unread);
            return entry + length + 1;
        }
    }
    return NULL;
}

void srv_variable_boolean(srv_variables *all, const char *name, bool *out)
{
    const char *text = srv_variable_text(all, name);
    if (text && !srv_read_boolean(img_text_of(text), out))
        srv_variable_refuse(all, name, "takes true or false, not '%.60s'", text);
}

static void read_number(srv_variables *all, const char *name, bool whole, double min, double max,
                        double *out)
{
    const char *text = srv_variable_text(all, name);
    if (!text)
        return;
    srv_arguments list = srv_arguments_of(img_text_of(text), '\0');
    (whole ? srv_arguments_whole : srv_arguments_real)(&list, min, max, out);
    if (list.wrong)
        srv_variable_refuse(all, name, "takes a %snumber from %g to %g, not '%.60s'",
                            whole ? "whole " : "", min, max, text);
}

void srv_variable_whole(srv_variables *all, const char *name, double min, double max, double *out)
{
    read_number(all, name, true, min, max, out);
}

void srv_variable_real(srv_variables *all, const char *name, double min, double max, double *out)
{
    read_number(all, name, false, min, max, out);
}

void srv_variable_character(srv_variables *all, const char *name, char *out)
{
    const char *text = srv_variable_text(all, name);
    if (text && (text[1] || *text == '/'))
        srv_variable_refuse(all, name, "takes one character other than /, not '%.60s'", text);
    else if (text)
        *out = *text;
}
