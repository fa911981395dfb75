cmake_minimum_required(VERSION 3.18)
project(imgcl VERSION 0.1.0 LANGUAGES C)

option(IMGCL_TESTS "Build the tests" OFF)
option(IMGCL_WERROR "Treat warnings as errors" OFF)
set(IMGCL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE IMGCL_VERSION="${PROJECT_VERSION}")
# Filter weights are computed in floating point, and must not depend on the compiler's fusing.
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes
                    -ffp-contract=off $<$<BOOL:${IMGCL_WERROR}>:-Werror>)
if(IMGCL_SANITIZE)
  add_compile_options(-fsanitize=${IMGCL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # Sanitized code takes much longer to optimise further, and runs little faster for it.
  add_compile_options(-O1 -g1)
  add_link_options(-fsanitize=${IMGCL_SANITIZE})
  # Otherwise a leak's stack ends at operator new, and the driver's cannot be told from ours.
  if(CMAKE_C_COMPILER_ID STREQUAL Clang AND IMGCL_SANITIZE MATCHES address)
    add_link_options(-fsanitize-link-c++-runtime)
    link_libraries(stdc++)
  endif()
endif()
include_directories(${PROJECT_SOURCE_DIR})

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
include(cmake/embed.cmake)

add_subdirectory(engine)
include(cmake/install-engine.cmake)
add_subdirectory(imaging)
add_subdirectory(server)
add_subdirectory(cli)
add_subdirectory(packaging)

if(IMGCL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
