add_library(imaginary_calls STATIC calls.c)
target_link_libraries(imaginary_calls PUBLIC server test_support)

add_unit_test(sizes LIBRARIES imaginary_calls)
add_unit_test(params LIBRARIES imaginary_calls)
add_unit_test(pictures SOURCES ../imaging/rig.c ../imaging/spec.c LIBRARIES imaginary_calls
              LABELS device)
add_unit_test(routes LIBRARIES server_fixture LABELS device)
add_unit_test(flags LIBRARIES cli)
