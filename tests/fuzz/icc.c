/* Whatever the profile, its tables have the size and the range that the kernels count on. */
#include <lcms2.h>
#include <stdlib.h>
#include <string.h>

#include "imaging/icc_tables.h"
#include "server/text.h"
#include "tests/fuzz/target.h"

enum { DATE = 24, DATE_BYTES = 12 };

/* Closes the profile. */
static void add(cmsHPROFILE profile)
{
    uint8_t bytes[4096];
    cmsUInt32Number size = sizeof bytes;
    require(profile && cmsSaveProfileToMem(profile, bytes, &size));
    memset(bytes + DATE, 0, DATE_BYTES); /* or no two runs would be the same */
    test_fuzz_add((img_span){ bytes, size });
    cmsCloseProfile(profile);
}

static cmsHPROFILE with_table(cmsColorSpaceSignature space)
{
    const cmsUInt32Number channels = cmsChannelsOf(space);
    cmsUInt16Number nodes[3 << 4];
    test_fill(&(test_random){ 1 }, nodes, sizeof nodes);
    cmsHPROFILE profile = cmsCreateProfilePlaceholder(NULL);
    cmsSetProfileVersion(profile, 2.1);
    cmsSetDeviceClass(profile, cmsSigInputClass);
    cmsSetColorSpace(profile, space);
    cmsSetPCS(profile, cmsSigLabData);
    cmsPipeline *table = cmsPipelineAlloc(NULL, channels, 3);
    require(cmsPipelineInsertStage(table, cmsAT_END,
                                   cmsStageAllocCLut16bit(NULL, 2, channels, 3, nodes)));
    require(cmsWriteTag(profile, cmsSigAToB0Tag, table));
    cmsPipelineFree(table);
    return profile;
}

void test_fuzz_seed(void)
{
    const cmsCIExyYTRIPLE wide = { { 0.64, 0.33, 1 }, { 0.21, 0.71, 1 }, { 0.15, 0.06, 1 } };
    cmsToneCurve *curve = cmsBuildGamma(NULL, 1.8), *curves[] = { curve, curve, curve };
    add(cmsCreate_sRGBProfile());
    add(cmsCreateRGBProfile(cmsD50_xyY(), &wide, curves));
    add(cmsCreateGrayProfile(cmsD50_xyY(), curve));
    add(with_table(cmsSigRgbData));
    add(with_table(cmsSigCmykData));
    cmsFreeToneCurve(curve);
}

static void check_matrix(const color_matrix *tables)
{
    for (unsigned i = 0; i < 3; i++) {
        const int32_t *row = tables->matrix[i];
        require(llabs(row[0]) + llabs(row[1]) + llabs(row[2]) < 8 << COLOR_MATRIX_BITS);
        for (unsigned j = 0; j < 256; j++)
            require(llabs(tables->to_linear[i][j]) <= 1 << COLOR_LINEAR_BITS);
    }
}

void test_fuzz_one(img_span profile)
{
    static const struct {
        img_model model;
        size_t bytes;
    } kinds[] = {
        [COLOR_CURVE] = { IMG_GRAY, 256 },
        [COLOR_MATRIX] = { IMG_RGB, sizeof(color_matrix) },
        [COLOR_GRID3] = { IMG_RGB, 4 * COLOR_GRID3_SIDE * COLOR_GRID3_SIDE * COLOR_GRID3_SIDE },
        [COLOR_GRID4] = { IMG_CMYK, IMG_ICC_MAX_TABLE_BYTES },
    };
    static const img_model models[] = { IMG_GRAY, IMG_RGB, IMG_CMYK };
    for (size_t i = 0; i < IMG_COUNT(models); i++) {
        img_icc icc;
        require(img_icc_build(&icc, profile, models[i]));
        require(icc.kind < IMG_COUNT(kinds) && icc.tables.size == kinds[icc.kind].bytes);
        require(icc.kind == COLOR_UNMANAGED || (icc.usable && kinds[icc.kind].model == models[i]));
        if (icc.kind == COLOR_MATRIX)
            check_matrix((const color_matrix *)icc.tables.data);
        free((void *)icc.tables.data);
    }
    char name[24];
    const bool named = img_icc_describe(profile, name, sizeof name);
    for (const char *c = name; named && *c; c += srv_utf8_length(c))
        require(srv_utf8_length(c));
}
