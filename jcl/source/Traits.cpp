#include <jcl/source/Traits.h>

#include <jcl/source/Tokens.h>
#include <jcl/source/TypeNames.h>

#include <algorithm>
#include <array>

namespace jcl::source {

protocol::SourceTraits traitsOf(const std::string& text, const std::string& options) {
    using namespace std::string_view_literals;
    constexpr std::array groupWords{"get_local_"sv, "get_group_id"sv, "get_num_groups"sv, "get_enqueued_"sv,
                                    "barrier"sv,    "work_group_"sv,  "sub_group"sv};
    constexpr std::uint64_t widest = 128;
    protocol::SourceTraits traits{.alignment = 8};
    for (const std::string* part : {&text, &options}) {
        std::string_view previous;
        for (const Token& token : tokenize(*part)) {
            const std::string_view word = token.text;
            if (word == "#" && previous == "#") // pasted words may be vector types
                traits.alignment = widest;
            previous = word;
            if (!token.isWord())
                continue;
            traits.prints = traits.prints || word == "printf";
            traits.observesGroup = traits.observesGroup || word == "local" || word == "__local" ||
                                   std::ranges::any_of(groupWords, [&](std::string_view groupWord) {
                                       return word.find(groupWord) != std::string_view::npos;
                                   });
            if (const auto type = BuiltinType::parse(word))
                traits.alignment = std::max(traits.alignment, type->size());
            else if (word == "aligned" || word == "ext_vector_type")
                traits.alignment = widest;
        }
    }
    return traits;
}

} // namespace jcl::source
