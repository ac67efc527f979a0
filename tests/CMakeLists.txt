find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(geodesica_tests ${test_sources})
target_include_directories(geodesica_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(geodesica_tests PRIVATE geodesica GTest::gmock GTest::gtest_main rapidcheck hwy::hwy)
target_compile_options(geodesica_tests PRIVATE $<$<CONFIG:Release>:-O1>)
gtest_discover_tests(geodesica_tests DISCOVERY_MODE PRE_TEST PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")

add_executable(derivative_probe net/derivative_probe.cpp)
target_link_libraries(derivative_probe PRIVATE geodesica)
