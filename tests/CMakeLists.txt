pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(test_support STATIC support/support.c)
target_link_libraries(test_support PUBLIC imaging PkgConfig::CMOCKA)

# Nothing refers to the sanitizers' hooks, so they would not be taken from a library.
if(IMGCL_SANITIZE)
  add_library(sanitizer_hooks OBJECT support/sanitizers.c)
  target_sources(test_support INTERFACE $<TARGET_OBJECTS:sanitizer_hooks>)
  target_sources(imgcl PRIVATE $<TARGET_OBJECTS:sanitizer_hooks>)
endif()
target_compile_definitions(test_support PRIVATE TEST_SANITIZED=$<TARGET_EXISTS:sanitizer_hooks>)

set(IMGCL_TESTS_ONLY "" CACHE STRING "Build only the tests that match this regular expression")

find_program(OCLGRIND oclgrind)

# A file that several tests use is compiled once, with the settings of the first one's libraries.
function(share_source target source)
  get_filename_component(source ${source} ABSOLUTE)
  file(RELATIVE_PATH object ${PROJECT_SOURCE_DIR} ${source})
  string(MAKE_C_IDENTIFIER ${object} object)
  if(NOT TARGET ${object})
    add_library(${object} OBJECT EXCLUDE_FROM_ALL ${source})
    target_link_libraries(${object} PRIVATE ${ARGN} imaging PkgConfig::CMOCKA)
  endif()
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${object}>)
endfunction()

# add_unit_test(NAME [OCLGRIND] [SOURCES ...] [LIBRARIES ...] [LABELS ...]) builds NAME.c as
# tests/bin/FOLDER_NAME.
# The label "device" marks tests that run kernels, which should also be run on a GPU.
# OCLGRIND runs it a second time on that simulator, and fails on any report: PoCL hides races and
# stray accesses. The simulator is slow, so those runs start first, IMGCL_TEST_SMALL is set and the
# public images are not.
function(add_unit_test name)
  cmake_parse_arguments(ARG "OCLGRIND" "" "SOURCES;LIBRARIES;LABELS" ${ARGN})
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  set(target ${folder}_${name})
  add_executable(${target} ${name}.c)
  foreach(source IN LISTS ARG_SOURCES)
    share_source(${target} ${source} ${ARG_LIBRARIES})
  endforeach()
  target_link_libraries(${target} PRIVATE ${ARG_LIBRARIES} test_support)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_test(NAME ${target} COMMAND ${target})
  set_tests_properties(${target} PROPERTIES LABELS "${ARG_LABELS}" TIMEOUT 600)
  if(ARG_OCLGRIND AND OCLGRIND AND NOT IMGCL_SANITIZE)
    add_test(NAME ${target}_oclgrind
             COMMAND ${CMAKE_COMMAND} -E env --unset=IMGCL_TEST_IMAGES IMGCL_TEST_SMALL=1
                     ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/support/oclgrind $<TARGET_FILE:${target}>)
    set_tests_properties(${target}_oclgrind PROPERTIES LABELS oclgrind TIMEOUT 600 COST 10)
  endif()
endfunction()

find_program(NODE node)

# add_node_test(NAME [PROGRAMS ...] [LABELS ...]) runs NAME.js as FOLDER_NAME, on imgcl and those
# programs. It is skipped where one of them is missing, or the npm packages that scripts/test installs.
function(add_node_test name)
  cmake_parse_arguments(ARG "" "" "PROGRAMS;LABELS" ${ARGN})
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  set(test ${folder}_${name})
  if(NODE AND EXISTS ${PROJECT_SOURCE_DIR}/node_modules AND NOT "${ARG_PROGRAMS}" MATCHES NOTFOUND)
    add_test(NAME ${test}
             COMMAND ${NODE} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.js $<TARGET_FILE:imgcl> ${ARG_PROGRAMS})
  else()
    add_test(NAME ${test} COMMAND ${CMAKE_COMMAND} -E echo
                                  "Skipped: this test needs Node.js, and npm ci" ${ARG_PROGRAMS})
    set_tests_properties(${test} PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  endif()
  set_tests_properties(${test} PROPERTIES LABELS "${ARG_LABELS}" TIMEOUT 600)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
  if(IMGCL_TESTS_ONLY)
    get_property(targets DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
    list(FILTER targets EXCLUDE REGEX "${IMGCL_TESTS_ONLY}")
    set_property(TARGET ${targets} PROPERTY EXCLUDE_FROM_ALL TRUE)
  endif()
endforeach()
