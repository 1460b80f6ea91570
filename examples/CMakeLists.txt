add_executable(sum_of_squares sum_of_squares.cc)
target_link_libraries(sum_of_squares PRIVATE tammar::tammar)

add_executable(skyhook_sums skyhook_sums.cc)
target_link_libraries(skyhook_sums PRIVATE tammar::tammar)

foreach(plugin power_sum_plugin row_counter_plugin threshold_plugin)
  add_library(${plugin} MODULE ${plugin}.cc)
  target_include_directories(${plugin} PRIVATE ../include)
  target_link_libraries(${plugin} PRIVATE tammar_arrow)
endforeach()

math(EXPR by_formula "999 * 1000 * 1999 / 6")
add_test(NAME sum_of_squares COMMAND sum_of_squares)
set_tests_properties(sum_of_squares PROPERTIES
  PASS_REGULAR_EXPRESSION "^TaskGraph: ${by_formula}\nDataStream: ${by_formula}\n$")
