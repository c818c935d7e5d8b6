# The driver has the engine inside it, so it needs no other library of JCL's. Its threads live until the process ends, so
# it cannot be unloaded.
add_library(jcl_driver MODULE
    Binary.cpp BufferCommands.cpp Builds.cpp CallLog.cpp Collectives.cpp Common.cpp Context.cpp Device.cpp Dispatch.cpp Enqueuing.cpp Entry.cpp
    Event.cpp HostSharing.cpp Image.cpp ImageCommands.cpp ProgramAnalysis.cpp Kernel.cpp Launch.cpp MapCommands.cpp Memory.cpp Pixels.cpp Platform.cpp
    Preprocessing.cpp Presentation.cpp Program.cpp Queue.cpp ReplicaScheduler.cpp Rect.cpp Sampler.cpp Scheduler.cpp Session.cpp SplitBudget.cpp SplitBuild.cpp SplitCall.cpp Storage.cpp CommandTransfers.cpp)
set_target_properties(jcl_driver PROPERTIES OUTPUT_NAME jcl-opencl LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(jcl_driver PRIVATE snucl ${OpenCL_INCLUDE_DIRS})
target_link_libraries(jcl_driver PRIVATE jcl_api jcl_launch Boost::headers)
target_compile_definitions(jcl_driver PRIVATE
    CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_1_APIS JCL_VERSION="${PROJECT_VERSION}")
target_link_options(jcl_driver PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined LINKER:-z,nodelete)

add_library(jcl_snucl SHARED snucl/Forwarding.cpp)
add_library(jcl::snucl ALIAS jcl_snucl)
set_target_properties(jcl_snucl PROPERTIES
    OUTPUT_NAME jcl-snucl EXPORT_NAME snucl VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(jcl_snucl PUBLIC
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/snucl> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(jcl_snucl PRIVATE jcl_opencl)
