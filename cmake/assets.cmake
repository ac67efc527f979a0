# Builds the sources of the pages and a font into the library, as src/geodesica/report/assets.h declares them.
file(GLOB assets CONFIGURE_DEPENDS src/geodesica/report/assets/*)
set(text "#include \"geodesica/report/assets.h\"\n\n#include <cstddef>\n\n")
foreach(file ${assets} ${GEODESICA_FONT})
  cmake_path(GET file FILENAME name)
  string(MAKE_C_IDENTIFIER ${name} name)
  if(file STREQUAL GEODESICA_FONT)
    set(name font)
  endif()
  file(SIZE ${file} size)
  string(APPEND text
    "asm(\".pushsection .rodata\\ngeodesica_${name}: .incbin \\\"${file}\\\"\\n.popsection\");\n"
    "extern \"C\" [[gnu::visibility(\"hidden\")]] const char geodesica_${name}[];\n"
    "constinit const std::string_view geodesica::report::assets::${name}(geodesica_${name}, ${size});\n")
endforeach()
set(source ${PROJECT_BINARY_DIR}/assets.cpp)
file(CONFIGURE OUTPUT ${source} CONTENT "${text}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${assets}" SKIP_UNITY_BUILD_INCLUSION ON)
target_sources(geodesica PRIVATE ${source})
