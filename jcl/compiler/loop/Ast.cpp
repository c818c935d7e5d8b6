#include <jcl/compiler/loop/Ast.h>

#include <jcl/compiler/Clang.h>
#include <jcl/source/Tokens.h>

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace jcl::compiler {
namespace {

constexpr const char* unitName = "unit.c";

std::size_t offsetOf(CXSourceLocation location) {
    unsigned offset = 0;
    clang_getFileLocation(location, nullptr, nullptr, nullptr, &offset);
    return offset;
}

std::string withoutSpaces(std::string text) {
    std::erase(text, ' ');
    return text;
}

/// Blanks loop hints such as `#pragma unroll N`. GCC leaves their macros unexpanded, so Clang could not parse them.
std::string withoutLoopHints(const std::string& text) {
    static const std::set<std::string_view> hints{"unroll", "nounroll", "unroll_and_jam", "nounroll_and_jam", "loop"};
    std::string kept = text;
    const std::vector<source::Token> tokens = source::tokenize(text);
    for (const source::Tokens line : source::passagesOf(tokens)) {
        if (source::directiveOf(line) != "pragma" || line.size() < 3)
            continue;
        const bool prefixed = line.size() > 3 && (line[2].text == "GCC" || line[2].text == "clang");
        if (hints.contains(line[prefixed ? 3 : 2].text))
            std::fill(&kept[line.front().begin() - text.data()], &kept[line.back().end() - text.data()], ' ');
    }
    return kept;
}

} // namespace

std::string stringLiteralOf(std::string_view bytes) {
    std::string literal;
    for (const unsigned char byte : bytes)
        literal += std::isalnum(byte) != 0 || byte == ' ' || byte == '_' ? std::string(1, byte)
                                                                         : fmt::format("\\{:03o}", byte);
    return '"' + literal + '"';
}

std::string toString(CXString text) {
    const char* letters = clang_getCString(text);
    std::string copy = letters != nullptr ? letters : "";
    clang_disposeString(text);
    return copy;
}

std::string AstNode::name() const {
    const std::string spelling = toString(clang_getCursorSpelling(_cursor));
    return spelling.ends_with(')') ? "" : spelling; // some versions of libclang say "(anonymous at FILE:LINE)"
}

std::size_t AstNode::begin() const {
    return offsetOf(clang_getRangeStart(clang_getCursorExtent(_cursor)));
}

std::size_t AstNode::end() const {
    return offsetOf(clang_getRangeEnd(clang_getCursorExtent(_cursor)));
}

std::string AstNode::text() const {
    return _unit->between(begin(), end());
}

std::vector<AstNode> AstNode::children() const {
    std::vector<CXCursor> cursors;
    clang_visitChildren(
        _cursor,
        [](CXCursor child, CXCursor /*parent*/, CXClientData list) {
            if (clang_isReference(child.kind) == 0 && clang_isAttribute(child.kind) == 0)
                static_cast<std::vector<CXCursor>*>(list)->push_back(child);
            return CXChildVisit_Continue;
        },
        &cursors);
    std::vector<AstNode> found;
    found.reserve(cursors.size());
    for (const CXCursor& cursor : cursors)
        found.emplace_back(*_unit, cursor);
    return found;
}

std::vector<AstNode> AstNode::subtree() const {
    std::vector<AstNode> found;
    for (std::vector open{*this}; !open.empty();) {
        const std::vector<AstNode> below = found.emplace_back(open.back()).children();
        open.pop_back();
        open.insert(open.end(), below.rbegin(), below.rend());
    }
    return found;
}

std::vector<AstNode> AstNode::subtreeWithCallees() const {
    std::vector<AstNode> found = subtree();
    std::set<AstNode> functions;
    for (std::size_t i = 0; i < found.size(); ++i) {
        const auto callee = found[i].is(CXCursor_CallExpr) ? found[i].declaration().definition() : std::nullopt;
        if (callee && callee->is(CXCursor_FunctionDecl) && functions.insert(*callee).second)
            std::ranges::copy(callee->subtree(), std::back_inserter(found));
    }
    return found;
}

bool AstNode::isVariable() const {
    return is(CXCursor_DeclRefExpr) && (declaration().is(CXCursor_VarDecl) || declaration().is(CXCursor_ParmDecl));
}

AstNode AstNode::stripped() const {
    if (!is(CXCursor_ParenExpr) && !is(CXCursor_UnexposedExpr))
        return *this;
    const std::vector<AstNode> below = children();
    return below.size() == 1 && type().kind != CXType_Dependent && (is(CXCursor_ParenExpr) || below[0].contains(*this))
               ? below[0].stripped()
               : *this;
}

std::string AstNode::op() const {
    if (is(CXCursor_BinaryOperator) || is(CXCursor_CompoundAssignOperator))
        return withoutSpaces(_unit->between(child(0).end(), child(1).begin()));
    if (!is(CXCursor_UnaryOperator))
        return {};
    return withoutSpaces(_unit->between(begin(), child(0).begin()) + _unit->between(child(0).end(), end()));
}

std::optional<AstNode> AstNode::assignedOperand() const {
    const std::string sign = op();
    return is(CXCursor_CompoundAssignOperator) || sign == "=" || sign == "++" || sign == "--"
               ? std::optional(child(0).stripped())
               : std::nullopt;
}

std::optional<AstNode> AstNode::changeOf(const AstNode& variable) const {
    for (const AstNode& node : subtree()) {
        if ((node.assignedOperand() || (node.is(CXCursor_UnaryOperator) && node.op() == "&")) &&
            node.child(0).refersTo(variable))
            return node;
    }
    return std::nullopt;
}

AstNode AstNode::declaration() const {
    return {*_unit, clang_getCanonicalCursor(clang_getCursorReferenced(_cursor))};
}

std::optional<AstNode> AstNode::definition() const {
    const CXCursor found = clang_getCursorDefinition(_cursor);
    return clang_Cursor_isNull(found) != 0 ? std::nullopt : std::optional(AstNode(*_unit, found));
}

std::optional<AstNode> AstNode::initializer() const {
    const CXCursor found = clang_Cursor_getVarDeclInitializer(_cursor);
    return clang_Cursor_isNull(found) != 0 ? std::nullopt : std::optional(AstNode(*_unit, found));
}

bool AstNode::refersTo(const AstNode& variable) const {
    return stripped().is(CXCursor_DeclRefExpr) && stripped().declaration() == variable;
}

std::array<std::optional<AstNode>, 3> AstNode::forClauses() const {
    std::array<std::optional<AstNode>, 3> found;
    std::vector<AstNode> parts = children();
    parts.pop_back();
    std::size_t index = 0;
    std::size_t done = begin();
    for (const AstNode& part : parts) {
        index += std::ranges::count(_unit->between(done, part.begin()), ';');
        found.at(index) = part;
        done = part.end() - (part.is(CXCursor_DeclStmt) ? 1 : 0); // which has its own semicolon
    }
    return found;
}

void AstNode::reject(const std::string& reason) const {
    _unit->reject(begin(), reason);
}

TranslationUnit::TranslationUnit(const std::string& text, const std::vector<std::string>& flags)
    : _text(withoutLoopHints(text)), _index(clang_createIndex(0, 0), clang_disposeIndex) {
    // The system's headers were preprocessed for GCC, and use its built-in types, which Clang lacks.
    std::vector<const char*> arguments{"-undef",
                                       "-w",
                                       "-ferror-limit=0",
                                       "-D_Float32=float",
                                       "-D_Float64=double",
                                       "-D_Float32x=double",
                                       "-D_Float64x=long double",
                                       "-D_Float128=long double"};
    arguments.insert(arguments.end(), lenientFlags.begin(), lenientFlags.end());
    std::ranges::transform(flags, std::back_inserter(arguments), &std::string::c_str);
    CXUnsavedFile file{unitName, _text.data(), _text.size()};
    _unit = {clang_parseTranslationUnit(_index.get(), unitName, arguments.data(), static_cast<int>(arguments.size()),
                                        &file, 1, CXTranslationUnit_KeepGoing),
             clang_disposeTranslationUnit};
    if (!_unit)
        throw Error("Clang cannot read the file");
    for (unsigned i = 0; i < clang_getNumDiagnostics(_unit.get()); ++i) {
        const std::shared_ptr<void> diagnostic(clang_getDiagnostic(_unit.get(), i), clang_disposeDiagnostic);
        const CXSourceLocation location = clang_getDiagnosticLocation(diagnostic.get());
        if (clang_getDiagnosticSeverity(diagnostic.get()) >= CXDiagnostic_Error &&
            clang_Location_isInSystemHeader(location) == 0)
            reject(offsetOf(location), "for Clang, " + toString(clang_getDiagnosticSpelling(diagnostic.get())));
    }
}

std::string TranslationUnit::between(std::size_t begin, std::size_t end) const {
    std::string line;
    const char* last = nullptr;
    for (const source::Token& token :
         source::tokenize(std::string_view(_text).substr(begin, std::max(begin, end) - begin))) {
        if (token.directive != 0)
            continue;
        line.append(last != nullptr && last != token.begin() ? " " : "").append(token.text);
        last = token.end();
    }
    return line;
}

std::pair<std::string, unsigned> TranslationUnit::locationOf(std::size_t offset) const {
    CXString file;
    unsigned line = 0;
    clang_getPresumedLocation(clang_getLocationForOffset(_unit.get(), clang_getFile(_unit.get(), unitName), offset),
                              &file, &line, nullptr);
    return {toString(file), line};
}

std::vector<AstNode> TranslationUnit::declarations() const {
    return AstNode(*this, clang_getTranslationUnitCursor(_unit.get())).children();
}

AstNode TranslationUnit::statementAfter(std::size_t offset) const {
    std::vector<AstNode> nodes = declarations();
    for (;;) {
        const auto next = std::ranges::find_if(nodes, [&](const AstNode& node) { return node.end() > offset; });
        if (next == nodes.end() || (next->begin() >= offset && !between(offset, next->begin()).empty()))
            reject(offset, "Clang cannot read the statement of this directive");
        if (next->begin() >= offset)
            return *next;
        nodes = next->children();
    }
}

void TranslationUnit::reject(std::size_t offset, const std::string& reason) const {
    const auto [file, line] = locationOf(offset);
    throw Untranslatable(fmt::format("{}:{}: error: {}", file, line, reason));
}

} // namespace jcl::compiler
