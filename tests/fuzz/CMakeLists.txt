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
jcl_add_fuzz_program(ring_fuzzer RingFuzzer.cpp jcl_protocol jcl_transport -fsanitize=fuzzer)
jcl_add_fuzz_program(wire_fuzzer WireFuzzer.cpp jcl_protocol -fsanitize=fuzzer)
jcl_add_fuzz_program(wire_seeds WireSeeds.cpp jcl_protocol)

# Reading a job needs no engine, which is most of what there is to compile. So its fuzzer has the API alone, and a call
# to the engine crashes at address 0. Nothing else that uses the API can be linked in such a build.
if(JCL_FUZZ)
    get_target_property(libraries jcl_api LINK_LIBRARIES)
    list(REMOVE_ITEM libraries jcl_engine)
    set_target_properties(jcl_api PROPERTIES LINK_LIBRARIES "${libraries}" INTERFACE_LINK_LIBRARIES "${libraries}")
    target_link_libraries(job_fuzzer PRIVATE jcl_api)
    target_link_options(job_fuzzer PRIVATE -no-pie LINKER:--unresolved-symbols=ignore-all)
endif()
