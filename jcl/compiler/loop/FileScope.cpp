#include <jcl/compiler/loop/FileScope.h>

#include <jcl/compiler/loop/Types.h>

#include <algorithm>

namespace jcl::compiler {
namespace {

/// The variables that a file's `declare target` directives name.
struct DeclaredNames {
    explicit DeclaredNames(std::span<const PragmaLine> lines) {
        std::vector<std::size_t> open;
        for (const PragmaLine& line : lines) {
            if (line.first == "end" && line.has("target") && !open.empty()) {
                spans.emplace_back(open.back(), line.begin);
                open.pop_back();
            } else if (declaresTarget(line) && (line.first == "begin" || line.clauses.empty())) {
                open.push_back(line.end);
            } else if (declaresTarget(line)) {
                std::ranges::for_each(line.clauses, [this](const PragmaLine::Clause& clause) { read(clause); });
            }
        }
    }

    void read(const PragmaLine::Clause& clause) {
        for (source::Tokens list = clause.inside; clause.name != "device_type" && !list.empty();)
            (clause.name == "link" ? linked : listed).insert(textOf(cut(list, ",")));
    }

    [[nodiscard]] bool has(const AstNode& variable) const {
        return listed.contains(variable.name()) || linked.contains(variable.name()) ||
               std::ranges::any_of(spans, [&](const auto& span) {
                   return span.first <= variable.begin() && variable.begin() < span.second;
               });
    }

    std::set<std::string> listed;
    std::set<std::string> linked; ///< They are on the device only while they are mapped.
    std::vector<std::pair<std::size_t, std::size_t>> spans;
};

} // namespace

bool declaresTarget(const PragmaLine& line) {
    return (line.first == "declare" && line.second == "target") || (line.first == "begin" && line.has("target"));
}

FileScope::FileScope(const TranslationUnit& unit, std::span<const PragmaLine> lines) {
    for (const PragmaLine& line : lines) {
        if (line.first != "target")
            continue;
        for (const Pragma::Entry& entry : Pragma(unit, {&line, 1}).entries) {
            if (const std::size_t sign = entry.item.name.find_last_of(".>"); sign != std::string::npos)
                _members.insert(entry.item.name.substr(sign + 1));
        }
    }
    if (std::ranges::any_of(lines, declaresTarget))
        readDeclarations(unit, lines);
}

void FileScope::readDeclarations(const TranslationUnit& unit, std::span<const PragmaLine> lines) {
    const DeclaredNames names(lines);
    std::vector<AstNode> variables = unit.declarations();
    std::erase_if(variables, [](const AstNode& one) {
        return !one.is(CXCursor_VarDecl) || clang_isConstQualifiedType(one.type()) != 0 ||
               one.type().kind == CXType_Pointer;
    });
    for (const AstNode& variable : variables) {
        if (names.has(variable))
            _declared.insert(variable.declaration());
    }
    for (const AstNode& variable : variables) {
        const bool defines = clang_Cursor_getStorageClass(variable.cursor()) != CX_SC_Extern || variable.initializer();
        if (defines && declares(variable.declaration()) && !names.linked.contains(variable.name()))
            _deviceGlobals.push_back(variable);
    }
}

bool FileScope::isMapped(const AstNode& variable, const Pragma& pragma) const {
    return !pragma.fromHost.contains(variable.name()) &&
           (pragma.mapsScalars || declares(variable) ||
            pragma.find(variable.name(), offload::Item::Role::Map) != nullptr);
}

} // namespace jcl::compiler
