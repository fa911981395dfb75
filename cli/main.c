#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"

static const cli_command *find_command(const char *name)
{
    cli_guess guess = { .typed = name + strspn(name, "-") };
    const cli_command *command;
    for (size_t i = 0; (command = cli_command_at(i)); i++) {
        if (strcmp(name, command->name) == 0)
            return command;
        cli_guess_offer(&guess, command->name);
    }
    cli_guess_offer(&guess, "--help");
    cli_guess_offer(&guess, "--version");
    if (guess.nearest)
        cli_say("unknown command '%s'; did you mean %s?", name, guess.nearest);
    else
        cli_say("unknown command '%s'; see imgcl --help", name);
    return NULL;
}

static cli_status run_command(const cli_command *command, char *const *words)
{
    cli_args args;
    cli_process *process = NULL;
    cli_status status = CLI_OK;
    img_error error;
    if (cli_args_parse(&args, command->bit, words, &error) ||
        (!args.values.help && cli_process_create(&process, &args, &error)))
        status = cli_report(&error);
    else if (args.values.help)
        cli_help_command(command);
    else
        status = command->run(&args, process);
    cli_process_destroy(&process);
    cli_args_clear(&args);
    return status;
}

static cli_status dispatch(char *const *words)
{
    if (!words[0]) {
        cli_say("name a command, such as convert or serve; see imgcl --help");
        return CLI_USAGE;
    }
    if (strcmp(words[0], "--version") == 0) {
        puts("imgcl " IMGCL_VERSION);
        return CLI_OK;
    }
    const bool help =
        !strcmp(words[0], "--help") || !strcmp(words[0], "-h") || !strcmp(words[0], "help");
    if (help && !words[1]) {
        cli_help_overview();
        return CLI_OK;
    }
    const cli_command *command = find_command(words[help]);
    if (!command)
        return CLI_USAGE;
    if (!help)
        return run_command(command, words + 1);
    cli_help_command(command);
    return CLI_OK;
}

int main(int argc, char **argv)
{
    /* Otherwise a result could take the number of a closed stream, and get its messages. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != stream)
            return CLI_FAILED;
    }
    const cli_status status = dispatch(argv + (argc > 0));
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    if (errno != EPIPE)
        cli_say("cannot write to standard output: %s", strerror(errno));
    return CLI_FAILED;
}
