jcl_add_part(jcl_source
    SOURCES Definitions.cpp Generator.cpp IncludeNames.cpp Includes.cpp LineMap.cpp Macros.cpp Operators.cpp
        Options.cpp Outline.cpp Preprocessor.cpp RowPlan.cpp Splitter.cpp Steps.cpp Tokens.cpp Traits.cpp TypeNames.cpp
    USES jcl_protocol
    LIBRARIES jcl_kernels Poco::Foundation fmt::fmt)
