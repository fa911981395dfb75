# embed_program(TARGET SYMBOL FILE...)
#
# Joins OpenCL sources, named from the project's root, into `const char SYMBOL[]` in TARGET.
# Kernels include nothing: the headers they share with C are listed before them, and those
# headers' own #include lines are blanked. The engine caches no program that has one.

if(CMAKE_SCRIPT_MODE_FILE)
  string(REPLACE "," ";" files "${FILES}")
  foreach(file IN LISTS files)
    file(READ "${file}" text)
    string(REGEX REPLACE "#include [^\n]*" "" text "${text}")
    string(APPEND source "#line 1 \"${file}\"\n${text}")
  endforeach()
  string(HEX "${source}" hex)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
  file(WRITE "${OUTPUT}" "const char ${SYMBOL}[] = {${bytes}0};\n")
  return()
endif()

function(embed_program target symbol)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  string(REPLACE ";" "," files "${ARGN}")
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE inputs)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DOUTPUT=${output} -DFILES=${files}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${inputs} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    VERBATIM)
  # An object library, because a generated source can only be compiled in its own folder.
  add_library(${symbol} OBJECT ${output})
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${symbol}>)
  add_dependencies(${target} ${symbol})
endfunction()
