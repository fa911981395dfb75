/* Rewritten EXIF fits its segment, says the orientation that it was given, and is left as it is by
 * a second rewriting. */
#include <stdlib.h>
#include <string.h>

#include "imaging/codecs/bytes.h"
#include "imaging/codecs/metadata/exif.h"
#include "imaging/codecs/metadata/metadata.h"
#include "tests/codecs/files.h"
#include "tests/codecs/tags.h"
#include "tests/fuzz/target.h"

void test_fuzz_seed(void)
{
    test_fuzz_add(test_exif());
    test_fuzz_add(TEST_BYTES("Exif\0\0II*\0\x08\0\0\0\2\0\x12\1\3\0\1\0\0\0\3\0\0\0"
                             "\x3b\1\2\0\3\0\0\0me\0\0\0\0\0\0"));
}

void test_fuzz_one(img_span input)
{
    const img_span tiff = img_exif_start(input);
    require(test_lies_in(tiff, input));
    require(img_exif_orientation(tiff) >= 1 && img_exif_orientation(tiff) <= 8);

    const unsigned orientation = 1 + input.size % 8;
    const img_size size = { 70000, 3 };
    for (img_metadata_choice choice = IMG_METADATA_NONE; choice <= IMG_METADATA_ALL; choice++) {
        img_bytes once, twice;
        require(img_exif_rewrite(&once, tiff, choice, orientation, size));
        require(once.size <= IMG_METADATA_MAX_BYTES);
        require(img_exif_orientation(img_span_of(once)) == orientation);
        require(img_exif_rewrite(&twice, img_span_of(once), choice, orientation, size));
        require(twice.size == once.size &&
                (!once.size || !memcmp(once.data, twice.data, once.size)));
        free(once.data);
        free(twice.data);
    }
}
