add_executable(imgcl_reference completion.c entries.c main.c manual.c)
target_link_libraries(imgcl_reference PRIVATE cli)

set(documents imgcl.1 imgcl.bash _imgcl imgcl.fish)
add_custom_command(OUTPUT ${documents} imgcl.1.gz
                   COMMAND imgcl_reference
                   COMMAND gzip -9nkf imgcl.1
                   DEPENDS imgcl_reference)
add_custom_target(reference ALL DEPENDS ${documents})

set(here ${CMAKE_CURRENT_BINARY_DIR})
set(share ${CMAKE_INSTALL_DATADIR})
install(FILES ${here}/imgcl.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${here}/imgcl.bash DESTINATION ${share}/bash-completion/completions RENAME imgcl)
install(FILES ${here}/imgcl.fish DESTINATION ${share}/fish/vendor_completions.d)

# Debian's zsh looks in site-functions only under /usr/local. The prefix may change at install time.
install(CODE "
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX STREQUAL /usr AND EXISTS /etc/debian_version)
    set(folder vendor-completions)
  endif()
  set(share \"${share}\")
  if(NOT IS_ABSOLUTE \"\${share}\")
    set(share \"\${CMAKE_INSTALL_PREFIX}/\${share}\")
  endif()
  file(INSTALL \"${here}/_imgcl\" DESTINATION \"\${share}/zsh/\${folder}\")")
