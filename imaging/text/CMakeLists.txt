pkg_check_modules(FREETYPE REQUIRED IMPORTED_TARGET GLOBAL freetype2)

target_sources(imaging PRIVATE font.c lettering.c lines.c utf8.c)
target_link_libraries(imaging PUBLIC PkgConfig::FREETYPE)
