# tammar_sources(VARIABLE FOLDER GLOB|GLOB_RECURSE) lists what to compile for the .cc files of FOLDER.
#
# With TAMMAR_UNITY, the files of each folder are compiled together, so that headers are parsed and
# templates instantiated once. Names in anonymous namespaces must therefore be unique in a folder.
# CMake's own unity files hold absolute paths, which would keep checkouts from sharing ccache.

function(tammar_sources variable folder glob)
  file(${glob} files CONFIGURE_DEPENDS "${folder}/*.cc")
  if(NOT folder MATCHES "/bindings$")
    list(FILTER files EXCLUDE REGEX "/src/bindings/[^/]*$")
  endif()
  if(NOT TAMMAR_UNITY)
    set(${variable} ${files} PARENT_SCOPE)
    return()
  endif()

  set(units "")
  foreach(file ${files})
    cmake_path(GET file PARENT_PATH parent)
    cmake_path(RELATIVE_PATH parent BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
    string(MAKE_C_IDENTIFIER "${parent}" unit)
    cmake_path(RELATIVE_PATH file BASE_DIRECTORY "${PROJECT_BINARY_DIR}/unity")
    string(APPEND text_of_${unit} "#include \"${file}\"\n")
    list(APPEND units ${unit})
  endforeach()
  list(REMOVE_DUPLICATES units)
  foreach(unit ${units})
    file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/unity/${unit}.cc" CONTENT "${text_of_${unit}}")
  endforeach()
  list(TRANSFORM units REPLACE ".+" "${PROJECT_BINARY_DIR}/unity/\\0.cc")
  set(${variable} ${units} PARENT_SCOPE)
endfunction()
