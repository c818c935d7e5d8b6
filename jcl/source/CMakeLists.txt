jcl_add_part(jcl_source
    SOURCES Includes.cpp LineMap.cpp Macros.cpp Outline.cpp Preprocessor.cpp Splitter.cpp Tokens.cpp Traits.cpp TypeNames.cpp
    USES jcl_protocol
    LIBRARIES jcl_kernels Poco::Foundation fmt::fmt)
