# embed_files(TARGET FILE...)
#
# Defines the table of server/native/embedded.h in TARGET. Files are named from the project's root.

if(CMAKE_SCRIPT_MODE_FILE)
  string(REPLACE "," ";" files "${FILES}")
  foreach(file IN LISTS files)
    file(READ "${file}" hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    string(MAKE_C_IDENTIFIER "${file}" name)
    string(APPEND arrays "static const uint8_t ${name}[] = {${bytes}};\n")
    string(APPEND rows "{ \"${file}\", { ${name}, sizeof ${name} } },\n")
  endforeach()
  file(WRITE "${OUTPUT}" "#include \"server/native/embedded.h\"\n${arrays}"
                         "const srv_embedded_file srv_embedded_files[] = {\n${rows}{ 0 } };\n")
  return()
endif()

function(embed_files target)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded_files.c)
  string(REPLACE ";" "," files "${ARGN}")
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE inputs)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DFILES=${files} -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${inputs} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
