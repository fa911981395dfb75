/* Rewritten XMP fits its segment, and keeping all of it adds nothing. */
#include <stdlib.h>

#include "imaging/codecs/metadata/metadata.h"
#include "tests/codecs/tags.h"
#include "tests/fuzz/target.h"

void test_fuzz_seed(void)
{
    test_fuzz_add(test_xmp());
    test_fuzz_add_text(
        "<rdf:Description dc:rights='a'><dc:rights/><tiff:Orientation/></rdf:Description>");
}

void test_fuzz_one(img_span xmp)
{
    for (img_metadata_choice choice = IMG_METADATA_COPYRIGHT; choice <= IMG_METADATA_ALL;
         choice++) {
        img_bytes out;
        require(img_xmp_rewrite(&out, xmp, choice, 1 + xmp.size % 8));
        require(out.size <= IMG_METADATA_MAX_BYTES);
        require(choice != IMG_METADATA_ALL || out.size <= xmp.size);
        free(out.data);
    }
}
