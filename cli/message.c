#include "cli/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/report/access_log.h"
#include "server/text.h"

/* The bytes of the printable character at `text`, or 0 if there is none. */
static size_t printable_length(const uint8_t *text)
{
    const bool control = text[0] < ' ' || text[0] == 0x7F || (text[0] == 0xC2 && text[1] < 0xA0);
    return control ? 0 : srv_utf8_length((const char *)text);
}

char *cli_escape(const char *text)
{
    char *const escaped = malloc(4 * strlen(text) + 1), *out = escaped;
    if (!escaped)
        return NULL;
    for (const uint8_t *in = (const uint8_t *)text; *in;) {
        const size_t length = printable_length(in);
        if (length)
            out = mempcpy(out, in, length);
        else if (*in == '\n')
            out = stpcpy(out, "\\n");
        else
            out += sprintf(out, "\\x%02x", *in);
        in += IMG_MAX(length, 1);
    }
    *out = '\0';
    return escaped;
}

bool cli_is_interactive(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

void cli_say(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    if (vasprintf(&text, format, args) < 0)
        text = NULL;
    va_end(args);

    char *escaped = text ? cli_escape(text) : NULL;
    /* A progress bar may be on this line. It is drawn again below. */
    fprintf(stderr, "%simgcl: %s\n", cli_is_interactive() ? CLI_ERASE_LINE : "",
            escaped ? escaped : "the machine is out of memory");
    free(escaped);
    free(text);
}

cli_status cli_report(const img_error *error)
{
    cli_say("%s", error->text);
    return error->status == IMG_BAD_OPTION ? CLI_USAGE : CLI_FAILED;
}

static void say_in_json(ce_log_level level, const char *text)
{
    static const char *const levels[] = { "error", "warning", "info", "debug" };
    json_t *message = json_pack("{s:s, s:s, s:o}", "time", srv_timestamp_now().text, "level",
                                levels[level], "message", srv_json_text(text));
    char *line = json_dumps(message, SRV_JSON_FLAGS);
    if (line)
        fprintf(stderr, "%s\n", line);
    free(line);
    json_decref(message);
}

void cli_log(void *logger, ce_log_level level, const char *text)
{
    const cli_logger *self = logger;
    if (level > self->level)
        return;
    if (self->json)
        say_in_json(level, text);
    else
        cli_say("%s%s", level == CE_LOG_WARNING ? "warning: " : "", text);
}

void cli_log_info(cli_logger *logger, const char *format, ...)
{
    char text[512];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    cli_log(logger, CE_LOG_INFO, text);
}
