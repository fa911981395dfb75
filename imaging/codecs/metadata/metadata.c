#include "imaging/codecs/metadata/metadata.h"

#include <zlib.h>

#include "imaging/codecs/bytes.h"
#include "imaging/codecs/metadata/exif.h"

img_status img_metadata_select(img_metadata *out, const img_probe *probe, const img_spec *spec,
                               img_size size, img_error *error)
{
    *out = (img_metadata){ 0 };
    const unsigned orientation = spec->orient || spec->drops_orientation ? 1 : probe->orientation;
    if (spec->metadata == IMG_METADATA_NONE ||
        (img_exif_rewrite(&out->exif, probe->exif, spec->metadata, orientation, size) &&
         img_xmp_rewrite(&out->xmp, probe->xmp, spec->metadata, orientation)))
        return IMG_OK;
    return img_fail_no_memory(error);
}

void img_metadata_clear(img_metadata *metadata)
{
    free(metadata->exif.data);
    free(metadata->xmp.data);
    *metadata = (img_metadata){ 0 };
}

/* Opens a gap in a file. NULL when out of memory, and the file is then gone. */
static uint8_t *insert(img_bytes *file, size_t offset, size_t size)
{
    uint8_t *data = realloc(file->data, file->size + size);
    if (!data) {
        free(file->data);
        *file = (img_bytes){ 0 };
        return NULL;
    }
    memmove(data + offset + size, data + offset, file->size - offset);
    *file = (img_bytes){ data, file->size + size };
    return data + offset;
}

static uint8_t *put_be32(uint8_t *at, uint32_t value)
{
    return mempcpy(at, (const uint8_t[]){ value >> 24, value >> 16, value >> 8, value }, 4);
}

/* After the start marker and the JFIF segment. */
static bool add_segment(img_bytes *file, img_span prefix, img_span data)
{
    enum { OFFSET = 20, APP1 = 0xFFE1 };
    if (!data.size)
        return true;
    const size_t size = prefix.size + data.size;
    uint8_t *at = insert(file, OFFSET, 4 + size);
    if (at) {
        at = put_be32(at, (uint32_t)APP1 << 16 | (2 + size));
        memcpy(mempcpy(at, prefix.data, prefix.size), data.data, data.size);
    }
    return at;
}

/* After the signature and the header. `prefix` starts with the chunk's type. */
static bool add_chunk(img_bytes *file, img_span prefix, img_span data)
{
    enum { OFFSET = 33 };
    if (!data.size)
        return true;
    const size_t size = prefix.size + data.size;
    uint8_t *at = insert(file, OFFSET, size + 8);
    if (at) {
        at = put_be32(at, size - 4);
        memcpy(mempcpy(at, prefix.data, prefix.size), data.data, data.size);
        put_be32(at + size, crc32_z(0, at, size));
    }
    return at;
}

img_status img_jpeg_add_metadata(img_bytes *file, const img_encoding *encoding, img_error *error)
{
    const bool added =
        add_segment(file, IMG_LITERAL("http://ns.adobe.com/xap/1.0/\0"), encoding->xmp) &&
        add_segment(file, IMG_LITERAL("Exif\0\0"), encoding->exif);
    return added ? IMG_OK : img_fail_no_memory(error);
}

img_status img_png_add_metadata(img_bytes *file, const img_encoding *encoding, img_error *error)
{
    const bool added =
        add_chunk(file, IMG_LITERAL("iTXtXML:com.adobe.xmp\0\0\0\0\0"), encoding->xmp) &&
        add_chunk(file, IMG_LITERAL("eXIf"), encoding->exif);
    return added ? IMG_OK : img_fail_no_memory(error);
}
