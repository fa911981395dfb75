add_library(server_fixture STATIC client.c fixture.c)
target_link_libraries(server_fixture PUBLIC server test_support)

add_unit_test(form LIBRARIES server)
add_unit_test(intake LIBRARIES server)
add_unit_test(text LIBRARIES server)
add_unit_test(routes LIBRARIES server_fixture LABELS device)
add_unit_test(limits LIBRARIES server_fixture LABELS device)
add_unit_test(clients LIBRARIES server_fixture LABELS device)
add_unit_test(operations LIBRARIES server_fixture LABELS device)
add_unit_test(recipes LIBRARIES server_fixture LABELS device)

add_test(NAME server_replicas COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/replicas $<TARGET_FILE:imgcl>
                                      ${PROJECT_SOURCE_DIR}/docs/options/colors.png)
set_tests_properties(server_replicas PROPERTIES LABELS device TIMEOUT 600 SKIP_RETURN_CODE 77)
