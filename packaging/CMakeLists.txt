# systemd looks in lib, whatever the libraries' folder is called.
install(FILES imgcl.service DESTINATION lib/systemd/system)
install(FILES imgcl.sysusers DESTINATION lib/sysusers.d RENAME imgcl.conf)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(IMGCL_PACKAGER "The imgcl authors" CACHE STRING "The Maintainer field of the .deb")

# What is loaded at run time, and so is not found by dpkg-shlibdeps. Any OpenCL driver will do, but
# apt's own pick might be for a GPU that is not there.
set(depends "pocl-opencl-icd | opencl-icd" ca-certificates fonts-dejavu-core)
foreach(codec AVIF HEIC)
  if(IMG_WITH_${codec})
    string(REPLACE ".so." "" package ${IMG_${codec}_LIBRARY})
    list(APPEND depends "${package} (>= ${${codec}_VERSION})")
  endif()
endforeach()
if(IMG_WITH_HEIC AND HEIC_VERSION VERSION_GREATER_EQUAL 1.16)
  list(APPEND depends libheif-plugin-libde265)
endif()
if(IMGCL_CURL AND CURL_FOUND)
  list(APPEND depends libcurl4)
endif()
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "${IMGCL_PACKAGER}")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "image server and batch command for GPUs and CPUs")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "imgcl resizes, filters and converts images on every OpenCL device of a
machine, over HTTP or from the command line. The package also holds its
engine, libce, with headers.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/)
include(CPack)
