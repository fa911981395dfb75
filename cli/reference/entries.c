#include <stdio.h>
#include <string.h>

#include "cli/reference/reference.h"
#include "imaging/options/table.h"

static void offer(cli_entry *entry, const char *word)
{
    const size_t used = strlen(entry->words);
    snprintf(entry->words + used, sizeof entry->words - used, used ? " %s" : "%s", word);
}

static cli_entry from_flag(const cli_flag *flag)
{
    cli_entry entry = { flag->name, flag->help, flag->letter, .then = CLI_THEN_VALUE };
    if (flag->type == CLI_SWITCH)
        entry.then = CLI_THEN_NOTHING;
    else if (flag->type == CLI_TEXT)
        entry.then = CLI_THEN_FILE; /* not always one, but shells offer files when in doubt */
    for (const char *const *word = flag->words; word && *word; word++)
        offer(&entry, *word);
    return entry;
}

static cli_entry from_option(const img_option *option)
{
    const img_option_info *info = &option->info;
    cli_entry entry = { info->name, info->help, .then = CLI_THEN_VALUE };
    if (info->boolean || info->bare)
        entry.then = CLI_THEN_NOTHING;
    else if (option->type == IMG_TYPE_TEXT)
        entry.then = CLI_THEN_FILE;
    const char *word;
    for (size_t i = 0; entry.then == CLI_THEN_VALUE && (word = img_option_word(option, i)); i++)
        offer(&entry, word);
    return entry;
}

bool cli_entry_at(const cli_command *command, size_t index, cli_entry *out)
{
    const cli_flag *flag;
    for (size_t i = 0; (flag = cli_flag_at(i)); i++) {
        if (flag->commands & command->bit && index-- == 0) {
            *out = from_flag(flag);
            return true;
        }
    }
    if (!(command->bit & CLI_TAKES_OPTIONS) || index >= IMG_OPTION_COUNT)
        return false;
    *out = from_option(&img_option_table[index]);
    return true;
}
