# The OpenCL driver has these inside it too.
add_library(jcl_api OBJECT
    Analyze.cpp AnyBuffer.cpp Archives.cpp Argument.cpp Collective.cpp Copies.cpp Declarations.cpp Descriptions.cpp Failures.cpp
    Future.cpp Grid.cpp GridProgram.cpp Job.cpp JobCall.cpp JobInference.cpp ReductionCheck.cpp Objects.cpp Pattern.cpp Policy.cpp
    Program.cpp ProgramReader.cpp MappedBuffer.cpp RangeSource.cpp Reduction.cpp SavedJob.cpp SplitCheck.cpp Team.cpp Values.cpp)
target_link_libraries(jcl_api PUBLIC jcl_access jcl_engine jcl_kernels jcl_sealed_file jcl_source jcl_system Poco::Foundation PkgConfig::xxHash fmt::fmt)

add_library(jcl SHARED)
add_library(jcl::jcl ALIAS jcl)
# A change to the layout of a public class raises the soname.
set_target_properties(jcl PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_compile_features(jcl PUBLIC cxx_std_20)
target_include_directories(jcl PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(jcl PRIVATE jcl_api)
target_link_options(jcl PRIVATE
    LINKER:--exclude-libs,ALL LINKER:--no-undefined LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(jcl PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
