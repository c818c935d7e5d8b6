# The script `run` sets JCL_FUZZ and the sanitizers' flags. Without it the sources are only listed, for clang-tidy.
function(jcl_add_fuzz_program name source)
    if(JCL_FUZZ)
        add_executable(${name} ${source})
    else()
        add_library(${name} OBJECT EXCLUDE_FROM_ALL ${source})
    endif()
    target_link_libraries(${name} PRIVATE ${ARGN})
    target_compile_definitions(${name} PRIVATE JCL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endfunction()

jcl_add_fuzz_program(job_fuzzer JobFuzzer.cpp jcl_job_file jcl_test_support -fsanitize=fuzzer)
jcl_add_fuzz_program(npy_fuzzer NpyFuzzer.cpp jcl_data jcl_test_support -fsanitize=fuzzer)
jcl_add_fuzz_program(wire_fuzzer WireFuzzer.cpp jcl_protocol -fsanitize=fuzzer)
jcl_add_fuzz_program(wire_seeds WireSeeds.cpp jcl_protocol)

function(jcl_unlink target library)
    foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
        get_target_property(libraries ${target} ${property})
        list(REMOVE_ITEM libraries ${library})
        set_target_properties(${target} PROPERTIES ${property} "${libraries}")
    endforeach()
endfunction()

# Reading a job needs no engine, which is most of what there is to compile. So its fuzzer has the API alone, and a call
# to the engine crashes at address 0. Nothing else that uses the API can be linked in such a build.
if(JCL_FUZZ)
    jcl_unlink(jcl_job_file jcl)
    jcl_unlink(jcl_api jcl_engine)
    target_link_libraries(job_fuzzer PRIVATE jcl_api)
    target_link_options(job_fuzzer PRIVATE -no-pie LINKER:--unresolved-symbols=ignore-all)
endif()
