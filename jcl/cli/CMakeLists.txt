# These two use the job API, and leave it to each program to link one copy of it: jcl_api or the library.
add_subdirectory(bench)
add_subdirectory(job)

add_executable(jcl_command
    Batch.cpp BenchCommand.cpp Checkpoints.cpp CommandLine.cpp DevicesCommand.cpp DoctorCommand.cpp Foreground.cpp
    KeygenCommand.cpp LaunchCommand.cpp Main.cpp NodeCommands.cpp Progress.cpp Reports.cpp ReservedOutput.cpp
    RunCommand.cpp Runner.cpp SavedJobRun.cpp StatusCommand.cpp Table.cpp)
set_target_properties(jcl_command PROPERTIES OUTPUT_NAME jcl)
target_compile_definitions(jcl_command PRIVATE JCL_COMMAND_VERSION="${PROJECT_VERSION}")
# Some commands use the engine's private classes, so the program contains the API and does not load libjcl.
target_link_libraries(jcl_command PRIVATE
    jcl_api jcl_bench jcl_data jcl_engine jcl_job_file jcl_launch jcl_nodes jcl_settings jcl_status jcl_transport
    Poco::JSON Poco::Util fmt::fmt)
target_link_options(jcl_command PRIVATE LINKER:--export-dynamic-symbol=jclListsVendors) # see api/Listing.h
add_dependencies(jcl_command jcl_driver jcl_worker)
if(TARGET jcl_ranks)
    add_dependencies(jcl_command jcl_ranks)
endif()
