add_library(fuzz_target STATIC target.c)
target_link_libraries(fuzz_target PUBLIC test_support)
add_custom_target(fuzzers)

# add_fuzz_target(NAME RUNS [LIBRARY...]) makes NAME.c, written as target.h says, the test fuzz_NAME.
# RUNS should take about a second. Builds without libFuzzer only know the file, for lint.
function(add_fuzz_target name runs)
  set(target fuzz_${name})
  if(IMGCL_SANITIZE MATCHES fuzzer-no-link)
    add_executable(${target} ${name}.c)
    target_link_options(${target} PRIVATE -fsanitize=fuzzer)
    add_test(NAME ${target} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE:${target}> ${runs})
    set_tests_properties(${target} PROPERTIES LABELS fuzz)
  else()
    add_library(${target} OBJECT EXCLUDE_FROM_ALL ${name}.c)
  endif()
  target_link_libraries(${target} PRIVATE fuzz_target ${ARGN})
  add_dependencies(fuzzers ${target})
endfunction()

add_fuzz_target(gif_frames 5000 animation_clips)
add_fuzz_target(jpeg_decode 1000 jpeg_fixtures)
add_fuzz_target(jpeg_header 20000 jpeg_fixtures)
add_fuzz_target(png_decode 5000)
