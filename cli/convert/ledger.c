#include "cli/convert/ledger.h"

enum { BLOCK = 256, GROWTH = 4 };

typedef struct {
    cli_key key;
    uint64_t value;
} entry;

/* The last step of SplitMix64. */
static uint64_t mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

cli_key cli_key_of_name(const char *name)
{
    cli_key key = { { 1, 2 } };
    for (; *name; name++) {
        key.words[0] = mix(key.words[0] ^ (unsigned char)*name);
        key.words[1] = mix(key.words[1] + key.words[0]);
    }
    return key;
}

/* Finds the key's entry, or the empty one where it would go. */
static img_status seek(const cli_ledger *ledger, cli_key key, uint64_t *offset, entry *found,
                       img_error *error)
{
    for (uint64_t slot = mix(mix(key.words[0]) ^ key.words[1]);; slot++) {
        *offset = slot % IMG_MAX(ledger->capacity, 1) * sizeof *found;
        if (cli_spool_read(&ledger->spool, *offset, found, sizeof *found, error))
            return error->status;
        if (!found->value || memcmp(&found->key, &key, sizeof key) == 0)
            return IMG_OK;
    }
}

img_status cli_ledger_find(const cli_ledger *ledger, cli_key key, uint64_t *out, img_error *error)
{
    uint64_t offset;
    entry found = { 0 };
    const img_status status = seek(ledger, key, &offset, &found, error);
    *out = found.value;
    return status;
}

static img_status put(cli_ledger *ledger, entry *wanted, img_error *error)
{
    uint64_t offset;
    entry found = { 0 };
    if (seek(ledger, wanted->key, &offset, &found, error) ||
        (!found.value && cli_spool_write(&ledger->spool, offset, wanted, sizeof *wanted, error)))
        return error->status;
    if (found.value)
        *wanted = found;
    else
        ledger->count++;
    return IMG_OK;
}

static img_status grow(cli_ledger *ledger, img_error *error)
{
    cli_ledger grown = { .capacity = IMG_MAX(GROWTH * ledger->capacity, BLOCK) };
    img_status status = IMG_OK;
    for (uint64_t first = 0; !status && first < ledger->capacity; first += BLOCK) {
        entry block[BLOCK];
        status = cli_spool_read(&ledger->spool, first * sizeof *block, block, sizeof block, error);
        for (size_t i = 0; !status && i < BLOCK; i++)
            status = block[i].value ? put(&grown, &block[i], error) : IMG_OK;
    }
    cli_ledger_clear(status ? &grown : ledger);
    if (!status)
        *ledger = grown;
    return status;
}

img_status cli_ledger_add(cli_ledger *ledger, cli_key key, uint64_t *value, img_error *error)
{
    entry wanted = { key, *value };
    if ((2 * ledger->count >= ledger->capacity && grow(ledger, error)) ||
        put(ledger, &wanted, error))
        return error->status;
    *value = wanted.value;
    return IMG_OK;
}

void cli_ledger_clear(cli_ledger *ledger)
{
    cli_spool_clear(&ledger->spool);
    *ledger = (cli_ledger){ 0 };
}
