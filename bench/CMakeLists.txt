add_executable(engine_bench engine.cpp peak.cpp)
target_include_directories(engine_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(engine_bench PRIVATE geodesica hwy::hwy)
set_source_files_properties(peak.cpp PROPERTIES COMPILE_DEFINITIONS ${kernel_targets})

add_executable(tuning_bench tuning.cpp)
target_link_libraries(tuning_bench PRIVATE geodesica)
