/* Runs during the build, and is not installed. */
#include <stdio.h>

#include "cli/reference/reference.h"

static const struct {
    const char *file;
    void (*print)(void);
} documents[] = {
    { "imgcl.1", cli_print_manual },
    { "imgcl.bash", cli_print_bash },
    { "_imgcl", cli_print_zsh },
    { "imgcl.fish", cli_print_fish },
};

int main(void)
{
    for (size_t i = 0; i < IMG_COUNT(documents); i++) {
        const bool opened = freopen(documents[i].file, "w", stdout);
        if (opened)
            documents[i].print();
        if (!opened || fflush(stdout) != 0 || ferror(stdout)) {
            perror(documents[i].file);
            return CLI_FAILED;
        }
    }
    return CLI_OK;
}
