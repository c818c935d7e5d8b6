if(NOT llvm_version)
    cmake_language(DEFER DIRECTORY ${PROJECT_SOURCE_DIR} CALL jcl_report_missing_compiler)
    return()
endif()
message(STATUS "jclc uses LLVM ${llvm_version}: ${llvm_clang}")

jcl_add_part(jcl_compiler
    SOURCES Clang.cpp kernel/Accesses.cpp kernel/AtomicResults.cpp kernel/Branches.cpp kernel/Builtins.cpp
        kernel/Combiners.cpp kernel/Loads.cpp kernel/Tickets.cpp kernel/Explain.cpp kernel/Expressions.cpp kernel/Flow.cpp kernel/Formula.cpp kernel/Graph.cpp kernel/Ir.cpp
        kernel/Summarize.cpp loop/AddressSpaces.cpp loop/Ast.cpp loop/Atomics.cpp loop/Bounds.cpp loop/Calls.cpp
        loop/Captures.cpp loop/Driver.cpp loop/FileScope.cpp loop/Folds.cpp loop/Inner.cpp loop/Nest.cpp
        loop/Outliner.cpp loop/Pragma.cpp loop/PragmaLine.cpp loop/Refusals.cpp loop/Threads.cpp loop/Translator.cpp
        loop/Types.cpp loop/Uses.cpp loop/Writer.cpp
    USES jcl_access jcl_directive jcl_system
    LIBRARIES jcl_kernels Poco::Foundation ${llvm_libraries} fmt::fmt)
target_include_directories(jcl_compiler SYSTEM PRIVATE ${llvm_headers})
target_compile_definitions(jcl_compiler PRIVATE JCL_CLANG="${llvm_clang}")
set_source_files_properties(kernel/Flow.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON) # it alone has LLVM's C++ headers

add_executable(jclc Main.cpp)
target_compile_definitions(jclc PRIVATE JCL_VERSION="${PROJECT_VERSION}")
target_link_libraries(jclc PRIVATE jcl_compiler Poco::Foundation fmt::fmt)
set_target_properties(jclc PROPERTIES JCL_LLVM_VERSION ${llvm_version}) # for the package's dependencies
add_executable(jcl::jclc ALIAS jclc)
add_dependencies(jclc jcl)
