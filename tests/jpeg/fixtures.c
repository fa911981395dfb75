#include "tests/jpeg/fixtures.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

test_jpeg_spec test_jpeg_random_spec(test_random *random, uint32_t max_side)
{
    static const img_model models[] = { IMG_GRAY, IMG_RGB, IMG_YCBCR, IMG_YCBCR, IMG_YCBCR };
    static const uint8_t samplings[][2][3] = {
        { { 1, 1, 1 }, { 1, 1, 1 } }, { { 2, 1, 1 }, { 1, 1, 1 } }, { { 2, 1, 1 }, { 2, 1, 1 } },
        { { 2, 1, 1 }, { 2, 1, 1 } }, { { 1, 1, 1 }, { 2, 1, 1 } }, { { 4, 1, 1 }, { 1, 1, 1 } },
        { { 4, 1, 1 }, { 2, 1, 1 } }, { { 2, 2, 1 }, { 2, 1, 2 } }, { { 3, 1, 1 }, { 1, 1, 1 } },
        { { 1, 2, 1 }, { 1, 2, 4 } },
    };
    test_jpeg_spec spec = { 0 };
    spec.size.width = test_between(random, 1, max_side);
    spec.size.height = test_between(random, 1, max_side);
    spec.model = models[test_between(random, 0, IMG_COUNT(models) - 1)];
    const unsigned sampling = test_between(random, 0, IMG_COUNT(samplings) - 1);
    memcpy(spec.h, samplings[sampling][0], 3);
    memcpy(spec.v, samplings[sampling][1], 3);
    spec.quality = test_between(random, test_next(random) % 2 ? 1 : 85, 100);
    spec.tables = test_between(random, TEST_STANDARD_TABLES, TEST_SHARED_TABLES);
    if (test_next(random) % 3 == 0)
        spec.restart_interval = test_between(random, 1, test_next(random) % 2 ? 8 : 600);
    if (test_next(random) % 3)
        spec.content = test_between(random, TEST_PICTURE, TEST_NOISE);
    return spec;
}

img_jpeg_scale test_jpeg_random_scale(test_random *random)
{
    img_jpeg_scale scale;
    for (unsigned i = 0; i < IMG_MAX_PLANES; i++)
        scale.sides[i] = test_between(random, 1, 8);
    return scale;
}

static img_image paint(test_random *random, const test_jpeg_spec *spec)
{
    const img_size size = spec->size;
    const img_image image =
        test_picture(random, img_layout_make(spec->model, false, size, (img_size){ 1, 1 }));
    if (spec->content == TEST_NOISE)
        test_fill(random, image.data, image.layout.bytes);
    for (unsigned i = 0; i < image.layout.plane_count; i++) {
        const int white = spec->model == IMG_YCBCR && i ? 128 : 255;
        if (spec->content == TEST_FLAT)
            memset(img_row(&image, i, 0), (uint8_t)test_next(random),
                   image.layout.planes[i].pitch * size.height);
        for (uint32_t y = 0; spec->content == TEST_ON_WHITE && y < size.height; y++) {
            const bool beside = y >= size.height / 3 && y < size.height * 2 / 3;
            const uint32_t margin = beside ? size.width / 3 : size.width;
            memset(img_row(&image, i, y), white, margin);
            memset(img_row(&image, i, y) + size.width - margin, white, margin);
        }
    }
    return image;
}

/* Each component's DC and some bands of its AC start at any bit, and are then refined. */
static void make_script(j_compress_ptr jpeg, test_random random)
{
    enum { BANDS = 3, MOST_BITS = 4, MOST_SCANS = IMG_MAX_PLANES * (1 + BANDS) * MOST_BITS };
    jpeg_scan_info *scans =
        jpeg->mem->alloc_small((j_common_ptr)jpeg, JPOOL_PERMANENT, MOST_SCANS * sizeof *scans);
    int count = 0;
    for (int i = 0; i < jpeg->num_components; i++) {
        for (int band = 0, first = 0, last = 0; first < 64; band++, first = last + 1) {
            last = !band ? 0 : band == BANDS ? 63 : (int)test_between(&random, first, 63);
            const int low_bit = (int)test_between(&random, 0, MOST_BITS - 1);
            scans[count++] = (jpeg_scan_info){ 1, { i }, first, last, 0, low_bit };
        }
    }
    for (int i = 0; i < count; i++) {
        const jpeg_scan_info s = scans[i];
        if (s.Al)
            scans[count++] =
                (jpeg_scan_info){ 1, { *s.component_index }, s.Ss, s.Se, s.Al, s.Al - 1 };
    }
    jpeg->scan_info = scans;
    jpeg->num_scans = count;
}

static void configure(j_compress_ptr jpeg, const test_jpeg_spec *spec)
{
    static const J_COLOR_SPACE spaces[] = { [IMG_GRAY] = JCS_GRAYSCALE,
                                            [IMG_RGB] = JCS_RGB,
                                            [IMG_YCBCR] = JCS_YCbCr,
                                            [IMG_CMYK] = JCS_CMYK,
                                            [IMG_YCCK] = JCS_YCCK };
    jpeg->image_width = spec->size.width;
    jpeg->image_height = spec->size.height;
    jpeg->input_components = (int)img_model_planes(spec->model);
    jpeg->in_color_space = spaces[spec->model];
    jpeg_set_defaults(jpeg);
    jpeg_set_colorspace(jpeg, spaces[spec->model]);
    jpeg_set_quality(jpeg, (int)spec->quality, FALSE);
    jpeg->optimize_coding = spec->tables == TEST_OPTIMIZED_TABLES && !spec->arithmetic;
    jpeg->arith_code = spec->arithmetic;
    jpeg->restart_interval = spec->restart_interval;
    for (int i = 0; i < jpeg->num_components; i++) {
        jpeg_component_info *component = &jpeg->comp_info[i];
        component->h_samp_factor = IMG_MAX(spec->h[i], 1);
        component->v_samp_factor = IMG_MAX(spec->v[i], 1);
        if (spec->tables == TEST_SHARED_TABLES)
            component->dc_tbl_no = component->ac_tbl_no = 0;
    }
    if (spec->progressive && spec->script)
        make_script(jpeg, (test_random){ spec->script });
    else if (spec->progressive)
        jpeg_simple_progression(jpeg);
}

img_bytes test_jpeg_encode(const img_image *image, const test_jpeg_spec *spec)
{
    const unsigned planes = image->layout.plane_count;
    uint8_t *data = NULL, *row = malloc((size_t)spec->size.width * planes);
    unsigned long size = 0;
    require(row);

    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = { .err = jpeg_std_error(&errors) };
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &data, &size);
    configure(&jpeg, spec);
    errors.trace_level = -1; /* or it remarks on 16-bit quantisers */
    jpeg_start_compress(&jpeg, TRUE);
    for (uint32_t y = 0; y < spec->size.height; y++) {
        for (unsigned i = 0; i < planes; i++) {
            for (uint32_t x = 0; x < spec->size.width; x++)
                row[x * planes + i] = img_row(image, i, y)[x];
        }
        jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    free(row);
    return (img_bytes){ data, size };
}

img_bytes test_jpeg_make(test_random *random, const test_jpeg_spec *spec)
{
    const img_image image = paint(random, spec);
    const img_bytes file = test_jpeg_encode(&image, spec);
    free(image.data);
    return file;
}

void test_jpeg_mutate(test_random *random, img_bytes *file)
{
    for (unsigned left = test_between(random, 1, 3); left && file->size > 2; left--) {
        const uint32_t at = test_between(random, 1, file->size - 2);
        switch (test_between(random, 0, 7)) {
        case 0: file->size = at; break;
        case 1:
            file->data[at] = 0xFF;
            file->data[at + 1] = test_between(random, 0xC0, 0xFF);
            break;
        case 2:
        case 3: file->data[at] = (uint8_t)test_next(random); break;
        default: file->data[at] ^= 1 << test_between(random, 0, 7);
        }
    }
}
