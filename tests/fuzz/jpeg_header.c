/* Whatever the bytes, a header keeps the promises that its users size their memory by. */
#include <stdlib.h>

#include "imaging/jpeg/scan.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"

void test_fuzz_seed(void)
{
    test_fuzz_add_jpegs(96);
}

void test_fuzz_one(img_span file)
{
    img_jpeg_header header;
    img_bytes icc;
    img_error error;
    if (img_jpeg_header_read(&header, &icc, file, &error)) {
        require(!icc.data && error.text[0]);
        return;
    }
    require(test_lies_in(header.scan, file) && test_lies_in(header.exif, file) &&
            icc.size < file.size);
    require(header.component_count == img_model_planes(header.model));
    for (unsigned i = 0; i < header.component_count; i++) {
        const img_jpeg_component *component = &header.components[i];
        const img_size blocks = img_jpeg_blocks(component);
        require(blocks.width && blocks.width <= header.mcus.width * component->h);
        require(blocks.height && blocks.height <= header.mcus.height * component->v);
    }
    if (header.simple)
        require(header.mcu_blocks <= IMG_JPEG_MAX_MCU_BLOCKS &&
                img_jpeg_segment_count(&header) < file.size);
    free(icc.data);
}
