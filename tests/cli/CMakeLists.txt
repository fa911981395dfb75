add_library(cli_sandbox STATIC sandbox.c)
target_link_libraries(cli_sandbox PUBLIC cli test_support)
target_compile_definitions(cli_sandbox PRIVATE IMGCL_PROGRAM="$<TARGET_FILE:imgcl>")
add_dependencies(cli_sandbox imgcl)

foreach(name args naming system)
  add_unit_test(${name} LIBRARIES cli_sandbox)
endforeach()
foreach(name commands convert health recipes safety shard)
  add_unit_test(${name} LIBRARIES cli_sandbox LABELS device)
endforeach()

# Drivers' leaks are no more the command's fault than the tests'.
if(IMGCL_SANITIZE)
  target_sources(imgcl PRIVATE ${PROJECT_SOURCE_DIR}/tests/support/sanitizers.c)
endif()
