cmake_minimum_required(VERSION 3.25)
project(tammar LANGUAGES CXX)

option(TAMMAR_PYTHON "Build the Python module" ON)
option(TAMMAR_TESTS "Build the C++ tests and examples" OFF)
option(TAMMAR_UNITY "Compile each folder as one unit: faster from scratch, slower after an edit" ON)
option(TAMMAR_SYSTEM_ARROW "Link an installed Arrow instead of the pyarrow wheel's" OFF)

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

if(TAMMAR_PYTHON OR NOT TAMMAR_SYSTEM_ARROW)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
endif()
find_package(Threads REQUIRED)
include(cmake/ArrowLibraries.cmake)
include(cmake/Unity.cmake)
include(cmake/Ceph.cmake)

tammar_sources(engine_sources "${PROJECT_SOURCE_DIR}/src" GLOB_RECURSE)
list(FILTER engine_sources EXCLUDE REGEX "${TAMMAR_CEPH_EXCLUDED}")
add_library(tammar STATIC ${engine_sources})
add_library(tammar::tammar ALIAS tammar)
target_include_directories(tammar PUBLIC include PRIVATE src)
target_link_libraries(tammar PUBLIC tammar_arrow Threads::Threads ${CMAKE_DL_LIBS})
file(STRINGS pyproject.toml version REGEX "^version = ")
string(REPLACE "version = " "" version "${version}")
target_compile_definitions(tammar PRIVATE TAMMAR_VERSION=${version})
# Fused multiply-adds would make float results depend on the instructions chosen at run time.
target_compile_options(tammar PRIVATE -Wall -Wextra -Wno-missing-field-initializers
  -ffp-contract=off -fno-math-errno)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC vectorises few loops at -O2 unless asked. Version 12 warns falsely about std::string,
  # and takes the files of a unit for headers.
  target_compile_options(tammar PRIVATE -ftree-vectorize -Wno-restrict)
  target_compile_options(tammar PUBLIC $<$<BOOL:${TAMMAR_UNITY}>:-Wno-subobject-linkage>)
endif()

include(cmake/Fuzz.cmake)

if(TAMMAR_CEPH)
  tammar_add_ceph()
endif()

if(TAMMAR_PYTHON)
  tammar_sources(binding_sources "${PROJECT_SOURCE_DIR}/src/bindings" GLOB)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
    OUTPUT_STRIP_TRAILING_WHITESPACE OUTPUT_VARIABLE nanobind_ROOT)
  find_package(nanobind CONFIG REQUIRED)
  nanobind_add_module(_core NOSTRIP NB_SUPPRESS_WARNINGS ${binding_sources})
  target_include_directories(_core PRIVATE src)
  target_link_libraries(_core PRIVATE tammar)
  set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/../pyarrow")
  if(SKBUILD)
    install(TARGETS _core LIBRARY DESTINATION tammar)
  else()
    set_target_properties(_core PROPERTIES
      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_SOURCE_DIR}/python/tammar")
  endif()
endif()

if(TAMMAR_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
  add_subdirectory(examples)
endif()
