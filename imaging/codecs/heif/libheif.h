/* The functions of libheif that we call. */
#ifndef IMG_HEIF_LIBHEIF_H
#define IMG_HEIF_LIBHEIF_H

#include <libheif/heif.h>

#include "imaging/library.h"

#if LIBHEIF_HAVE_VERSION(1, 19, 0)
#define IMG_LIBHEIF_NEWER_FUNCTIONS(X) X(heif_, context_get_security_limits)
#else
#define IMG_LIBHEIF_NEWER_FUNCTIONS(X)
#endif

#define IMG_LIBHEIF_FUNCTIONS(X)                          \
    IMG_LIBHEIF_NEWER_FUNCTIONS(X)                        \
    X(heif_, context_alloc)                               \
    X(heif_, context_free)                                \
    X(heif_, context_get_primary_image_handle)            \
    X(heif_, context_read_from_memory_without_copy)       \
    X(heif_, context_set_max_decoding_threads)            \
    X(heif_, decode_image)                                \
    X(heif_, decoding_options_alloc)                      \
    X(heif_, decoding_options_free)                       \
    X(heif_, get_version_number)                          \
    X(heif_, image_get_bits_per_pixel_range)              \
    X(heif_, image_get_chroma_format)                     \
    X(heif_, image_get_colorspace)                        \
    X(heif_, image_get_height)                            \
    X(heif_, image_get_nclx_color_profile)                \
    X(heif_, image_get_plane_readonly)                    \
    X(heif_, image_get_width)                             \
    X(heif_, image_handle_get_list_of_metadata_block_IDs) \
    X(heif_, image_handle_get_luma_bits_per_pixel)        \
    X(heif_, image_handle_get_metadata)                   \
    X(heif_, image_handle_get_metadata_content_type)      \
    X(heif_, image_handle_get_metadata_size)              \
    X(heif_, image_handle_get_nclx_color_profile)         \
    X(heif_, image_handle_get_raw_color_profile)          \
    X(heif_, image_handle_get_raw_color_profile_size)     \
    X(heif_, image_handle_has_alpha_channel)              \
    X(heif_, image_handle_is_premultiplied_alpha)         \
    X(heif_, image_handle_release)                        \
    X(heif_, image_has_channel)                           \
    X(heif_, image_release)                               \
    X(heif_, init)                                        \
    X(heif_, nclx_color_profile_free)

typedef struct {
    IMG_LIBHEIF_FUNCTIONS(IMG_LIBRARY_POINTER)
} img_libheif;

static inline img_status img_libheif_load(img_libheif *out, img_error *error)
{
    static const img_library library = { IMG_HEIC_LIBRARY, IMG_LIBHEIF_FUNCTIONS(IMG_LIBRARY_NAME),
                                         "HEIC needs libheif" };
    return img_library_load(&library, out, error);
}

#endif
