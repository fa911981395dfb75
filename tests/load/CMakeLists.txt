add_library(load_cases STATIC cases.c)
target_link_libraries(load_cases PUBLIC server_fixture)
foreach(tool soak crowd)
  add_executable(load_${tool} ${tool}.c)
  target_link_libraries(load_${tool} PRIVATE load_cases)
  set_target_properties(load_${tool} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endforeach()

add_test(NAME server_soak COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/server soak 300)
set_tests_properties(server_soak PROPERTIES LABELS device TIMEOUT 600
  ENVIRONMENT "IMGCL=$<TARGET_FILE:imgcl>;LOAD_TOOLS=$<TARGET_FILE_DIR:load_soak>")
