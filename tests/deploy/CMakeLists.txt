# The scripts container, packages and manifests are too heavy for every run: see docs/deployment.md.
add_test(NAME deploy_replicas COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/replicas $<TARGET_FILE:imgcl>)
set_tests_properties(deploy_replicas PROPERTIES LABELS device TIMEOUT 600 SKIP_RETURN_CODE 77)

add_test(NAME deploy_names COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/names $<TARGET_FILE:imgcl>)
set_tests_properties(deploy_names PROPERTIES LABELS device TIMEOUT 600)

add_test(NAME deploy_entrypoint COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/entrypoint)

if(NOT IMGCL_SANITIZE)
  add_test(NAME deploy_install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install ${PROJECT_BINARY_DIR})
  set_tests_properties(deploy_install PROPERTIES TIMEOUT 300)
endif()
