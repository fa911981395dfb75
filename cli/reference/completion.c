#include <stdio.h>
#include <string.h>

#include "cli/reference/reference.h"

/* For use between single quotes. Each of the `special` characters gets a backslash. */
static void print_quoted(const char *text, const char *special)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf(strchr(special, *text) ? "\\%c" : "%c", *text);
    }
}

static void print_bash_cases(const cli_command *command)
{
    cli_entry entry;
    for (size_t i = 0; cli_entry_at(command, i, &entry); i++) {
        if (entry.then == CLI_THEN_NOTHING)
            continue;
        printf("    %s:--%s", command->name, entry.name);
        if (entry.letter)
            printf(" | %s:-%c", command->name, entry.letter);
        if (entry.then == CLI_THEN_FILE)
            puts(") files=1 ;;");
        else
            printf(") words='%s' ;;\n", entry.words);
    }
    printf("    %s:*) files=%d words='", command->name, (command->bit & CLI_TAKES_FILES) != 0);
    for (size_t i = 0; cli_entry_at(command, i, &entry); i++)
        printf(" --%s", entry.name);
    puts("' ;;");
}

void cli_print_bash(void)
{
    puts("_imgcl() {\n"
         "  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}\n"
         "  local command=${COMP_WORDS[1]} words='' files=0\n"
         "  # Bash makes three words of --name=value.\n"
         "  [[ $word == = ]] && word=\n"
         "  [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "  ((COMP_CWORD == 1)) && command=\n"
         "  case $command:$before in");
    const cli_command *command;
    for (size_t i = 0; (command = cli_command_at(i)); i++)
        print_bash_cases(command);
    fputs("    :* | help:help) words='", stdout);
    for (size_t i = 0; (command = cli_command_at(i)); i++)
        printf("%s ", command->name);
    puts("--help --version' ;;\n"
         "  esac\n"
         "  if ((files)) && [[ $word != -* ]]; then\n"
         "    COMPREPLY=()\n"
         "    compopt -o default\n"
         "  else\n"
         "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
         "  fi\n"
         "}\n"
         "complete -F _imgcl imgcl");
}

static void print_zsh_entry(const cli_entry *entry)
{
    const char *joint = entry->then == CLI_THEN_NOTHING ? "" : "=";
    if (entry->letter)
        printf("    {-%c,--%s%s}'[", entry->letter, entry->name, joint);
    else
        printf("    '--%s%s[", entry->name, joint);
    print_quoted(entry->help, "\\[]:");
    putchar(']');
    if (entry->then == CLI_THEN_FILE)
        printf(":%s:_files", entry->name);
    else if (entry->then == CLI_THEN_VALUE)
        printf(":%s:(%s)", entry->name, entry->words);
    puts("'");
}

void cli_print_zsh(void)
{
    puts("#compdef imgcl\n\n"
         "local -a commands entries\n"
         "commands=(");
    const cli_command *command;
    for (size_t i = 0; (command = cli_command_at(i)); i++) {
        printf("  '%s:", command->name);
        print_quoted(command->summary, "");
        puts("'");
    }
    puts(")\n"
         "if ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
         "  _describe command commands\n"
         "  return\n"
         "fi\n\n"
         "shift words\n"
         "((CURRENT--))\n"
         "case $words[1] in");
    for (size_t i = 0; (command = cli_command_at(i)); i++) {
        printf("  %s) entries=(\n", command->name);
        cli_entry entry;
        for (size_t j = 0; cli_entry_at(command, j, &entry); j++)
            print_zsh_entry(&entry);
        puts(command->bit & CLI_TAKES_FILES ? "    '*:file:_files'\n  ) ;;" : "  ) ;;");
    }
    puts("  *) return 1 ;;\n"
         "esac\n"
         "_arguments -S : $entries");
}

static void end_fish_line(const char *description)
{
    fputs(" -d '", stdout);
    print_quoted(description, "\\");
    puts("'");
}

static void print_fish_entry(const cli_command *command, const cli_entry *entry)
{
    printf("complete -c imgcl -n '__imgcl_is %s' -l %s", command->name, entry->name);
    if (entry->letter)
        printf(" -s %c", entry->letter);
    if (entry->then == CLI_THEN_FILE)
        fputs(" -r -F", stdout);
    else if (entry->then == CLI_THEN_VALUE)
        printf(" -x -a '%s'", entry->words);
    end_fish_line(entry->help);
}

void cli_print_fish(void)
{
    puts("function __imgcl_is\n"
         "    set -l words (commandline -opc)\n"
         "    test \"$words[2]\" = $argv[1]\n"
         "end");
    const cli_command *command;
    for (size_t i = 0; (command = cli_command_at(i)); i++) {
        printf("\ncomplete -c imgcl -n __fish_use_subcommand -f -a %s", command->name);
        end_fish_line(command->summary);
        if (!(command->bit & CLI_TAKES_FILES))
            printf("complete -c imgcl -n '__imgcl_is %s' -f\n", command->name);
        cli_entry entry;
        for (size_t j = 0; cli_entry_at(command, j, &entry); j++)
            print_fish_entry(command, &entry);
    }
}
