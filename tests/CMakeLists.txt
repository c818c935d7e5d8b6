find_package(GTest CONFIG REQUIRED)

# Tests see neither the user's settings nor their caches, and only PoCL unless they ask for more.
set(home ${CMAKE_CURRENT_BINARY_DIR}/home)
configure_file(/etc/OpenCL/vendors/pocl.icd ${home}/vendors/pocl.icd COPYONLY)
set(JCL_TEST_ENVIRONMENT
    XDG_CONFIG_HOME=set:${home}/config XDG_CONFIG_DIRS=set:${home}/none XDG_CACHE_HOME=set:${home}/cache
    OCL_ICD_VENDORS=set:${home}/vendors/ OCL_ICD_FILENAMES=unset:
    JCL_HISTORY=set:off)
foreach(setting WORKERS DEVICES KEY_FILE ENCRYPT CORES MEMORY CACHE PRESENT_AS LISTEN PORTS NICE REQUIRE RECOVERY
        PATIENCE CHECKPOINT_MEMORY CHUNK CLIENTS SINGLE_DEVICE PLACEMENT SPLIT INFERENCE POISON EXPLAIN LOG TRACE HTTP COMPARE
        REPORT SHARED_MEMORY)
    list(APPEND JCL_TEST_ENVIRONMENT JCL_${setting}=unset:)
endforeach()

set(JCL_TEST_SECONDS 600 CACHE STRING "The time limit of a test program")

# jcl_add_test(NAME SOURCES files... [USES targets...])
# A GoogleTest program in build/bin, beside the programs that it may start.
function(jcl_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;USES")
    add_executable(${name} ${test_SOURCES})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
    target_link_libraries(${name} PRIVATE ${test_USES} GTest::gmock_main)
    target_compile_definitions(${name} PRIVATE
        JCL_SOURCE_DIR="${PROJECT_SOURCE_DIR}" JCL_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
    target_compile_options(${name} PRIVATE -O0) # they take longer to compile than to run
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT_MODIFICATION "${JCL_TEST_ENVIRONMENT}" TIMEOUT ${JCL_TEST_SECONDS})
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
