#include "cli/convert/shard.h"

#include <zlib.h>

typedef struct {
    cli_shard shard;
    const cli_target *target;
} share;

static bool owns(const void *user, const cli_input *input)
{
    const share *own = user;
    /* What could not be examined may be a folder with inputs of any shard, so all report it. */
    if (input->fault && !input->found)
        return true;
    /* The manual promises this formula: machines with different releases must agree. */
    const img_span stem = cli_target_stem(own->target, input->relative);
    return crc32_z(0, stem.data, stem.size) % own->shard.count == own->shard.index;
}

img_status cli_shard_select(cli_shard shard, const cli_target *target, cli_inputs *inputs,
                            img_error *error)
{
    if (!shard.count)
        return IMG_OK;
    if (inputs->has_piped_image)
        return img_fail(error, IMG_BAD_OPTION, "--shard takes files, not standard input");
    return cli_inputs_filter(inputs, owns, &(share){ shard, target }, error);
}
