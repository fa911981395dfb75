pkg_check_modules(JPEG REQUIRED IMPORTED_TARGET libjpeg)
pkg_check_modules(PNG REQUIRED IMPORTED_TARGET libpng)
pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(LCMS REQUIRED IMPORTED_TARGET lcms2)
find_package(ZLIB REQUIRED)

add_library(imaging STATIC
  error.c
  icc.c
  icc_tables.c
  image.c
  library.c
)
target_link_libraries(imaging PUBLIC ce Threads::Threads m PkgConfig::JANSSON PkgConfig::DEFLATE
                      PkgConfig::JPEG PkgConfig::PNG PkgConfig::LCMS ZLIB::ZLIB ${CMAKE_DL_LIBS})

add_subdirectory(codecs)
add_subdirectory(jpeg)
add_subdirectory(jpeg/device)
add_subdirectory(measure)
add_subdirectory(ops)
add_subdirectory(options)
add_subdirectory(palette)
add_subdirectory(pipeline)
add_subdirectory(plan)
add_subdirectory(text)
