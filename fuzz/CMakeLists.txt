# Every build with tests compiles the targets; the preset `fuzz` links them with libFuzzer.
if(GEODESICA_FUZZ)
  add_executable(fuzz_readers readers.cpp)
  target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz_readers OBJECT readers.cpp)
endif()
target_link_libraries(fuzz_readers PRIVATE geodesica)
