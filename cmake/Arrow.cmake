# Defines the target tammar::arrow: Arrow's core, compute, Acero, Substrait, Flight, S3 and Parquet
# libraries, and their headers.
#
# They are a private copy of those in the pyarrow wheel that is installed at build time. The copies
# have names of their own, so the dynamic linker keeps them apart from whichever PyArrow a user
# imports. TAMMAR_SYSTEM_ARROW links an installed Arrow instead.

set(TAMMAR_ARROW_MAJOR 27)
add_library(arrow INTERFACE)
add_library(tammar::arrow ALIAS arrow)

if(TAMMAR_SYSTEM_ARROW)
  find_package(Arrow ${TAMMAR_ARROW_MAJOR} REQUIRED)
  set(TAMMAR_ARROW_PACKAGES ArrowCompute ArrowAcero ArrowSubstrait ArrowFlight ArrowS3 Parquet)
  foreach(package ${TAMMAR_ARROW_PACKAGES})
    find_package(${package} REQUIRED)
  endforeach()
  target_link_libraries(arrow INTERFACE
    Arrow::arrow_shared ArrowCompute::arrow_compute_shared ArrowFlight::arrow_flight_shared
    ArrowAcero::arrow_acero_shared ArrowSubstrait::arrow_substrait_shared ArrowS3::arrow_s3_shared
    Parquet::parquet_shared)
  return()
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
if(NOT TAMMAR_PYARROW_DIR)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c "import pyarrow; print(pyarrow.__path__[0], end='')"
    OUTPUT_VARIABLE TAMMAR_PYARROW_DIR
    COMMAND_ERROR_IS_FATAL ANY)
endif()
cmake_path(GET Python_EXECUTABLE PARENT_PATH python_programs)
find_program(TAMMAR_PATCHELF patchelf HINTS "${python_programs}" REQUIRED NO_CACHE)

set(TAMMAR_ARROW_DIR "${PROJECT_BINARY_DIR}/arrow")
set(linked_libraries arrow arrow_compute arrow_acero arrow_substrait arrow_flight arrow_s3 parquet)
# Tammar does not call the dataset library, but the Substrait library needs it.
set(copied_libraries ${linked_libraries} arrow_dataset)
set(library_suffix ".so.${TAMMAR_ARROW_MAJOR}00")

function(tammar_patchelf)
  execute_process(COMMAND "${TAMMAR_PATCHELF}" ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# The Parquet library exports much of an OpenSSL that is linked into it. The system's OpenSSL, which
# TLS and librados use, would bind to those functions and crash. So its C symbols get a prefix.
function(tammar_prefix_c_symbols library)
  execute_process(COMMAND "${CMAKE_NM}" --dynamic --defined-only --format=just-symbols "${library}"
    OUTPUT_FILE "${library}.symbols" COMMAND_ERROR_IS_FATAL ANY)
  file(STRINGS "${library}.symbols" renames)
  list(FILTER renames EXCLUDE REGEX "^_Z")
  list(TRANSFORM renames REPLACE ".+" "\\0 tammar_\\0\n")
  file(WRITE "${library}.symbols" ${renames})
  tammar_patchelf(--rename-dynamic-symbols "${library}.symbols" "${library}")
  file(REMOVE "${library}.symbols")
endfunction()

function(tammar_copy_arrow_library name)
  set(original "${TAMMAR_PYARROW_DIR}/lib${name}${library_suffix}")
  set(copy "${TAMMAR_ARROW_DIR}/libtammar_${name}${library_suffix}")
  if(NOT EXISTS "${original}")
    message(FATAL_ERROR "Building needs PyArrow ${TAMMAR_ARROW_MAJOR}, but there is no ${original}")
  endif()
  if(NOT "${original}" IS_NEWER_THAN "${copy}")
    return()
  endif()

  # The copy gets its name last, so a run that is cut short leaves none that is half patched.
  set(draft "${copy}.draft")
  file(MAKE_DIRECTORY "${TAMMAR_ARROW_DIR}")
  file(COPY_FILE "${original}" "${draft}")
  set(replacements "")
  foreach(other ${copied_libraries})
    list(APPEND replacements
      --replace-needed "lib${other}${library_suffix}" "libtammar_${other}${library_suffix}")
  endforeach()
  tammar_patchelf(${replacements} "${draft}")
  tammar_patchelf(--set-soname "libtammar_${name}${library_suffix}" "${draft}")
  if(name STREQUAL "parquet")
    tammar_prefix_c_symbols("${draft}")
  endif()
  file(RENAME "${draft}" "${copy}")
endfunction()

foreach(name ${copied_libraries})
  tammar_copy_arrow_library(${name})
endforeach()

# The Python package holds the libraries and headers itself, so that users can build plugins.
if(SKBUILD)
  set(library_destination tammar/cpp-files/lib)
  set(header_destination tammar/cpp-files/include)
else()
  set(library_destination "${CMAKE_INSTALL_LIBDIR}/tammar")
  set(header_destination "${CMAKE_INSTALL_INCLUDEDIR}/tammar-arrow")
endif()
file(GLOB licences "${TAMMAR_PYARROW_DIR}-*.dist-info/licenses/*")
install(FILES ${licences} DESTINATION "${library_destination}")
install(DIRECTORY "${TAMMAR_ARROW_DIR}/" DESTINATION "${library_destination}")
install(DIRECTORY "${TAMMAR_PYARROW_DIR}/include/" DESTINATION "${header_destination}")

target_include_directories(arrow SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${TAMMAR_PYARROW_DIR}/include>" "$<INSTALL_INTERFACE:${header_destination}>")
foreach(name ${linked_libraries})
  set(file "libtammar_${name}${library_suffix}")
  target_link_libraries(arrow INTERFACE
    "$<BUILD_INTERFACE:${TAMMAR_ARROW_DIR}/${file}>"
    "$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${library_destination}/${file}>")
endforeach()
