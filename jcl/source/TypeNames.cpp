#include <jcl/source/TypeNames.h>

#include <array>
#include <bit>
#include <jcl/source/Tokens.h>

namespace jcl::source {
namespace {

struct ScalarRow {
    std::string_view name;
    std::uint64_t size;
};

/// In the order of `Scalar`.
constexpr std::array<ScalarRow, 12> scalarRows{{{"", 0},
                                                {"char", 1},
                                                {"uchar", 1},
                                                {"short", 2},
                                                {"ushort", 2},
                                                {"int", 4},
                                                {"uint", 4},
                                                {"long", 8},
                                                {"ulong", 8},
                                                {"half", 2},
                                                {"float", 4},
                                                {"double", 8}}};

} // namespace

std::optional<BuiltinType> BuiltinType::parse(std::string_view name) {
    for (std::size_t i = 1; i < scalarRows.size(); ++i) {
        if (!name.starts_with(scalarRows[i].name))
            continue;
        for (const std::uint64_t components : {1, 2, 3, 4, 8, 16}) {
            if (const BuiltinType type{static_cast<Scalar>(i), components}; type.name() == name)
                return type;
        }
    }
    return std::nullopt;
}

std::string BuiltinType::name() const {
    return std::string(scalarRows.at(static_cast<std::size_t>(scalar)).name) +
           (components > 1 ? std::to_string(components) : "");
}

std::uint64_t BuiltinType::size() const {
    return scalarRows.at(static_cast<std::size_t>(scalar)).size * std::bit_ceil(components);
}

void addAliases(std::string_view text, std::set<std::string, std::less<>>& names) {
    bool inTypedef = false;
    bool named = false;
    for (const Token& token : tokenize(text)) {
        if (named && token.isWord() && token.text != "const")
            names.emplace(token.text);
        inTypedef = token.text == "typedef" || (inTypedef && token.text != ";" && token.text != "(");
        named = inTypedef && (named || names.contains(token.text));
    }
}

} // namespace jcl::source
