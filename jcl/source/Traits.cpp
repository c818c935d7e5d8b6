#include <jcl/source/Traits.h>

#include <jcl/source/Tokens.h>
#include <jcl/source/TypeNames.h>

#include <algorithm>

namespace jcl::source {

protocol::SourceTraits traitsOf(const std::string& text, const std::string& options) {
    constexpr std::uint64_t widest = 128;
    protocol::SourceTraits traits{.alignment = 8};
    for (const std::string* part : {&text, &options}) {
        for (const Token& token : tokenize(*part)) {
            const std::string_view word = token.text;
            if (word == "##") // pasted words may be vector types
                traits.alignment = widest;
            if (!token.isWord())
                continue;
            traits.prints = traits.prints || word == "printf";
            if (const auto type = BuiltinType::parse(word))
                traits.alignment = std::max(traits.alignment, type->size());
            else if (word == "aligned" || word == "ext_vector_type")
                traits.alignment = widest;
        }
    }
    return traits;
}

protocol::SourceTraits traitsOf(const protocol::ProgramSource& source) {
    std::string more = source.options;
    for (const auto& [text, options] : source.units)
        more.append("\n").append(text).append(options);
    return traitsOf(source.text, more);
}

} // namespace jcl::source
