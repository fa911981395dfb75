# scripts/test installs what these need.
find_program(NODE node)
find_program(CHROMIUM NAMES chromium chromium-browser)

function(add_web_test name needs)
  if(NODE AND EXISTS ${PROJECT_SOURCE_DIR}/node_modules AND NOT ARGN MATCHES NOTFOUND)
    add_test(NAME web_${name}
             COMMAND ${NODE} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.js $<TARGET_FILE:imgcl> ${ARGN})
  else()
    add_test(NAME web_${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: this test needs ${needs}")
    set_tests_properties(web_${name} PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  endif()
  set_tests_properties(web_${name} PROPERTIES TIMEOUT 600)
endfunction()

add_web_test(routes "Node.js, and npm ci")
if(NOT IMGCL_SANITIZE)
  add_web_test(page "Chromium, Node.js, and npm ci" ${CHROMIUM})
endif()
