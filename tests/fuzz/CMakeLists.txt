# The program `fuzz`. It links only in a build with the address sanitizer, which `make fuzz` makes.
tammar_sources(sources "${CMAKE_CURRENT_SOURCE_DIR}" GLOB)
add_executable(fuzz EXCLUDE_FROM_ALL ${sources})
target_include_directories(fuzz PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(fuzz PRIVATE tammar)
