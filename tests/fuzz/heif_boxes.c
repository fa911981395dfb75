/* The crop of an AVIF or HEIC lies in its picture, and cancelling the transforms leaves none. */
#include <stdlib.h>

#include "imaging/codecs/bytes.h"
#include "imaging/codecs/heif/heif.h"
#include "tests/codecs/files.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"

/* A grid that is cropped, turned and mirrored, with an HEVC sequence parameter set. */
static const char TRANSFORMED[] =
    "\0\0\0\0meta\0\0\0\0\0\0\0\x0epitm\0\0\0\0\0\1"
    "\0\0\0\x0chdlr\0\0\0\0\0\0\0\x1ciref\0\0\0\0\0\0\0\x10thmb\0\2\0\2\0\3\0\1"
    "\0\0\0\x22iinf\0\0\0\0\0\1\0\0\0\x14infe\2\0\0\0\0\1\0\0grid"
    "\0\0\0\x20iloc\1\0\0\0\x44\0\0\1\0\1\0\1\0\0\0\1\0\0\0\0\0\0\0\x08"
    "\0\0\0\x10idat\0\0\1\1\0\x40\0\x20"
    "\0\0\0\0iprp\0\0\0\x94ipco"
    "\0\0\0\x14ispe\0\0\0\0\0\0\0\x40\0\0\0\x20"
    "\0\0\0\x28"
    "clap\0\0\0\x09\0\0\0\1\0\0\0\7\0\0\0\1\xff\xff\xff\xfd\0\0\0\2\0\0\0\1\0\0\0\2"
    "\0\0\0\x09irot\1\0\0\0\x09imir\1"
    "\0\0\0\x3ehvcC\1\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\0\3\1\x21\0\1\0\x1a"
    "\x42\1\1\1\x60\0\0\3\0\x90\0\0\3\0\0\3\0\x96\xa0\0\x80\x08\0\x80\x10\0"
    "\0\0\0\0ipma\0\0\0\0\0\0\0\1\0\1\5\1\x82\x83\x84\x85";

void test_fuzz_seed(void)
{
    const img_heif_item item = img_heif_item_read(TEST_BYTES(TRANSFORMED), (img_size){ 1, 1 });
    require(item.crop.width == 9 && item.orientation != 1);
    test_fuzz_add(TEST_BYTES(TRANSFORMED));
    test_fuzz_add_encoded(IMG_AVIF);
    test_fuzz_add_public("heic/*.hei?");
}

void test_fuzz_one(img_span file)
{
    const img_size otherwise = { 5, 4 };
    img_heif_item item = img_heif_item_read(file, otherwise);
    require(item.orientation >= 1 && item.orientation <= 8);
    require((uint64_t)item.crop.x + item.crop.width <= item.size.width);
    require((uint64_t)item.crop.y + item.crop.height <= item.size.height);
    require(img_heif_tiles_read(file).count <= file.size / 8);
#if IMG_WITH_HEIC
    uint64_t area;
    require(!img_heif_largest_claim(file, &area) ||
            area <= img_heif_padded_area((img_size){ UINT32_MAX, UINT32_MAX }));
#endif

    img_bytes copy;
    require(img_bytes_copy(&copy, file));
#if IMG_WITH_HEIC
    img_heif_detach_others(copy);
#endif
    img_heif_cancel_transforms(copy);
    require(img_heif_is_cut_short(img_span_of(copy)) == img_heif_is_cut_short(file));
    item = img_heif_item_read(img_span_of(copy), otherwise);
    require(item.orientation == 1);
    require(item.crop.width == item.size.width && item.crop.height == item.size.height);
    free(copy.data);
}
