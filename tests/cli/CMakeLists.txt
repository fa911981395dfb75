add_library(cli_sandbox STATIC sandbox.c)
target_link_libraries(cli_sandbox PUBLIC cli test_support)
target_compile_definitions(cli_sandbox PRIVATE IMGCL_PROGRAM="$<TARGET_FILE:imgcl>")
add_dependencies(cli_sandbox imgcl)

foreach(name args ledger naming system)
  add_unit_test(${name} LIBRARIES cli_sandbox)
endforeach()
foreach(name commands convert health recipes report resume safety shard sources survival)
  add_unit_test(${name} LIBRARIES cli_sandbox LABELS device)
endforeach()

add_unit_test(draft LIBRARIES cli_sandbox)
target_link_options(cli_draft PRIVATE LINKER:--wrap=access)

# One direct call would link these again, and slow every start: see imaging/library.h.
add_test(NAME cli_libraries COMMAND ${CMAKE_OBJDUMP} -p $<TARGET_FILE:imgcl>)
set_tests_properties(cli_libraries PROPERTIES FAIL_REGULAR_EXPRESSION "NEEDED +lib(avif|heif|curl)")
