# The option TAMMAR_CEPH: the librados client, and the object class libcls_tammar.so. It is on where
# Ceph's headers are installed.

find_library(RADOS_LIBRARY rados)
find_path(RADOS_INCLUDE_DIR rados/librados.h)
find_path(OBJCLASS_INCLUDE_DIR rados/objclass.h)
include(CMakeDependentOption)
cmake_dependent_option(TAMMAR_CEPH "Use Ceph pools" ON "RADOS_LIBRARY;RADOS_INCLUDE_DIR" OFF)

# Matches the sources, and their units, that the engine's library leaves out.
if(TAMMAR_CEPH)
  set(TAMMAR_CEPH_EXCLUDED "src[/_]storage[/_]ceph[/_]osd")
else()
  set(TAMMAR_CEPH_EXCLUDED "src[/_]storage[/_]ceph")
endif()

function(tammar_add_ceph)
  tammar_sources(client "${PROJECT_SOURCE_DIR}/src/storage/client" GLOB)
  set_source_files_properties(${client} PROPERTIES COMPILE_DEFINITIONS TAMMAR_CEPH)
  target_include_directories(tammar SYSTEM PRIVATE "${RADOS_INCLUDE_DIR}")
  target_link_libraries(tammar PRIVATE "${RADOS_LIBRARY}")
  if(SKBUILD OR NOT OBJCLASS_INCLUDE_DIR)
    return()
  endif()
  add_library(cls_tammar MODULE src/storage/ceph/osd/object_class.cc)
  target_include_directories(cls_tammar PRIVATE src)
  target_include_directories(cls_tammar SYSTEM PRIVATE "${OBJCLASS_INCLUDE_DIR}")
  target_link_libraries(cls_tammar PRIVATE tammar)
  # The OSD need load neither Flight nor librados.
  target_link_options(cls_tammar PRIVATE LINKER:--as-needed)
  set_target_properties(cls_tammar PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/ceph")
endfunction()
