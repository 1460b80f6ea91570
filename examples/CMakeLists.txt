add_executable(sum_of_squares sum_of_squares.cc)
target_link_libraries(sum_of_squares PRIVATE tammar::tammar)

add_library(row_counter_plugin MODULE row_counter_plugin.cc)
target_include_directories(row_counter_plugin PRIVATE ../include)
target_link_libraries(row_counter_plugin PRIVATE tammar_arrow)

math(EXPR by_formula "999 * 1000 * 1999 / 6")
add_test(NAME sum_of_squares COMMAND sum_of_squares)
set_tests_properties(sum_of_squares PROPERTIES
  PASS_REGULAR_EXPRESSION "^TaskGraph: ${by_formula}\nDataStream: ${by_formula}\n$")
