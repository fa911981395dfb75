/* Follows libjpeg wherever the standard leaves room, so that every route reads a file alike. */
#include "imaging/jpeg/header.h"

#include <stdlib.h>
#include <string.h>

#include "imaging/codecs/bytes.h"
#include "imaging/jpeg/markers.h"
#include "imaging/jpeg/standard.h"

enum {
    TABLE_SLOTS = 4,
    MAX_SIDE = 65500,         /* libjpeg's */
    MAX_SCAN_BYTES = 1 << 28, /* bit positions then fit in 31 bits */
};

typedef struct {
    img_jpeg_header *header;
    img_error *error;
    bool arithmetic, saw_jfif, saw_adobe;
    uint8_t adobe_transform;
    uint8_t ids[IMG_MAX_PLANES], quant_slots[IMG_MAX_PLANES];
    img_span quant[TABLE_SLOTS];               /* 64 values of one or two bytes */
    img_span dc[TABLE_SLOTS], ac[TABLE_SLOTS]; /* 16 counts, then the symbols */
    img_span icc_parts[255];
    unsigned icc_part_count;
    bool icc_broken;
    img_span scan_header; /* the latest */
} parser;

static img_status damaged(const parser *p, const char *what)
{
    return img_fail(p->error, IMG_DAMAGED, "the JPEG is damaged: %s", what);
}

static img_status unsupported(const parser *p, const char *kind)
{
    return img_fail(p->error, IMG_UNSUPPORTED,
                    "%s is not supported; save it as an ordinary 8-bit JPEG", kind);
}

static img_status read_components(parser *p, const uint8_t *fields)
{
    img_jpeg_header *header = p->header;
    for (unsigned i = 0; i < header->component_count; i++, fields += 3) {
        img_jpeg_component *component = &header->components[i];
        const unsigned h = fields[1] >> 4, v = fields[1] & 15;
        if (h < 1 || h > 4 || v < 1 || v > 4)
            return damaged(p, "a sampling factor is not from 1 to 4");
        p->ids[i] = fields[0];
        p->quant_slots[i] = fields[2];
        component->h = header->component_count == 1 ? 1 : h;
        component->v = header->component_count == 1 ? 1 : v;
        header->max_h = IMG_MAX(header->max_h, component->h);
        header->max_v = IMG_MAX(header->max_v, component->v);
        header->mcu_blocks += component->h * component->v;
    }
    const img_size size = header->size;
    for (unsigned i = 0; i < header->component_count; i++) {
        img_jpeg_component *component = &header->components[i];
        component->size = (img_size){ img_div_up(size.width * component->h, header->max_h),
                                      img_div_up(size.height * component->v, header->max_v) };
    }
    header->mcus = (img_size){ img_div_up(size.width, 8 * header->max_h),
                               img_div_up(size.height, 8 * header->max_v) };
    return IMG_OK;
}

static img_status read_frame(parser *p, unsigned marker, img_span body)
{
    img_jpeg_header *header = p->header;
    if (header->component_count)
        return damaged(p, "it has two frame headers");
    if (body.size < 9 || body.size != 6 + 3U * body.data[5])
        return damaged(p, "its frame header has the wrong length");
    const unsigned bits = body.data[0], count = body.data[5];
    header->size = (img_size){ img_be16(body.data + 3), img_be16(body.data + 1) };
    if (bits == 12)
        return unsupported(p, "12-bit JPEG");
    if (bits != 8)
        return damaged(p, "its samples have neither 8 nor 12 bits");
    if (!header->size.width)
        return damaged(p, "its width is 0");
    if (!header->size.height)
        return unsupported(p, "JPEG whose height follows the picture (DNL)");
    if (header->size.width > MAX_SIDE || header->size.height > MAX_SIDE)
        return unsupported(p, "JPEG with a side over 65500 pixels");
    if (count == 2 || count > IMG_MAX_PLANES)
        return unsupported(p, "JPEG with other than 1, 3 or 4 components");
    header->component_count = count;
    header->progressive = marker == SOF2 || marker == SOF10;
    p->arithmetic |= marker >= SOF9;
    return read_components(p, body.data + 6);
}

static img_status read_quantizers(parser *p, img_span body)
{
    while (body.size) {
        const unsigned slot = body.data[0] & 15, size = body.data[0] >> 4 ? 128 : 64;
        if (slot >= TABLE_SLOTS || body.size <= size)
            return damaged(p, "a quantization table is malformed");
        p->quant[slot] = (img_span){ body.data + 1, size };
        body = img_after(body, 1 + size);
    }
    return IMG_OK;
}

static img_status read_codes(parser *p, img_span body)
{
    while (body.size > 16) {
        const unsigned slot = body.data[0] & ~0x10U;
        size_t symbols = 0;
        for (unsigned length = 1; length <= 16; length++)
            symbols += body.data[length];
        if (slot >= TABLE_SLOTS || symbols > 256 || 17 + symbols > body.size)
            break;
        (body.data[0] & 0x10 ? p->ac : p->dc)[slot] = (img_span){ body.data + 1, 16 + symbols };
        body = img_after(body, 17 + symbols);
    }
    return body.size ? damaged(p, "a Huffman table is malformed") : IMG_OK;
}

static void note_icc_part(parser *p, img_span part)
{
    const unsigned number = part.data[0], count = part.data[1];
    if (!number || number > count || (p->icc_part_count && count != p->icc_part_count)) {
        p->icc_broken = true;
        return;
    }
    /* A program that copies segments and also writes the profile leaves it there twice. */
    const img_span bytes = img_after(part, 2), earlier = p->icc_parts[number - 1];
    p->icc_broken |= earlier.data && (earlier.size != bytes.size ||
                                      memcmp(earlier.data, bytes.data, bytes.size) != 0);
    p->icc_part_count = count;
    p->icc_parts[number - 1] = bytes;
}

static void read_application(parser *p, unsigned marker, img_span body)
{
    if (marker == APP0 && body.size >= 14 && IMG_HAS(body, 0, "JFIF\0")) {
        p->saw_jfif = true;
    } else if (marker == APP1 && body.size > 6 && IMG_HAS(body, 0, "Exif\0")) {
        if (!p->header->exif.size)
            p->header->exif = img_after(body, 6);
    } else if (marker == APP1 && body.size > 29 &&
               IMG_HAS(body, 0, "http://ns.adobe.com/xap/1.0/\0")) {
        if (!p->header->xmp.size)
            p->header->xmp = img_after(body, 29);
    } else if (marker == APP2 && body.size >= 14 && IMG_HAS(body, 0, "ICC_PROFILE\0")) {
        note_icc_part(p, img_after(body, 12));
    } else if (marker == APP14 && body.size >= 12 && IMG_HAS(body, 0, "Adobe")) {
        p->saw_adobe = true;
        p->adobe_transform = body.data[11];
    }
}

static img_model color_model(const parser *p)
{
    if (p->header->component_count == 1)
        return IMG_GRAY;
    if (p->header->component_count == 4)
        return p->saw_adobe && p->adobe_transform ? IMG_YCCK : IMG_CMYK;
    if (p->saw_jfif)
        return IMG_YCBCR;
    if (p->saw_adobe)
        return p->adobe_transform ? IMG_YCBCR : IMG_RGB;
    return memcmp(p->ids, "RGB", 3) ? IMG_YCBCR : IMG_RGB;
}

static bool take_quantizers(uint16_t out[64], const parser *p, unsigned slot)
{
    if (slot >= TABLE_SLOTS || !p->quant[slot].data)
        return false;
    const img_span table = p->quant[slot];
    for (unsigned z = 0; z < 64; z++)
        out[img_jpeg_zigzag[z]] = table.size == 64 ? table.data[z] : img_be16(table.data + 2 * z);
    return true;
}

/* Frames of Motion JPEG leave the standard tables out. Where they may not, `standard` is NULL. */
static bool take_code(img_jpeg_huffman *out, const img_span *defined,
                      const img_jpeg_huffman *standard, unsigned slot)
{
    if (slot < TABLE_SLOTS && defined[slot].data) {
        *out = (img_jpeg_huffman){ 0 };
        memcpy(out->counts + 1, defined[slot].data, 16);
        memcpy(out->symbols, defined[slot].data + 16, defined[slot].size - 16);
    } else if (standard && slot < 2) {
        *out = standard[slot];
    } else {
        return false;
    }
    uint32_t used = 0;
    for (unsigned length = 1; length <= 16; length++)
        used += (uint32_t)out->counts[length] << (16 - length);
    return used < 1 << 16; /* no code may be all ones */
}

static bool has_only_sizes(const img_jpeg_huffman *code)
{
    uint8_t sizes = 0;
    for (unsigned i = 0; i < 256; i++)
        sizes |= code->symbols[i];
    return sizes < 16;
}

static bool take_tables(const parser *p, unsigned index, unsigned selectors)
{
    img_jpeg_component *component = &p->header->components[index];
    return take_quantizers(component->quant, p, p->quant_slots[index]) &&
           take_code(&component->dc, p->dc, img_jpeg_standard_dc, selectors >> 4) &&
           take_code(&component->ac, p->ac, img_jpeg_standard_ac, selectors & 15) &&
           has_only_sizes(&component->dc);
}

/* A block takes two bits or more, and a restart marker two bytes. */
static bool is_in_proportion(const img_jpeg_header *header)
{
    const size_t mcus = (size_t)header->mcus.width * header->mcus.height;
    const size_t markers = header->restart_interval ? (mcus - 1) / header->restart_interval : 0;
    return 2 * mcus * header->mcu_blocks + 16 * markers <= 8 * header->scan.size &&
           header->scan.size <= MAX_SCAN_BYTES;
}

static bool is_simple(const parser *p, img_span scan_header)
{
    const img_jpeg_header *header = p->header;
    if (header->progressive || p->arithmetic || header->component_count == 4 ||
        scan_header.data[0] != header->component_count ||
        header->mcu_blocks > IMG_JPEG_MAX_MCU_BLOCKS || !is_in_proportion(header))
        return false;
    for (unsigned i = 0; i < header->component_count; i++) {
        const uint8_t *fields = scan_header.data + 1 + 2 * i;
        if (fields[0] != p->ids[i] || !take_tables(p, i, fields[1]))
            return false;
    }
    return true;
}

static bool is_layered(const parser *p)
{
    img_jpeg_header *header = p->header;
    bool layered = header->progressive && !p->arithmetic;
    for (unsigned i = 0; i < header->component_count; i++)
        layered = layered && take_quantizers(header->components[i].quant, p, p->quant_slots[i]);
    return layered && header->mcu_blocks <= IMG_JPEG_MAX_MCU_BLOCKS &&
           header->scan.size <= MAX_SCAN_BYTES;
}

static img_status read_scan_header(parser *p, img_span body)
{
    if (!p->header->component_count)
        return damaged(p, "it has no frame header before its first scan");
    if (body.size < 6 || body.size != 4 + 2U * body.data[0])
        return damaged(p, "its scan header has the wrong length");
    p->header->model = color_model(p);
    p->header->simple = is_simple(p, body);
    p->header->layered = is_layered(p);
    p->scan_header = body;
    return IMG_OK;
}

static img_status read_segment(parser *p, unsigned marker, img_span body)
{
    switch (marker) {
    case SOF0:
    case SOF1:
    case SOF2:
    case SOF9:
    case SOF10: return read_frame(p, marker, body);
    case SOF3:
    case SOF11: return unsupported(p, "lossless JPEG");
    case SOF5:
    case SOF6:
    case SOF7:
    case SOF13:
    case SOF14:
    case SOF15:
    case DHP:
    case EXP: return unsupported(p, "hierarchical JPEG");
    case SOF55: return unsupported(p, "JPEG-LS");
    case DQT: return read_quantizers(p, body);
    case DHT: return read_codes(p, body);
    case SOS: return read_scan_header(p, body);
    case DRI:
        if (body.size != 2)
            return damaged(p, "its restart interval is malformed");
        p->header->restart_interval = img_be16(body.data);
        return IMG_OK;
    case DAC: p->arithmetic = true; return IMG_OK; /* libjpeg checks these tables */
    case DNL:
    case COM: return IMG_OK;
    default:
        if (marker < APP0 || marker > APP15)
            return damaged(p, "its header has an unknown marker");
        read_application(p, marker, body);
        return IMG_OK;
    }
}

/* The next marker that a segment should follow, past junk and fill bytes. EOI if there is none. */
static unsigned next_marker(img_span *rest)
{
    for (; rest->size >= 2; *rest = img_after(*rest, 1)) {
        const unsigned code = rest->data[1];
        if (rest->data[0] == 0xFF && code > TEM && code != 0xFF && (code < RST0 || code > RST7)) {
            *rest = img_after(*rest, 2);
            return code;
        }
    }
    return EOI;
}

static img_status read_segments(parser *p, img_span rest)
{
    for (;;) {
        const unsigned marker = next_marker(&rest);
        if (marker == SOI)
            return damaged(p, "it starts twice");
        if (marker == EOI || rest.size < 2 || img_be16(rest.data) > rest.size)
            return damaged(p, "it ends before its picture starts");
        if (img_be16(rest.data) < 2 &&
            marker < APP0) /* libjpeg forgives only those that it skips */
            return damaged(p, "a segment of its header has no length");
        const size_t length = IMG_MAX(img_be16(rest.data), 2);
        const img_span body = { rest.data + 2, length - 2 };
        p->header->scan = rest = img_after(rest, length);
        const img_status status = read_segment(p, marker, body);
        if (status || marker == SOS)
            return status;
    }
}

static img_status join_icc(const parser *p, img_bytes *icc)
{
    size_t size = 0;
    for (unsigned i = 0; i < p->icc_part_count; i++) {
        if (!p->icc_parts[i].data)
            return IMG_OK;
        size += p->icc_parts[i].size;
    }
    if (p->icc_broken || !size)
        return IMG_OK;
    icc->data = malloc(size);
    if (!icc->data)
        return img_fail_no_memory(p->error);
    for (unsigned i = 0; i < p->icc_part_count; i++) {
        memcpy(icc->data + icc->size, p->icc_parts[i].data, p->icc_parts[i].size);
        icc->size += p->icc_parts[i].size;
    }
    return IMG_OK;
}

img_status img_jpeg_header_read(img_jpeg_header *out, img_bytes *icc, img_span file,
                                img_error *error)
{
    parser p = { .header = out, .error = error };
    memset(out, 0, sizeof *out);
    if (icc)
        *icc = (img_bytes){ 0 };
    if (!IMG_HAS(file, 0, "\xFF\xD8"))
        return img_fail(error, IMG_NOT_AN_IMAGE, "the file does not start as a JPEG does");
    out->segments = img_after(file, 2);
    const img_status status = read_segments(&p, out->segments);
    return status || !icc ? status : join_icc(&p, icc);
}

static bool take_members(img_jpeg_layer *layer, const parser *p)
{
    for (unsigned i = 0; i < layer->count; i++) {
        const uint8_t *fields = p->scan_header.data + 1 + 2 * i;
        const uint8_t *id = memchr(p->ids, fields[0], p->header->component_count);
        if (!id || (i && id <= p->ids + layer->members[i - 1]))
            return false;
        layer->members[i] = (unsigned)(id - p->ids);
        img_jpeg_component *component = &layer->header.components[layer->members[i]];
        if (layer->first
                ? !take_code(&component->ac, p->ac, NULL, fields[1] & 15)
                : !layer->refines && !(take_code(&component->dc, p->dc, NULL, fields[1] >> 4) &&
                                       has_only_sizes(&component->dc)))
            return false;
    }
    if (layer->count == 1)
        layer->header.mcus = img_jpeg_blocks(&layer->header.components[*layer->members]);
    return true;
}

static bool take_layer(img_jpeg_layer *layer, const parser *p, const img_jpeg_header *original)
{
    const uint8_t *tail = p->scan_header.data + p->scan_header.size - 3;
    const unsigned high_bit = tail[2] >> 4;
    *layer =
        (img_jpeg_layer){ *p->header,      .count = *p->scan_header.data, .first = tail[0],
                          .last = tail[1], .low_bit = tail[2] & 15,       .refines = high_bit };
    for (unsigned i = 0; i < original->component_count; i++) {
        if (memcmp(layer->header.components[i].quant, original->components[i].quant,
                   sizeof original->components[i].quant) != 0)
            return false;
    }
    const bool band_is_valid =
        layer->first ? layer->first <= layer->last && layer->last < 64 && layer->count == 1
                     : !layer->last;
    return band_is_valid && layer->count <= original->component_count && layer->header.scan.size &&
           !p->arithmetic && layer->low_bit <= IMG_JPEG_MAX_LOW_BIT &&
           (!high_bit || high_bit == layer->low_bit + 1) && take_members(layer, p);
}

bool img_jpeg_each_layer(const img_jpeg_header *header, img_jpeg_layer_visitor *visit, void *user)
{
    img_jpeg_header current = { 0 };
    img_jpeg_layer layer;
    parser p = { .header = &current, .error = &(img_error){ 0 } };
    for (img_span rest = header->segments;
         !read_segments(&p, rest) && p.scan_header.data && take_layer(&layer, &p, header);) {
        const uint8_t *end = NULL;
        const img_jpeg_verdict verdict = visit(user, &layer, &end);
        if (verdict != IMG_JPEG_MORE)
            return verdict == IMG_JPEG_WHOLE;
        rest = img_after(current.scan, end - current.scan.data);
    }
    return false;
}
