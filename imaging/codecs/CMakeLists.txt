target_sources(imaging PRIVATE
  animation/player.c
  bmp.c
  codec.c
  encoding.c
  gif/lzw_read.c
  gif/lzw_write.c
  gif/read.c
  gif/write.c
  metadata/exif.c
  metadata/metadata.c
  metadata/xmp.c
  palette.c
  palette_map.c
  png/chunks.c
  png/color.c
  png/filters.c
  png/read.c
  png/whole.c
  png/write.c
  profile.c
  rows.c
  sink.c
  sniff.c
)

# Sets IMG_NAME_LIBRARY, both in C and in CMake, to the name that linking would have recorded.
function(find_soname name)
  list(GET ${name}_LINK_LIBRARIES 0 file)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${file} OUTPUT_VARIABLE headers)
  if(NOT headers MATCHES "SONAME +([^\n]+)")
    message(FATAL_ERROR "${file} is not a shared library. -DIMGCL_${name}=OFF leaves it out")
  endif()
  target_compile_definitions(imaging PRIVATE IMG_${name}_LIBRARY="${CMAKE_MATCH_1}")
  set(IMG_${name}_LIBRARY ${CMAKE_MATCH_1} CACHE INTERNAL "")
endfunction()

# optional_codec(NAME [LOADED] MODULES ... SOURCES ...) builds a format in if pkg-config finds its
# libraries, unless -DIMGCL_NAME=OFF. IMG_WITH_NAME is then 1 or 0, both in C and in CMake. A LOADED
# library is called through imaging/library.h, so the linker keeps it only for tests that call it.
function(optional_codec name)
  cmake_parse_arguments(ARG LOADED "" "MODULES;SOURCES" ${ARGN})
  option(IMGCL_${name} "Build ${name} in, if its library is found" ON)
  set(with 0)
  if(IMGCL_${name})
    pkg_check_modules(${name} IMPORTED_TARGET GLOBAL ${ARG_MODULES})
    if(${name}_FOUND)
      set(with 1)
      target_sources(imaging PRIVATE ${ARG_SOURCES})
      target_link_libraries(imaging PUBLIC PkgConfig::${name})
      if(ARG_LOADED)
        find_soname(${name})
      endif()
    endif()
  endif()
  target_compile_definitions(imaging PUBLIC IMG_WITH_${name}=${with})
  set(IMG_WITH_${name} ${with} CACHE INTERNAL "")
endfunction()

optional_codec(WEBP MODULES libwebp libwebpmux libwebpdemux
               SOURCES webp/read.c webp/write.c webp/write_frames.c)
optional_codec(AVIF LOADED MODULES libavif>=0.11 SOURCES heif/avif_read.c heif/avif_write.c)
optional_codec(HEIC LOADED MODULES libheif>=1.15
               SOURCES heif/claims.c heif/cleared.c heif/heic_read.c heif/references.c)
optional_codec(TIFF MODULES libtiff-4>=4.5
               SOURCES tiff/file.c tiff/read.c tiff/samples.c tiff/write.c)
if(IMG_WITH_AVIF OR IMG_WITH_HEIC)
  target_sources(imaging PRIVATE heif/boxes.c heif/convert.c)
endif()
