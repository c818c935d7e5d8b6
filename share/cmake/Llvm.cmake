# Finds the LLVM for jclc. jclc runs clang and reads its bitcode, so the program, the libraries and the headers must
# come from one installation.

set(JCL_CLANG "" CACHE STRING "The clang whose LLVM jclc uses, such as clang-19. Empty for the newest complete one")

# Debian 12's default LLVM is too old.
set(jcl_llvm_packages "clang libclang-dev llvm-dev")
cmake_host_system_information(RESULT distribution QUERY DISTRIB_ID DISTRIB_VERSION_ID)
if(distribution STREQUAL "debian;12")
    set(jcl_llvm_packages "clang-15 libclang-15-dev llvm-15-dev")
endif()

# If that clang's installation is complete and newer than llvm_version, sets llvm_version, llvm_clang, llvm_headers and
# llvm_libraries. Others are passed over, such as the runtime libraries that PoCL brings.
function(jcl_try_llvm name)
    find_program(llvm_program ${name} NO_CACHE)
    if(NOT llvm_program OR NOT EXISTS ${llvm_program})
        return()
    endif()
    file(REAL_PATH ${llvm_program} llvm_clang)
    execute_process(COMMAND ${llvm_clang} -dumpversion OUTPUT_VARIABLE major ERROR_QUIET)
    string(REGEX MATCH "^[0-9]+" major "${major}")
    if(NOT major GREATER_EQUAL 15 OR major LESS_EQUAL "${llvm_version}")
        return()
    endif()
    cmake_path(SET prefix NORMALIZE ${llvm_clang}/../..)
    cmake_path(APPEND prefix include OUTPUT_VARIABLE llvm_headers)
    set(search PATHS ${prefix} PATH_SUFFIXES lib lib64 NO_DEFAULT_PATH NO_CACHE)
    find_library(llvm_library LLVM-${major} ${search})
    find_library(llvm_libclang NAMES clang-${major} clang ${search})
    if(llvm_library AND llvm_libclang AND EXISTS ${llvm_headers}/llvm/Analysis/LoopInfo.h
            AND EXISTS ${llvm_headers}/clang-c/Index.h)
        set(llvm_version ${major})
        set(llvm_libraries ${llvm_library} ${llvm_libclang})
        return(PROPAGATE llvm_version llvm_clang llvm_headers llvm_libraries)
    endif()
endfunction()

macro(jcl_find_llvm)
    if(JCL_CLANG)
        jcl_try_llvm(${JCL_CLANG})
        if(NOT llvm_version)
            message(FATAL_ERROR "JCL_CLANG is ${JCL_CLANG}, which is not a Clang 15 or later with the libraries and "
                "headers of LLVM and libclang beside it. On Debian and Ubuntu, install clang-N, llvm-N-dev and "
                "libclang-N-dev. With -DJCL_CLANG= the newest complete installation is used.")
        endif()
    else()
        file(GLOB llvm_candidates /usr/lib/llvm*/bin/clang /usr/lib64/llvm*/bin/clang)
        foreach(candidate clang ${llvm_candidates})
            jcl_try_llvm(${candidate})
        endforeach()
    endif()
endmacro()

# Says what a build without jclc lacks: now, and again after everything else is built. Call it once all targets exist.
function(jcl_report_missing_compiler)
    string(CONCAT text "JCL is built without jclc. Kernels split only where their arguments declare how, and C loops "
        "cannot be compiled for the grid.")
    if(JCL_BUILD_COMPILER)
        string(CONCAT remedy "To get jclc, install Clang, LLVM and libclang 15 or later with their headers, and run "
            "CMake again. On Debian or Ubuntu, the packages are ${jcl_llvm_packages}.")
        message(WARNING "${text}\n${remedy}")
    else()
        set(remedy "To get jclc, run CMake with -DJCL_BUILD_COMPILER=ON.")
        message(STATUS "${text} ${remedy}")
    endif()

    add_custom_target(jcl_missing_compiler ALL COMMENT "Checking for jclc" VERBATIM
        COMMAND ${CMAKE_COMMAND} -E echo "Note: ${text}" COMMAND ${CMAKE_COMMAND} -E echo "${remedy}")
    set(folders ${PROJECT_SOURCE_DIR})
    while(folders)
        list(POP_FRONT folders folder)
        get_directory_property(below DIRECTORY ${folder} SUBDIRECTORIES)
        get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
        list(APPEND folders ${below})
        list(REMOVE_ITEM targets jcl_missing_compiler)
        foreach(target IN LISTS targets)
            get_target_property(excluded ${target} EXCLUDE_FROM_ALL)
            if(NOT excluded)
                add_dependencies(jcl_missing_compiler ${target})
            endif()
        endforeach()
    endwhile()
endfunction()
