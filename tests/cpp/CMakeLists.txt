find_package(GTest)
if(NOT GTest_FOUND)
  return()
endif()

tammar_sources(support_sources "${CMAKE_CURRENT_SOURCE_DIR}/support" GLOB)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(test_support PUBLIC tammar GTest::gtest_main)
# Tests spend their time in the engine, and compile three times faster unoptimised.
target_compile_options(test_support PUBLIC -O0 -Wall -Wextra -Wno-missing-field-initializers)

# One program for each folder that holds tests.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *)
foreach(folder ${folders})
  tammar_sources(sources "${CMAKE_CURRENT_SOURCE_DIR}/${folder}" GLOB)
  if(sources AND NOT folder STREQUAL "support")
    add_executable(${folder}_test ${sources})
    target_link_libraries(${folder}_test PRIVATE test_support)
    add_test(NAME ${folder} COMMAND ${folder}_test)
    set_tests_properties(${folder} PROPERTIES ENVIRONMENT
                         "TSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/thread_sanitizer.supp'")
  endif()
endforeach()

# The thread sanitizer cannot see how gRPC and Acero synchronise, so their calls of free and memcpy
# would all seem to race.
set_tests_properties(storage PROPERTIES ENVIRONMENT TSAN_OPTIONS=ignore_interceptors_accesses=1)
