find_package(OpenCL REQUIRED)

add_unit_test(schedule)
add_unit_test(memory)
add_unit_test(jobs SOURCES rig.c LABELS device)
add_unit_test(host_memory SOURCES rig.c LABELS device)
add_unit_test(devices SOURCES rig.c LABELS device)
add_unit_test(bands SOURCES rig.c LABELS device)
add_unit_test(buffers SOURCES rig.c LABELS device OCLGRIND)
add_unit_test(mistakes SOURCES rig.c LABELS device)
add_unit_test(grids SOURCES rig.c LABELS device)

# The shim must wrap every OpenCL function that the core names, or these tests do not link.
file(GLOB core CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/engine/device/*.c
                                 ${PROJECT_SOURCE_DIR}/engine/memory/*.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${core})
set(calls)
foreach(file IN LISTS core)
  file(READ ${file} text)
  string(REGEX MATCHALL "cl[A-Z][A-Za-z]+" named "${text}")
  list(APPEND calls ${named})
endforeach()
list(REMOVE_DUPLICATES calls)
list(JOIN calls "," joined)
list(APPEND calls access dlopen)
list(TRANSFORM calls PREPEND "LINKER:--wrap=")
add_library(engine_shim OBJECT shim.c)
target_compile_definitions(engine_shim PUBLIC CL_TARGET_OPENCL_VERSION=120
                                       PRIVATE SHIM_CALLS="${joined}")
target_link_libraries(engine_shim PUBLIC OpenCL::OpenCL)
target_link_options(engine_shim INTERFACE ${calls})

# These ask PoCL for two devices themselves.
foreach(name every_call faults keeping launches pool programs selection)
  add_unit_test(${name} SOURCES rig.c LIBRARIES engine_shim LABELS device)
endforeach()

# Again, with PoCL offering two devices of unequal speed.
foreach(name devices bands buffers)
  add_test(NAME engine_${name}_two_devices COMMAND engine_${name})
  set_tests_properties(engine_${name}_two_devices PROPERTIES LABELS device TIMEOUT 600
                       ENVIRONMENT "POCL_DEVICES=pthread basic")
endforeach()
