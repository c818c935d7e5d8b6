if(NOT TARGET jclc)
    message(FATAL_ERROR "The tests need jclc, and so Clang and LLVM 15 or later, with their headers")
endif()

jcl_add_test(compiler_test SOURCES AnalysisTest.cpp HostRun.cpp InferenceTest.cpp LoopTest.cpp RandomKernel.cpp SamplesTest.cpp
        SharingTest.cpp SoundnessTest.cpp
    USES jcl jcl_compiler jcl_launch jcl_test_support Poco::JSON fmt::fmt)
add_dependencies(compiler_test jclc jcl_command jcl_worker jcl_disguise sample-openmp-kmeans sample-openmp-pca)
target_compile_definitions(compiler_test PRIVATE JCL_DISGUISE="$<TARGET_FILE:jcl_disguise>")
