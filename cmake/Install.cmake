# `cmake --install`: the headers, the library, and the files that find_package(tammar) reads.

include(CMakePackageConfigHelpers)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/tammar")
install(DIRECTORY include/tammar TYPE INCLUDE)
install(TARGETS tammar plugin arrow EXPORT tammarTargets
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT tammarTargets NAMESPACE tammar:: DESTINATION "${package_folder}")

configure_file(cmake/tammarConfig.cmake.in package/tammarConfig.cmake @ONLY)
write_basic_package_version_file(package/tammarConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  "${PROJECT_BINARY_DIR}/package/tammarConfig.cmake"
  "${PROJECT_BINARY_DIR}/package/tammarConfigVersion.cmake"
  DESTINATION "${package_folder}")
