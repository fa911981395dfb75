# The engine as a library of its own: libce.so, <ce/*.h>, a pkg-config file and a CMake package.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Made of the objects that imgcl links statically. They hide all but what the public headers put
# between CE_BEGIN_API and CE_END_API. The archive supplies the embedded kernels.
add_library(ce_shared SHARED $<TARGET_OBJECTS:ce>)
add_library(ce::ce ALIAS ce_shared)
target_link_libraries(ce_shared PRIVATE ce)
# Before 1.0, a minor version may change the binary interface.
set_target_properties(ce_shared PROPERTIES OUTPUT_NAME ce EXPORT_NAME ce VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(ce_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
                                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/engine/*.h)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include/ce)
foreach(header IN LISTS headers)
  file(STRINGS ${header} public REGEX "^CE_BEGIN_API")
  if(public)
    get_filename_component(name ${header} NAME)
    file(CREATE_LINK ${header} ${PROJECT_BINARY_DIR}/include/ce/${name} SYMBOLIC)
    install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ce)
  endif()
endforeach()

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/ce)
install(TARGETS ce_shared EXPORT ce)
install(EXPORT ce NAMESPACE ce:: FILE ce-config.cmake DESTINATION ${package})
write_basic_package_version_file(ce-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ce-config-version.cmake DESTINATION ${package})

# Relative to the file, so that `cmake --install --prefix` may choose another place.
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(CONFIGURE OUTPUT ce.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${libdir}/@to_headers@

Name: ce
Description: Runs jobs on every OpenCL device of a machine
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
Libs: -L${libdir} -lce
]])
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ce.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/engine/examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
