find_program(CHROMIUM NAMES chromium chromium-browser)

add_node_test(routes)
if(NOT IMGCL_SANITIZE)
  add_node_test(page PROGRAMS ${CHROMIUM})
endif()
