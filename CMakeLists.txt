cmake_minimum_required(VERSION 3.25)
project(geodesica VERSION 0.3.0 LANGUAGES CXX DESCRIPTION "The geometry of learned representations")

option(GEODESICA_TESTS "Build the tests" OFF)
option(GEODESICA_PYTHON "Build the Python module" OFF)
option(GEODESICA_WERROR "Treat compiler warnings as errors" OFF)
option(GEODESICA_FUZZ "Link the fuzz targets with libFuzzer" OFF)
option(GEODESICA_UNITS "Compile each folder as one unit" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_COMPILE_WARNING_AS_ERROR ${GEODESICA_WERROR})
# Without the last flag, GCC inlines no exported function in position-independent code.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -fno-math-errno -fno-semantic-interposition)

find_program(CCACHE ccache)
if(CCACHE)
  # With paths relative to the sources, `pip install` finds the objects of `make build` in the cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()

include(cmake/dependencies.cmake)
include(cmake/units.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
add_library(geodesica STATIC ${library_sources})
add_library(geodesica::geodesica ALIAS geodesica)
compile_by_folder(geodesica ${library_sources})
target_compile_features(geodesica PUBLIC cxx_std_20)
target_include_directories(geodesica PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src> $<INSTALL_INTERFACE:include>)
target_include_directories(geodesica SYSTEM PRIVATE
  ${PROTOZERO_INCLUDE_DIR} ${stb_INCLUDE_DIR} ${zip_INCLUDE_DIR} ${exif_INCLUDE_DIR} ${gif_INCLUDE_DIR}
  ${utf8proc_INCLUDE_DIR})
target_link_libraries(geodesica
  PUBLIC Eigen3::Eigen fmt::fmt
  PRIVATE hwy::hwy TBB::tbb tomlplusplus::tomlplusplus ZLIB::ZLIB JPEG::JPEG ${stb_LIBRARY} ${zip_LIBRARY}
          ${exif_LIBRARY} ${gif_LIBRARY} ${utf8proc_LIBRARY} $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
include(cmake/assets.cmake)

# The kernels keep vectors in arrays, which the sizeless vectors of SVE and RISC-V do not allow.
file(GLOB kernel_sources CONFIGURE_DEPENDS src/geodesica/kernels/*.cpp)
set(kernel_targets "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
set_source_files_properties(${kernel_sources} PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>" COMPILE_DEFINITIONS ${kernel_targets})

add_subdirectory(cli)
if(GEODESICA_PYTHON OR SKBUILD)
  add_subdirectory(python)
endif()
if(GEODESICA_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
if(GEODESICA_TESTS OR GEODESICA_FUZZ)
  add_subdirectory(fuzz)
endif()
if(NOT SKBUILD)
  include(cmake/install.cmake)
endif()
