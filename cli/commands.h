/* The subcommands, and their help. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/args.h"
#include "cli/message.h"
#include "cli/process.h"

typedef cli_status cli_command_fn(const cli_args *, cli_process *);
cli_command_fn cli_convert, cli_serve, cli_health, cli_info, cli_devices, cli_matmul, cli_bench;

typedef struct {
    const char *name, *usage, *summary, *details;
    unsigned bit;
    cli_command_fn *run;
} cli_command;

const cli_command *cli_command_at(size_t index); /* NULL past the last */

void cli_help_overview(void);
void cli_help_command(const cli_command *);

#endif
