# Most of the time of compiling and linting goes into Eigen's headers, so the files of a folder form one unit. Names in
# their unnamed namespaces must therefore differ. Highway includes each kernel several times, so those stay alone.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${GEODESICA_UNITS} UNITY_BUILD_MODE GROUP)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  foreach(source ${ARGN})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    if(NOT name STREQUAL kernels)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name})
    endif()
  endforeach()
endfunction()
