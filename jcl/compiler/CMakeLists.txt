# jclc is built if Clang and LLVM 15 are there. It uses only their C interfaces, and Clang's own program.
find_program(JCL_CLANG NAMES clang-15 clang HINTS /usr/lib/llvm-15/bin NO_DEFAULT_PATH)
cmake_path(GET JCL_CLANG PARENT_PATH tools)
find_path(JCL_LLVM_HEADERS llvm-c/Transforms/PassBuilder.h HINTS ${tools}/../include NO_DEFAULT_PATH)
find_library(JCL_LLVM LLVM-15 HINTS ${tools}/../lib)
find_library(JCL_LIBCLANG clang-15 HINTS ${tools}/../lib)
if(NOT JCL_BUILD_COMPILER OR NOT JCL_LLVM_HEADERS OR NOT JCL_LLVM OR NOT JCL_LIBCLANG)
    message(STATUS "jclc is not built")
    return()
endif()

jcl_add_part(jcl_compiler
    SOURCES Clang.cpp kernel/Accesses.cpp kernel/AtomicResults.cpp kernel/Branches.cpp kernel/Builtins.cpp
        kernel/Explain.cpp kernel/Expressions.cpp kernel/Flow.cpp kernel/Formula.cpp kernel/Graph.cpp kernel/Ir.cpp
        kernel/Summarize.cpp loop/Ast.cpp loop/Atomics.cpp loop/Bounds.cpp loop/Calls.cpp loop/Captures.cpp
        loop/Driver.cpp loop/FileScope.cpp loop/Folds.cpp loop/Inner.cpp loop/Nest.cpp loop/Outliner.cpp loop/Pragma.cpp
        loop/PragmaLine.cpp loop/Refusals.cpp loop/Regions.cpp loop/Threads.cpp loop/Translator.cpp loop/Types.cpp
        loop/Uses.cpp loop/Writer.cpp
    USES jcl_access jcl_directive jcl_system
    LIBRARIES jcl_kernels Poco::Foundation ${JCL_LLVM} ${JCL_LIBCLANG} fmt::fmt)
target_include_directories(jcl_compiler SYSTEM PRIVATE ${JCL_LLVM_HEADERS})
target_compile_definitions(jcl_compiler PRIVATE JCL_CLANG="${JCL_CLANG}")

add_executable(jclc Main.cpp)
target_compile_definitions(jclc PRIVATE JCL_VERSION="${PROJECT_VERSION}")
target_link_libraries(jclc PRIVATE jcl_compiler Poco::Foundation fmt::fmt)
add_executable(jcl::jclc ALIAS jclc)
add_dependencies(jclc jcl)
