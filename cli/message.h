/* Lines on standard error. Their control characters, and bytes that are not UTF-8, are escaped, so
 * a file's name can neither forge a line nor drive the terminal. Every function is thread-safe. */
#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H

#include "imaging/error.h"
#include "imaging/image.h"

/* Exit statuses. */
typedef enum { CLI_OK, CLI_FAILED, CLI_USAGE } cli_status;

void cli_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Says the error. A bad option is a usage error. */
cli_status cli_report(const img_error *);

typedef struct {
    ce_log_level level; /* the last to show */
    bool json;
} cli_logger;

/* A ce_log_fn, for a cli_logger. */
void cli_log(void *logger, ce_log_level, const char *text);
void cli_log_info(cli_logger *, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Free the result. NULL when out of memory. */
char *cli_escape(const char *text);

/* Whether standard error is a terminal that can redraw a line. */
bool cli_is_interactive(void);
#define CLI_ERASE_LINE "\r\033[K"

#endif
