# The Python module `_core`, and the package's folder `cpp-files`, which has the libraries that the
# module links and the headers that plugins need. Pip's builds install both into a wheel. Other
# builds put them into python/tammar, where the checkout's tests import the package.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_STRIP_TRAILING_WHITESPACE OUTPUT_VARIABLE nanobind_ROOT)
find_package(nanobind CONFIG REQUIRED)

tammar_sources(binding_sources "${PROJECT_SOURCE_DIR}/src/bindings" GLOB)
nanobind_add_module(_core NOSTRIP NB_SUPPRESS_WARNINGS ${binding_sources})
target_include_directories(_core PRIVATE src)
target_link_libraries(_core PRIVATE tammar)

if(SKBUILD)
  set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/cpp-files/lib")
  install(TARGETS _core LIBRARY DESTINATION tammar)
  install(DIRECTORY include/tammar DESTINATION tammar/cpp-files/include)
  return()
endif()

set(package "${PROJECT_SOURCE_DIR}/python/tammar")
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}")
file(MAKE_DIRECTORY "${package}/cpp-files/include")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/include/tammar" "${package}/cpp-files/include/tammar" SYMBOLIC)
if(NOT TAMMAR_SYSTEM_ARROW)
  file(CREATE_LINK "${TAMMAR_ARROW_DIR}" "${package}/cpp-files/lib" SYMBOLIC)
  foreach(folder arrow parquet)
    file(CREATE_LINK "${TAMMAR_PYARROW_DIR}/include/${folder}" "${package}/cpp-files/include/${folder}"
      SYMBOLIC)
  endforeach()
endif()
