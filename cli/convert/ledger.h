/* A hash table in a spool: a number for each of any count of files, or of names. */
#ifndef CLI_LEDGER_H
#define CLI_LEDGER_H

#include "cli/convert/spool.h"

typedef struct {
    uint64_t words[2];
} cli_key;

static inline cli_key cli_key_of_file(cli_identity file)
{
    return (cli_key){ { file.device, file.inode } };
}

/* A hash. Should two names ever share one, they would be reported as a conflict. */
cli_key cli_key_of_name(const char *);

/* Start from zero. */
typedef struct {
    cli_spool spool;
    uint64_t count, capacity;
} cli_ledger;

/* Gives 0 for a key that is absent. */
img_status cli_ledger_find(const cli_ledger *, cli_key, uint64_t *out, img_error *);

/* `*value` is not 0. A key that is there already keeps its own, which replaces `*value`. */
img_status cli_ledger_add(cli_ledger *, cli_key, uint64_t *value, img_error *);

void cli_ledger_clear(cli_ledger *);

#endif
