find_program(JCL_CPP cpp REQUIRED DOC "GCC's preprocessor, which clients run")

jcl_add_part(jcl_source
    SOURCES Cpp.cpp CppOutput.cpp ElementFunctions.cpp Generator.cpp KernelDeclarations.cpp LineMap.cpp MacroQuery.cpp Operators.cpp
        Options.cpp Outline.cpp Preprocessor.cpp RowPlan.cpp SourceFiles.cpp Splitter.cpp Tokens.cpp Traits.cpp TypeNames.cpp
    USES jcl_protocol
    LIBRARIES jcl_kernels jcl_system jcl_rank_interface Poco::Foundation fmt::fmt)
target_compile_definitions(jcl_source PRIVATE JCL_CPP="${JCL_CPP}")
