jcl_add_test(icd_test
    SOURCES EventTest.cpp MemoryTest.cpp Platform.cpp ProgramTest.cpp
    USES jcl jcl_launch jcl_opencl jcl_snucl jcl_test_support)
add_dependencies(icd_test jcl_command sample-pi sample-saxpy)
target_compile_definitions(icd_test PRIVATE JCL_DRIVER="$<TARGET_FILE:jcl_driver>")
