file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS *.cpp)
add_executable(geodesica_cli ${cli_sources})
compile_by_folder(geodesica_cli ${cli_sources})
# CLI11 and cpp-httplib are slow to compile, and seldom need to be.
set_source_files_properties(arguments.cpp server.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(geodesica_cli PROPERTIES OUTPUT_NAME geodesica RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(geodesica_cli PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(geodesica_cli PRIVATE geodesica CLI11::CLI11 nlohmann_json::nlohmann_json PkgConfig::httplib
                      ${hdf5_LIBRARY} ${sz_LIBRARY} ${aec_LIBRARY} ${lzf_LIBRARY} ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_include_directories(geodesica_cli SYSTEM PRIVATE ${hdf5_INCLUDE_DIR})
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS GEODESICA_VERSION="${PROJECT_VERSION}")
