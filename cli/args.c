#include "cli/args.h"

#include <ctype.h>
#include <float.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/imaginary.h"
#include "cli/message.h"
#include "imaging/options/values.h"

void cli_guess_offer(cli_guess *guess, const char *known)
{
    const size_t length = strlen(guess->typed);
    const unsigned distance = img_name_distance(guess->typed, known);
    const bool begun = length >= 3 && strncmp(guess->typed, known, length) == 0;
    if ((begun || distance <= length / 2) && (!guess->nearest || distance < guess->distance)) {
        guess->nearest = known;
        guess->distance = distance;
    }
}

static img_status refuse_unknown(const cli_args *args, const char *word, img_error *error)
{
    char name[64];
    const char *start = word + strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);

    cli_guess guess = { .typed = name };
    bool elsewhere = img_option_find(name) && !(args->command & CLI_TAKES_OPTIONS);
    const cli_flag *flag;
    for (size_t i = 0; (flag = cli_flag_at(i)); i++) {
        if (flag->commands & args->command)
            cli_guess_offer(&guess, flag->name);
        else
            elsewhere |= strcmp(flag->name, name) == 0;
    }
    for (size_t i = 0; args->command & CLI_TAKES_OPTIONS && img_option_at(i); i++)
        cli_guess_offer(&guess, img_option_at(i)->name);
    if (args->command & CLI_TAKES_OPTIONS && img_option_counterpart(name))
        guess.nearest = img_option_counterpart(name);

    const int length = (int)strcspn(word, "=");
    if (elsewhere)
        return img_fail(error, IMG_BAD_OPTION, "--%s belongs to another command; see --help", name);
    if (guess.nearest)
        return img_fail(error, IMG_BAD_OPTION, "unknown flag %.*s; did you mean --%s?", length,
                        word, guess.nearest);
    return img_fail(error, IMG_BAD_OPTION, "unknown flag %.*s; see --help", length, word);
}

/* `spelled` is "--name" or "-n". */
static const cli_flag *find_flag(unsigned command, const char *spelled)
{
    const cli_flag *flag;
    for (size_t i = 0; (flag = cli_flag_at(i)); i++) {
        const bool named = spelled[1] == '-' ? strcmp(spelled + 2, flag->name) == 0
                                             : spelled[1] == flag->letter && !spelled[2];
        if (named && flag->commands & command)
            break;
    }
    return flag;
}

/* In "--trim 20 a.png" the number is a value, and in "--trim a.png" the file is not. */
static bool takes_word(const img_option_info *option, const char *next)
{
    if (!option->bare)
        return !option->boolean;
    if (!next)
        return false;
    const img_text text = img_text_of(next);
    double number;
    bool on;
    return img_read_real(text, -DBL_MAX, DBL_MAX, &number) || img_read_boolean(text, &on);
}

/* "--orient false" would otherwise convert the batch with the opposite, and miss a file. */
static bool is_stray_boolean(const char *word)
{
    bool on;
    return word && *word && img_read_boolean(img_text_of(word), &on) && access(word, F_OK) != 0;
}

/* `typed` has what the command line has set, apart from the variables, which a flag may replace. */
static img_status set_flag(cli_args *args, cli_values *typed, const cli_flag *flag,
                           const char *spelled, const char *value, img_error *error)
{
    if (flag->once && cli_flag_is_set(flag, typed))
        return img_fail(error, IMG_BAD_OPTION, "%s can be given only once; see --help", spelled);
    if (cli_flag_set(flag, spelled, value, typed, error))
        return error->status;
    return cli_flag_set(flag, spelled, value, &args->values, error);
}

/* Takes the flag at `*words`, and moves on to its value if that is the next word. */
static img_status parse_flag(cli_args *args, cli_values *typed, char *const **words,
                             img_error *error)
{
    const char *word = **words, *equals = strchr(word, '='), *value = equals ? equals + 1 : NULL;
    char spelled[64];
    snprintf(spelled, sizeof spelled, "%.*s", (int)strcspn(word, "="), word);

    const cli_flag *flag = find_flag(args->command, spelled);
    if (!flag && args->command == CLI_SERVE && cli_imaginary_has_flag(spelled))
        return cli_imaginary_take_flag(&args->values, spelled, words, error);
    const bool may_be_option = !flag && spelled[1] == '-' && args->command & CLI_TAKES_OPTIONS;
    const img_option_info *option = may_be_option ? img_option_find(spelled + 2) : NULL;
    if (!flag && !option)
        return refuse_unknown(args, word, error);

    if (!value && (flag ? flag->type != CLI_SWITCH : takes_word(option, (*words)[1]))) {
        value = (*words)[1];
        if (!value || strncmp(value, "--", 2) == 0)
            return img_fail(error, IMG_BAD_OPTION, "%s needs a value: %s", spelled,
                            flag ? flag->placeholder : option->values);
        ++*words;
    } else if (!value && is_stray_boolean((*words)[1])) {
        return img_fail(error, IMG_BAD_OPTION, "%s takes a value only as %s=%s", spelled, spelled,
                        (*words)[1]);
    }
    return flag ? set_flag(args, typed, flag, spelled, value, error)
                : img_options_set(args->options, option->name, value, error);
}

/* An empty variable counts as unset, as Compose files leave them. */
static img_status parse_environment(cli_args *args, img_error *error)
{
    const cli_flag *flag;
    for (size_t i = 0; (flag = cli_flag_at(i)); i++) {
        const cli_variable variable = cli_flag_variable(flag);
        const char *text = flag->setting ? getenv(variable.text) : NULL;
        if (text && *text && flag->commands & args->command &&
            cli_flag_set(flag, variable.text, text, &args->values, error))
            return error->status;
    }
    return IMG_OK;
}

void cli_warn(const cli_values *values, const char *format, ...)
{
    char text[256];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    cli_logger logger = { CE_LOG_WARNING, values->log_format == SRV_LOG_JSON };
    cli_log(&logger, CE_LOG_WARNING, text);
}

/* The setting that "SIGNING_KEY=..." names or nearly names, or NULL. */
static const cli_flag *nearest_setting(const char *assignment)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(assignment, "="), assignment);
    for (char *c = name; *c; c++)
        *c = *c == '_' ? '-' : (char)tolower((unsigned char)*c);

    cli_guess guess = { .typed = name };
    const cli_flag *flag, *nearest = NULL;
    for (size_t i = 0; (flag = cli_flag_at(i)); i++) {
        if (flag->setting)
            cli_guess_offer(&guess, flag->name);
        if (flag->setting && guess.nearest == flag->name)
            nearest = flag;
    }
    return nearest;
}

void cli_warn_of_misspelt_variables(const cli_values *values)
{
    static const char prefix[] = "IMGCL_";
    for (char *const *entry = environ; *entry; entry++) {
        const bool ours = strncmp(*entry, prefix, strlen(prefix)) == 0;
        const cli_flag *meant = ours ? nearest_setting(*entry + strlen(prefix)) : NULL;
        if (!meant)
            continue;
        const cli_variable right = cli_flag_variable(meant);
        const size_t length = strcspn(*entry, "=");
        if (length != strlen(right.text) || strncmp(*entry, right.text, length) != 0)
            cli_warn(values, "%.*s has no effect; did you mean %s?", (int)length, *entry,
                     right.text);
    }
}

img_status cli_args_parse(cli_args *args, unsigned command, char *const *words, img_error *error)
{
    size_t count = 0;
    while (words[count])
        count++;
    *args = (cli_args){ .command = command,
                        .options = img_options_create(),
                        .operands = calloc(count + 1, sizeof *args->operands) };
    if (!args->options || !args->operands)
        return img_fail_no_memory(error);

    cli_values typed = { 0 };
    img_status status = parse_environment(args, error);
    for (bool flags = true; *words && !status && !args->values.help; words++) {
        const char *word = *words;
        if (flags && strcmp(word, "--") == 0)
            flags = false;
        else if (flags && word[0] == '-' && word[1])
            status = parse_flag(args, &typed, &words, error);
        else if (command & CLI_TAKES_FILES)
            args->operands[args->operand_count++] = word;
        else
            status = img_fail(error, IMG_BAD_OPTION, "unexpected '%s'; see --help", word);
    }
    return status || args->values.help ? status : cli_imaginary_check_api(&args->values, error);
}

void cli_args_clear(cli_args *args)
{
    img_options_destroy(&args->options);
    free(args->operands);
    *args = (cli_args){ 0 };
}
