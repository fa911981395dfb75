#include "tests/jpeg/decoding.h"

#include <stdlib.h>
#include <string.h>

enum { PATTERN = 0xA5 };

img_jpeg_header test_jpeg_header(img_span file)
{
    img_jpeg_header header;
    img_error error;
    require(img_jpeg_header_read(&header, NULL, file, &error) == IMG_OK);
    return header;
}

img_image test_jpeg_planes(const img_jpeg_header *header, img_jpeg_scale scale)
{
    const img_layout layout = img_jpeg_layout(header, scale);
    const img_image image = { layout, malloc(layout.bytes) };
    require(image.data);
    memset(image.data, PATTERN, layout.bytes);
    return image;
}

static bool host_agrees(img_jpeg_isa isa, const img_jpeg_header *header, img_jpeg_scale scale,
                        const test_jpeg_outcome *library)
{
    const img_image image = test_jpeg_planes(header, scale);
    void *workspace = NULL;
    require(posix_memalign(&workspace, 64, img_jpeg_host_bytes(header)) == 0);
    memset(workspace, PATTERN, img_jpeg_host_bytes(header));
    const bool decoded = img_jpeg_decode_host_using(isa, header, scale, workspace, &image);
    if (decoded) {
        require(library->status == IMG_OK);
        test_assert_same_image(&image, &library->image);
    }
    free(workspace);
    free(image.data);
    return decoded;
}

test_jpeg_outcome test_jpeg_decode(img_span file, img_jpeg_scale scale)
{
    test_jpeg_outcome outcome = { 0 };
    img_jpeg_header header;
    outcome.status = img_jpeg_header_read(&header, NULL, file, &outcome.error);
    if (outcome.status)
        return outcome;
    outcome.image = test_jpeg_planes(&header, scale);
    outcome.status = img_jpeg_decode_library(&header, file, scale, &outcome.image, &outcome.error);
    if (header.simple || header.layered) {
        outcome.by_host = host_agrees(img_jpeg_best_isa(), &header, scale, &outcome);
        require(host_agrees(IMG_JPEG_PORTABLE, &header, scale, &outcome) == outcome.by_host);
    }
    return outcome;
}
