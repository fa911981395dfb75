/* Every byte is copied except those that follow an FF. That FF is taken back if it began a marker.
 */
#include "imaging/jpeg/scan.h"

#include <string.h>

#ifdef IMG_JPEG_TARGET_AVX2
#include <immintrin.h>
#endif

#include "imaging/jpeg/markers.h"

enum { PREFETCH_DISTANCE = 2048 };

typedef struct {
    const uint8_t *in; /* never the scan's first byte */
    uint8_t *out;
} cursor;

/* Copies up to `end`, or to a byte other than zero that follows an FF. */
static cursor copy_to_marker(cursor c, const uint8_t *end)
{
    for (;;) {
        const uint8_t *found = memchr(c.in - 1, 0xFF, end - c.in);
        const size_t count = (found ? found + 1 : end) - c.in;
        memcpy(c.out, c.in, count);
        c.in += count;
        c.out += count;
        if (!found || *c.in)
            return c;
        c.in++;
    }
}

#ifdef IMG_JPEG_TARGET_AVX2
IMG_JPEG_TARGET_AVX2 IMG_JPEG_INLINE uint32_t find_32(const uint8_t *bytes, uint8_t value)
{
    const __m256i vector = _mm256_loadu_si256((const __m256i *)bytes);
    return _mm256_movemask_epi8(_mm256_cmpeq_epi8(vector, _mm256_set1_epi8((char)value)));
}

IMG_JPEG_TARGET_AVX2 IMG_JPEG_INLINE void copy_32(uint8_t *to, const uint8_t *from)
{
    _mm256_storeu_si256((__m256i *)to, _mm256_loadu_si256((const __m256i *)from));
}

/* Drops a byte by copying what follows over it. Doing so once even if there is none to drop costs
 * less than a branch that cannot be predicted. */
IMG_JPEG_TARGET_AVX2 static cursor copy_to_marker_avx2(cursor c, const uint8_t *end)
{
    for (; end - c.in > 64; c.in += 32, c.out += 32) {
        /* Neither side is in cache, and the processor's own prefetcher stops at each page. */
        __builtin_prefetch(c.in + PREFETCH_DISTANCE);
        __builtin_prefetch(c.out + PREFETCH_DISTANCE, 1);
        uint32_t drops = find_32(c.in - 1, 0xFF);
        const uint32_t markers = drops & ~find_32(c.in, 0);
        drops &= (markers - 1) & ~markers;
        copy_32(c.out, c.in);
        do {
            const size_t at = _tzcnt_u32(drops);
            copy_32(c.out + at, c.in + at + 1);
            c.out -= drops != 0;
            drops &= drops - 1;
        } while (drops);
        if (markers)
            return (cursor){ c.in + _tzcnt_u32(markers), c.out + _tzcnt_u32(markers) };
    }
    return copy_to_marker(c, end);
}
#endif

size_t img_jpeg_scan_capacity(const img_jpeg_header *header)
{
    return header->scan.size + IMG_JPEG_SCAN_PADDING;
}

uint32_t img_jpeg_segment_count(const img_jpeg_header *header)
{
    const size_t mcus = (size_t)header->mcus.width * header->mcus.height;
    return header->restart_interval ? img_div_up(mcus, header->restart_interval) : 1;
}

bool img_jpeg_unstuff_using(img_jpeg_isa isa, const img_jpeg_header *header, img_jpeg_scan *scan)
{
    cursor (*copy)(cursor, const uint8_t *) = IMG_JPEG_CHOOSE(isa, copy_to_marker);
    const uint32_t last = img_jpeg_segment_count(header) - 1;
    const uint8_t *end = header->scan.data + header->scan.size;
    uint32_t segment = 0;
    scan->bytes[0] = header->scan.data[0];
    cursor c = { header->scan.data + 1, scan->bytes + 1 };
    for (;; c.in++) {
        c = copy(c, end);
        if (c.in == end) {
            c.out -= end[-1] == 0xFF;
            break;
        }
        if (*c.in == 0xFF) /* a fill byte */
            continue;
        c.out--;
        if (segment == last || *c.in != RST0 + segment % 8)
            break;
        scan->segment_ends[segment++] = c.out - scan->bytes;
    }
    scan->segment_ends[segment] = scan->size = c.out - scan->bytes;
    scan->source_end = c.in - 1;
    memset(c.out, 0, IMG_JPEG_SCAN_PADDING);
    return segment == last;
}

bool img_jpeg_unstuff(const img_jpeg_header *header, img_jpeg_scan *scan)
{
    return img_jpeg_unstuff_using(img_jpeg_best_isa(), header, scan);
}
