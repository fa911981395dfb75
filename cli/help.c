#include <stdio.h>
#include <string.h>

#include "cli/commands.h"

enum { MARGIN = 26, WIDTH = 100 };

/* Prints `text` from the margin on, wrapped. The cursor is at `column`. */
static void print_wrapped(int column, const char *text)
{
    if (column > MARGIN - 2) {
        putchar('\n');
        column = 0;
    }
    while (*text) {
        int length = (int)strlen(text);
        if (length > WIDTH - MARGIN) {
            const char *space = memrchr(text, ' ', WIDTH - MARGIN);
            length = space ? (int)(space - text) : WIDTH - MARGIN;
        }
        printf("%*s%.*s\n", MARGIN - column, "", length, text);
        text += length + (text[length] == ' ');
        column = 0;
    }
}

static void print_flags(unsigned command, bool settings, const char *heading)
{
    const cli_flag *flag;
    for (size_t i = 0; (flag = cli_flag_at(i)); i++) {
        if (!(flag->commands & command) || flag->setting != settings)
            continue;
        if (heading)
            printf("\n%s\n", heading);
        heading = NULL;
        int column = flag->letter ? printf("  -%c, ", flag->letter) : printf("  ");
        column += printf("--%s %s", flag->name, flag->placeholder ? flag->placeholder : "");
        print_wrapped(column, flag->help);
    }
}

static void print_options(void)
{
    puts("\nOptions, in the order that they apply. The default value comes first:");
    const img_option_info *option;
    for (size_t i = 0; (option = img_option_at(i)); i++) {
        if (option->heading)
            printf("\n %s\n", option->heading);
        const char *value = option->bare ? " [VALUE]" : " VALUE";
        print_wrapped(printf("  --%s%s", option->name, option->boolean ? "[=VALUE]" : value),
                      option->help);
        print_wrapped(0, option->values);
    }
}

void cli_help_overview(void)
{
    puts("imgcl resizes and converts images on every OpenCL device of a machine.\n");
    const cli_command *command;
    for (size_t i = 0; (command = cli_command_at(i)); i++)
        printf("  imgcl %-7s %-34s %s\n", command->name, command->usage, command->summary);
    puts("  imgcl --version\n\n"
         "imgcl COMMAND --help lists a command's flags, options and settings.\n"
         "Exit status: 0, 1 when anything failed, 2 for a usage error.");
}

void cli_help_command(const cli_command *command)
{
    printf("Usage: imgcl %s %s\n\n%s.\n", command->name, command->usage, command->summary);
    if (command->details)
        printf("\n%s", command->details);
    print_flags(command->bit, false, "Flags:");
    if (command->bit & CLI_TAKES_OPTIONS)
        print_options();
    print_flags(command->bit, true,
                "Settings. Each is also a variable, such as IMGCL_CACHE_DIR. Sizes take K, M, G:");
}
