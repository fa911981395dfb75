add_library(imgproxy_support STATIC shared.c)
target_link_libraries(imgproxy_support PUBLIC server test_support)

add_unit_test(settings LIBRARIES imgproxy_support)
add_unit_test(sizes LIBRARIES imgproxy_support)
add_unit_test(urls LIBRARIES imgproxy_support)
add_unit_test(recipes LIBRARIES imgproxy_support formats_support)
add_unit_test(pictures LIBRARIES imgproxy_support formats_support animation_clips LABELS device)

# scripts/test installs the npm packages that this needs.
find_program(NODE node)
if(NODE AND EXISTS ${PROJECT_SOURCE_DIR}/node_modules)
  add_test(NAME imgproxy_client
           COMMAND ${NODE} ${CMAKE_CURRENT_SOURCE_DIR}/client.js $<TARGET_FILE:imgcl>)
else()
  add_test(NAME imgproxy_client
           COMMAND ${CMAKE_COMMAND} -E echo "Skipped: this test needs Node.js, and npm ci")
  set_tests_properties(imgproxy_client PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
endif()
set_tests_properties(imgproxy_client PROPERTIES LABELS device TIMEOUT 600)
