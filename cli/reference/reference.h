/* The man page and the shells' completion, printed from the tables that the parser reads. */
#ifndef CLI_REFERENCE_H
#define CLI_REFERENCE_H

#include "cli/commands.h"

/* A flag, a setting or an image option, as a shell sees it. */
typedef struct {
    const char *name, *help;
    char letter;
    enum { CLI_THEN_NOTHING, CLI_THEN_VALUE, CLI_THEN_FILE } then; /* as the next word */
    char words[512]; /* values to offer, with spaces between */
} cli_entry;

/* Those of one command. False past the last. */
bool cli_entry_at(const cli_command *, size_t index, cli_entry *out);

void cli_print_manual(void);
void cli_print_bash(void);
void cli_print_zsh(void);
void cli_print_fish(void);

#endif
