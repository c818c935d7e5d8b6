if(NOT TARGET jcl_ranks)
    return()
endif()

add_executable(cluster_program Program.cpp)
target_compile_options(cluster_program PRIVATE -O0)
target_link_libraries(cluster_program PRIVATE jcl_opencl jcl_snucl)

jcl_add_test(cluster_test
    SOURCES CommandLogTest.cpp LaunchTest.cpp ReplicatedTest.cpp Slurm.cpp Sshd.cpp
    USES jcl_command_log jcl_system jcl_test_support fmt::fmt Poco::Foundation)
add_dependencies(cluster_test cluster_program jcl_command)
set_tests_properties(cluster_test PROPERTIES COST 50)
