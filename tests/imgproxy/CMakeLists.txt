add_library(imgproxy_support STATIC shared.c)
target_link_libraries(imgproxy_support PUBLIC server test_support)

add_unit_test(settings LIBRARIES imgproxy_support)
add_unit_test(sizes LIBRARIES imgproxy_support)
add_unit_test(urls LIBRARIES imgproxy_support)
add_unit_test(recipes LIBRARIES imgproxy_support formats_support)
add_unit_test(pictures LIBRARIES imgproxy_support formats_support animation_clips LABELS device)
add_node_test(client LABELS device)
