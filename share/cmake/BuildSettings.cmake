# How everything in the project is compiled, and jcl_add_part(), which makes one layer of it.

if(PROJECT_IS_TOP_LEVEL)
    if(NOT CMAKE_BUILD_TYPE)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
    endif()
    set(CMAKE_CXX_FLAGS_RELEASE "-O2")
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    find_program(JCL_CCACHE ccache)
    if(JCL_CCACHE)
        set(CMAKE_CXX_COMPILER_LAUNCHER ${JCL_CCACHE})
    endif()
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")

add_compile_options(-Wall -Wextra $<$<BOOL:${JCL_WERROR}>:-Werror>)

# Much of the time to compile goes into headers, so several files are compiled as one.
# With -DCMAKE_UNITY_BUILD=OFF the first build is slower, and one after a small edit is faster.
if(NOT DEFINED CMAKE_UNITY_BUILD)
    set(CMAKE_UNITY_BUILD ON)
endif()
if(CMAKE_UNITY_BUILD)
    add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()

# jcl_add_part(NAME SOURCES files... [USES parts...] [LIBRARIES outside libraries...])
# A static library. USES names the parts below it, whose headers it may include; LIBRARIES stay out of its headers.
function(jcl_add_part name)
    cmake_parse_arguments(PARSE_ARGV 1 part "" "" "SOURCES;USES;LIBRARIES")
    add_library(${name} STATIC ${part_SOURCES})
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
    target_link_libraries(${name} PUBLIC ${part_USES} PRIVATE ${part_LIBRARIES})
endfunction()
