#include "imaging/codecs/png/chunks.h"

#define ZLIB_CONST
#include <zlib.h>

size_t img_png_inflate_start(img_span packed, uint8_t *out, uint32_t size)
{
    z_stream stream = { .next_in = packed.data, .avail_in = (uInt)packed.size, .avail_out = size };
    stream.next_out = out;
    if (inflateInit(&stream) != Z_OK)
        return 0;
    const int result = inflate(&stream, Z_SYNC_FLUSH);
    inflateEnd(&stream);
    return result == Z_OK || result == Z_STREAM_END ? size - stream.avail_out : 0;
}

bool img_png_skip_string(img_span *rest)
{
    return img_take(rest, strnlen((const char *)rest->data, rest->size) + 1);
}
