# What a Ceph OSD needs to run plans: the object class libcls_tammar.so, and its program
# tammar-runner. The option TAMMAR_CEPH is on where Ceph's headers for classes are installed. The
# client needs nothing at build time, since it loads librados at its first use.

find_path(OBJCLASS_INCLUDE_DIR rados/objclass.h)
include(CMakeDependentOption)
cmake_dependent_option(TAMMAR_CEPH "Build the Ceph object class" ON
  "OBJCLASS_INCLUDE_DIR;NOT SKBUILD" OFF)
if(NOT TAMMAR_CEPH)
  return()
endif()

set(osd src/storage/ceph/osd)
add_executable(tammar-runner ${osd}/runner.cc)
target_include_directories(tammar-runner PRIVATE src)
target_link_libraries(tammar-runner PRIVATE tammar)
# A runner starts sooner without Flight. On an OSD's host, it finds Arrow's libraries beside it.
target_link_options(tammar-runner PRIVATE LINKER:--as-needed)
set_target_properties(tammar-runner PROPERTIES BUILD_RPATH "$ORIGIN")

# The class links neither the engine nor Arrow, so the OSD loads neither.
add_library(cls_tammar MODULE ${osd}/object_class.cc ${osd}/runner_process.cc source_digest.cc)
target_include_directories(cls_tammar PRIVATE include src)
target_include_directories(cls_tammar SYSTEM PRIVATE "${OBJCLASS_INCLUDE_DIR}")
add_dependencies(cls_tammar tammar-runner)
set_target_properties(cls_tammar tammar-runner PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/ceph"
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/ceph")
