#include <stdio.h>
#include <string.h>

#include "cli/reference/reference.h"

/* Hyphens and quotes must stay as they are, so that a flag or an example can be copied. */
static void print_part(const char *text, size_t length)
{
    fputs("\\&", stdout); /* or a leading dot would be a request */
    for (size_t i = 0; i < length; i++) {
        switch (text[i]) {
        case '-': fputs("\\-", stdout); break;
        case '\\': fputs("\\e", stdout); break;
        case '\'': fputs("\\(aq", stdout); break;
        default: putchar(text[i]);
        }
    }
}

/* `before` and `after` are roff. */
static void print(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_part(text, strlen(text));
    fputs(after, stdout);
}

/* Indented lines are examples. */
static void print_details(const char *text)
{
    puts(".PP");
    while (*text) {
        const size_t length = strcspn(text, "\n");
        const bool example = *text == ' ';
        fputs(example ? ".EX\n" : length ? "" : ".PP", stdout);
        if (length)
            print_part(text, length);
        puts(example ? "\n.EE" : "");
        text += length + (text[length] == '\n');
    }
}

static void print_flag(const cli_flag *flag)
{
    puts(".TP");
    if (flag->letter)
        printf("\\fB\\-%c\\fR, ", flag->letter);
    print("\\fB\\-\\-", flag->name, "\\fR");
    if (flag->placeholder)
        print(" \\fI", flag->placeholder, "\\fR");
    if (flag->setting)
        print(", \\fB", cli_flag_variable(flag).text, "\\fR");
    print("\n", flag->help, ".\n");
}

static void print_command(const cli_command *command)
{
    printf(".SS %s\n", command->name);
    print("", command->summary, ".\n");
    if (command->bit & CLI_TAKES_OPTIONS)
        puts("It takes the image options.");
    if (command->details)
        print_details(command->details);
    const cli_flag *flag;
    for (size_t i = 0; (flag = cli_flag_at(i)); i++) {
        if (flag->commands & command->bit && !flag->setting)
            print_flag(flag);
    }
}

static void print_options(void)
{
    puts(".SH IMAGE OPTIONS\n"
         "They apply in this order, whatever order they are written in.\n"
         "Each is also a query parameter of the server, and a key in a recipe.\n"
         "The default value comes first.");
    const img_option_info *option;
    for (size_t i = 0; (option = img_option_at(i)); i++) {
        if (option->heading)
            print(".SS ", option->heading, "\n");
        const char *value = option->bare ? "\\fR [\\fIVALUE\\fR]\n" : "\\fR \\fIVALUE\\fR\n";
        print(".TP\n\\fB\\-\\-", option->name, option->boolean ? "\\fR[=\\fIVALUE\\fR]\n" : value);
        print("", option->help, ".\n");
        print(".br\nTakes ", option->values, ".\n");
    }
}

static void print_settings(void)
{
    puts(".SH SETTINGS\n"
         "Each is a flag and an environment variable.\n"
         "The flag wins, and an empty variable counts as unset.\n"
         "Sizes take K, M and G, which are powers of 1024.");
    const cli_flag *flag;
    for (size_t i = 0; (flag = cli_flag_at(i)); i++) {
        if (!flag->setting)
            continue;
        print_flag(flag);
        const char *before = "For ";
        const cli_command *command;
        for (size_t j = 0; (command = cli_command_at(j)); j++) {
            if (flag->commands & command->bit) {
                print(before, command->name, "");
                before = ", ";
            }
        }
        puts(".");
    }
}

void cli_print_manual(void)
{
    puts(".TH IMGCL 1 \"\" \"imgcl " IMGCL_VERSION "\" \"User Commands\"\n"
         ".nh\n"
         ".ad l\n"
         ".SH NAME\n"
         "imgcl \\- resize and convert images on every OpenCL device of a machine\n"
         ".SH SYNOPSIS\n"
         ".nf");
    const cli_command *command;
    for (size_t i = 0; (command = cli_command_at(i)); i++) {
        print("\\fBimgcl ", command->name, "\\fR");
        print(" ", command->usage, "\n");
    }
    puts("\\fBimgcl \\-\\-version\\fR\n"
         ".fi\n"
         ".SH DESCRIPTION\n"
         "imgcl is an image server and a batch command.\n"
         "It runs on GPUs where there are any, and on the CPU, with the same results.\n"
         ".SH COMMANDS");
    for (size_t i = 0; (command = cli_command_at(i)); i++)
        print_command(command);
    print_options();
    print_settings();
    puts(".SH EXIT STATUS\n"
         "0 for success, 1 when anything failed, and 2 for a usage error.\n"
         ".SH FILES\n"
         ".TP\n"
         ".I /etc/default/imgcl\n"
         "Variables for the systemd unit, imgcl.service.\n"
         ".SH SEE ALSO\n"
         "The full manual is in\n"
         ".I share/doc/imgcl\n"
         "under the installation's prefix, such as /usr.");
}
