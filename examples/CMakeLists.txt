# A copy of this folder builds anywhere, against an installed Tammar.
cmake_minimum_required(VERSION 3.25)
project(tammar_examples LANGUAGES CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(tammar 0.1 REQUIRED)
  enable_testing()
endif()

add_executable(sum_of_squares sum_of_squares.cc)
target_link_libraries(sum_of_squares PRIVATE tammar::tammar)

add_executable(skyhook_sums skyhook_sums.cc)
target_link_libraries(skyhook_sums PRIVATE tammar::tammar)

foreach(plugin power_sum_plugin row_counter_plugin threshold_plugin)
  add_library(${plugin} MODULE ${plugin}.cc)
  target_link_libraries(${plugin} PRIVATE tammar::plugin)
endforeach()

math(EXPR by_formula "999 * 1000 * 1999 / 6")
add_test(NAME sum_of_squares COMMAND sum_of_squares)
set_tests_properties(sum_of_squares PROPERTIES
  PASS_REGULAR_EXPRESSION "^TaskGraph: ${by_formula}\nDataStream: ${by_formula}\n$")
