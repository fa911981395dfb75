#include "imaging/codecs/png/read.h"

#include "imaging/codecs/png/chunks.h"
#include "imaging/codecs/png/filters.h"

enum { MAX_LINES_BYTES = 64 << 20, INFLATER_BYTES = 64 << 10, COLOR_TYPE_AT = 9 };

static size_t lines_bytes(const img_probe *probe)
{
    const size_t planes = img_model_planes(probe->model) + probe->alpha;
    return (1 + planes * probe->size.width) * probe->size.height;
}

size_t img_png_whole_bytes(const img_probe *probe)
{
    img_span rest = img_png_chunks_of(probe->file);
    img_png_chunk header;
    const unsigned plain_type = (probe->model == IMG_RGB ? 2 : 0) | (probe->alpha ? 4 : 0);
    const bool plain = img_png_next_chunk(&rest, &header) && IMG_HAS(header.type, 0, "IHDR") &&
                       header.data.data[COLOR_TYPE_AT] == plain_type && probe->bits == 8 &&
                       !probe->progressive;
    return plain && lines_bytes(probe) <= MAX_LINES_BYTES ? lines_bytes(probe) + INFLATER_BYTES : 0;
}

/* The data of the first run of IDAT chunks, joined in `room` if need be. Empty on failure. */
static img_span join_data(img_span file, img_bytes room)
{
    img_span rest = img_png_chunks_of(file), joined = { 0 };
    for (img_png_chunk chunk; img_png_next_chunk(&rest, &chunk);) {
        if (!IMG_HAS(chunk.type, 0, "IDAT")) {
            if (joined.data)
                break;
            continue;
        }
        if (!img_png_is_intact(&chunk) ||
            (joined.data && joined.size + chunk.data.size > room.size))
            return (img_span){ 0 };
        if (!joined.data) {
            joined = chunk.data;
            continue;
        }
        if (joined.data != room.data)
            joined.data = memcpy(room.data, joined.data, joined.size);
        memcpy(room.data + joined.size, chunk.data.data, chunk.data.size);
        joined.size += chunk.data.size;
    }
    return joined;
}

bool img_png_decode_whole(const img_probe *probe, const img_image *out)
{
    if (!img_png_whole_bytes(probe))
        return false;
    /* The planes are free until the lines are unpacked. */
    const img_span packed = join_data(probe->file, (img_bytes){ out->data, out->layout.bytes });
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    uint8_t *lines = malloc(lines_bytes(probe));
    const bool decoded =
        packed.size && inflater && lines &&
        libdeflate_zlib_decompress(inflater, packed.data, packed.size, lines, lines_bytes(probe),
                                   NULL) == LIBDEFLATE_SUCCESS &&
        img_png_unfilter(out, lines);
    free(lines);
    libdeflate_free_decompressor(inflater);
    return decoded;
}
