add_unit_test(budget)
set(rig ../imaging/rig.c ../imaging/spec.c)
add_unit_test(options SOURCES ${rig} LABELS device)
add_unit_test(overlays SOURCES ${rig} LABELS device)

# scripts/test installs the npm packages that this needs.
find_program(NODE node)
if(NODE AND EXISTS ${PROJECT_SOURCE_DIR}/node_modules)
  add_test(NAME measure_placeholders
           COMMAND ${NODE} ${CMAKE_CURRENT_SOURCE_DIR}/placeholders.js $<TARGET_FILE:imgcl>)
else()
  add_test(NAME measure_placeholders
           COMMAND ${CMAKE_COMMAND} -E echo "Skipped: this test needs Node.js, and npm ci")
  set_tests_properties(measure_placeholders PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
endif()
set_tests_properties(measure_placeholders PROPERTIES LABELS device TIMEOUT 600)
