cmake_minimum_required(VERSION 3.25)
file(STRINGS pyproject.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9]+[.][0-9]+[.][0-9]+" version "${version}")
project(tammar VERSION ${version} LANGUAGES CXX)

option(TAMMAR_PYTHON "Build the Python module" ON)
option(TAMMAR_TESTS "Build the C++ tests and examples" OFF)
option(TAMMAR_UNITY "Compile each folder as one unit: faster from scratch, slower after an edit" ON)
option(TAMMAR_SYSTEM_ARROW "Link an installed Arrow instead of a copy of PyArrow's" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_package(Threads REQUIRED)
include(GNUInstallDirs)
include(cmake/Arrow.cmake)
include(cmake/Unity.cmake)

# All that a plugin needs: the public headers, and Arrow.
add_library(plugin INTERFACE)
add_library(tammar::plugin ALIAS plugin)
target_compile_features(plugin INTERFACE cxx_std_20)
target_include_directories(plugin INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
target_link_libraries(plugin INTERFACE tammar::arrow)

tammar_sources(engine_sources "${PROJECT_SOURCE_DIR}/src" GLOB_RECURSE)
list(FILTER engine_sources EXCLUDE REGEX "src[/_]storage[/_]ceph[/_]osd")
# A checkout's own module is what the Python tests import. Packages leave the hook out.
if(TAMMAR_TESTS OR (TAMMAR_PYTHON AND NOT SKBUILD))
  set(hook_sources ${engine_sources})
  list(FILTER hook_sources INCLUDE REGEX "src.cluster.faults")
  set_source_files_properties(${hook_sources} PROPERTIES COMPILE_DEFINITIONS TAMMAR_FAULT_HOOK)
endif()
file(GLOB_RECURSE digested CONFIGURE_DEPENDS src/*.cc src/*.h include/*.h)
add_custom_command(OUTPUT source_digest.cc DEPENDS ${digested} cmake/SourceDigest.cmake
  COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" -DOUTPUT=source_digest.cc
          -P "${PROJECT_SOURCE_DIR}/cmake/SourceDigest.cmake")
add_library(tammar STATIC ${engine_sources} source_digest.cc)
add_library(tammar::tammar ALIAS tammar)
target_include_directories(tammar PRIVATE include src)
target_link_libraries(tammar PUBLIC tammar::plugin Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(tammar PRIVATE TAMMAR_VERSION="${PROJECT_VERSION}")
# Fused multiply-adds would make float results depend on the instructions chosen at run time.
target_compile_options(tammar PRIVATE -Wall -Wextra -Wno-missing-field-initializers
  -ffp-contract=off -fno-math-errno)
# Arm's char is unsigned by default. Text is then handled there exactly as it is on x86.
target_compile_options(tammar PUBLIC $<BUILD_INTERFACE:-fsigned-char>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC vectorises few loops at -O2 unless asked. Version 12 warns falsely about std::string,
  # takes the files of a unit for headers, and on Arm tells of changes to GCC 10's calling rules.
  target_compile_options(tammar PRIVATE -ftree-vectorize -Wno-restrict -Wno-psabi)
  target_compile_options(tammar PUBLIC
    $<BUILD_INTERFACE:$<$<BOOL:${TAMMAR_UNITY}>:-Wno-subobject-linkage>>)
endif()

include(cmake/Ceph.cmake)

if(TAMMAR_PYTHON)
  include(cmake/Python.cmake)
endif()

if(NOT SKBUILD)
  include(cmake/Install.cmake)
endif()

if(TAMMAR_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
  add_subdirectory(tests/fuzz)
  add_subdirectory(examples)
endif()
