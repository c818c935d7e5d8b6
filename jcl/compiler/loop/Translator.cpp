#include <jcl/compiler/loop/Translator.h>

#include <jcl/compiler/loop/Outliner.h>
#include <jcl/compiler/loop/Refusals.h>

#include <fmt/format.h>

#include <algorithm>

namespace jcl::compiler {
namespace {

using Kind = offload::Directive::Kind;
using Lines = std::span<const PragmaLine>;

std::string listOfAddresses(const Outlined& outlined) {
    return fmt::format("{{{}{}0}}", fmt::join(outlined.addresses, ", "), outlined.addresses.empty() ? "" : ", ");
}

/// C that calls the library for a directive. `addresses` names an array, if the addresses have been evaluated earlier.
std::string callFor(const Outlined& outlined, Kind kind, const std::string& addresses = {}) {
    offload::Directive directive = outlined.directive;
    directive.kind = kind;
    const std::string bytes = offload::encoded(directive);
    return fmt::format("jclOffload({}, {}, {}, (const long long[]){{{}{}0}})", stringLiteralOf(bytes), bytes.size(),
                       addresses.empty() ? "(const void* const[])" + listOfAddresses(outlined) : addresses,
                       fmt::join(outlined.bounds, ", "), outlined.bounds.empty() ? "" : ", ");
}

/// How many lines, starting at a `target`, form one combined directive, and its statement. A line joins if it follows
/// directly, or is the only thing in a nested block.
std::pair<std::size_t, AstNode> combinedAt(const TranslationUnit& unit, Lines lines) {
    AstNode statement = unit.statementAfter(lines.front().end);
    std::size_t count = 1;
    for (;
         count < lines.size() && sharesWork(lines[count].first) && std::ranges::all_of(lines[count].words, sharesWork);
         ++count) {
        AstNode inner = statement;
        while (inner.begin() < lines[count].begin && inner.is(CXCursor_CompoundStmt) && inner.children().size() == 1)
            inner = inner.child(0);
        const auto follows = [&](const PragmaLine& line) {
            return inner.end() < line.begin && line.begin < statement.end();
        };
        if (inner.begin() < lines[count].begin || std::ranges::any_of(lines, follows))
            break;
        statement = inner;
    }
    return {count, statement};
}

/// A map's list without struct members. The host needs no map for them, and GCC 12 crashes on some.
std::string variablesIn(source::Tokens list) {
    std::string kept;
    while (!list.empty()) {
        const source::Tokens entry = cut(list, ",");
        if (findOutside(entry, ".") == entry.size() && findOutside(entry, "->") == entry.size())
            kept += (kept.empty() ? "" : ", ") + textOf(entry);
    }
    return kept;
}

/// The directive for the host fallback, where `if` and `device` have already been evaluated. `default(none)` is
/// dropped, since the compiler has checked it on the original.
std::string lineForHost(const PragmaLine& line) {
    std::string text = fmt::format("#pragma omp {}", fmt::join(line.words, " "));
    for (const PragmaLine::Clause& clause : line.clauses) {
        source::Tokens inside = clause.inside;
        const std::string modifier = textOf(cutModifiers(inside));
        const bool demandsClauses = clause.name.starts_with("default") && clause.inside.front().text == "none";
        if (clause.name == "if" && modifier.empty())
            text += " if(jcl_if)";
        else if (clause.name == "map")
            text += variablesIn(inside).empty() ? "" : " map(" + variablesIn(inside) + ")";
        else if (clause.name != "device" && !(clause.name == "if" && modifier == "target") && !demandsClauses)
            text += " " + clause.text;
    }
    return text;
}

/// Writes what takes the place of one `target` line.
class Replacement {
public:
    Replacement(const TranslationUnit& unit, Lines lines) : _unit(unit), _line(lines.front()), _pragma(unit, lines) {
        std::tie(_outlined.directive.file, _outlined.directive.line) = unit.locationOf(_line.begin);
        for (const Pragma::Entry& entry : _pragma.entries) {
            if (entry.item.role == offload::Item::Role::Map)
                _outlined.add(entry.item, entry.addresses);
        }
    }

    /// The statement stays where it is, as the branch for the host.
    std::string ofRegion(const AstNode& statement, const FileScope& file, bool contracts, bool warns) {
        for (const std::string& word : _line.words) {
            if (word != "target" && !sharesWork(word))
                _unit.reject(_line.begin, fmt::format("jclc lacks the clause '{}'", word));
        }
        if (!_pragma.lastPrivates.empty())
            _unit.reject(_line.begin, "jclc lacks the clause 'lastprivate'");
        outline(statement, _pragma, file, contracts, _outlined);
        if (warns && !_outlined.warning.empty())
            fmt::print(stderr, "{}:{}: warning: {}\n", _outlined.directive.file, _outlined.directive.line,
                       _outlined.warning);
        const std::string call = task(refreshForBounds() + callFor(_outlined, Kind::Loop) + ";");
        const std::string head =
            _pragma.condition.empty()
                ? fmt::format("if ({})", isGrid({}))
                : fmt::format("for (int jcl_if = !!({}), jcl_once = 1; jcl_once; jcl_once = 0) if ({})",
                              _pragma.condition, isGrid("jcl_if"));
        return fmt::format("{} {{ {} }} else{}{}", head, call, sameLine(), lineForHost(_line));
    }

    [[nodiscard]] std::string ofData() const {
        if (!_pragma.dependences.empty())
            _unit.reject(_line.begin, "jclc lacks 'depend' on a data region");
        return fmt::format("for (const void *jcl_places[] = {}, *jcl_used = {} ? ({}, jcl_places) : 0, *jcl_open = "
                           "jcl_places; jcl_open; jcl_used ? {} : (void)0, jcl_open = 0)",
                           listOfAddresses(_outlined), isGrid(_pragma.condition),
                           callFor(_outlined, Kind::Enter, "jcl_places"), callFor(_outlined, Kind::Exit, "jcl_places"));
    }

    [[nodiscard]] std::string ofMotion(Kind kind) const {
        return "{ " + task(fmt::format("if ({}) {};", isGrid(_pragma.condition), callFor(_outlined, kind))) + " }";
    }

private:
    [[nodiscard]] std::string isGrid(const std::string& condition) const {
        return fmt::format("{}jclOffloadIsGrid({}, {})", condition.empty() ? "" : "(" + condition + ") && ",
                           _pragma.device, _outlined.where());
    }

    /// A line marker that gives the following text the directive's own line number.
    [[nodiscard]] std::string sameLine() const {
        return fmt::format("\n# {} {}\n", _outlined.directive.line, stringLiteralOf(_outlined.directive.file));
    }

    /// Wraps the statement in an undeferred task, so that it honours `depend`. `nowait` permits deferring, but does not
    /// require it.
    [[nodiscard]] std::string task(const std::string& statement) const {
        if (_pragma.dependences.empty())
            return statement;
        return fmt::format("{0}#pragma omp task if(0) default(shared){1}{0}{{ {2} }}", sameLine(), _pragma.dependences,
                           statement);
    }

    /// The bounds are evaluated before the launch, but must see the data of `map(always, to)`. So that is sent first.
    [[nodiscard]] std::string refreshForBounds() const {
        Outlined update{{.file = _outlined.directive.file, .line = _outlined.directive.line}};
        for (const Pragma::Entry& entry : _pragma.entries) {
            if (_outlined.boundsReadDevice && entry.item.always && entry.item.goesTo())
                update.add({.name = entry.item.name, .motion = offload::Item::Motion::To}, entry.addresses);
        }
        return update.addresses.empty() ? "" : callFor(update, Kind::Update) + "; ";
    }

    const TranslationUnit& _unit;
    const PragmaLine& _line;
    const Pragma _pragma;
    Outlined _outlined{};
};

/// A function that puts the file's `declare target` variables on the device before the program's constructors run.
std::string deviceGlobalsConstructor(const TranslationUnit& unit, const FileScope& file) {
    if (file.deviceGlobals().empty())
        return {};
    Outlined outlined{};
    std::tie(outlined.directive.file, outlined.directive.line) = unit.locationOf(file.deviceGlobals().front().begin());
    for (const AstNode& variable : file.deviceGlobals())
        outlined.add({.name = variable.name(), .motion = offload::Item::Motion::To},
                     fmt::format("&{0}, &{0}, &{0} + 1", variable.name()));
    return fmt::format("\n__attribute__((constructor(101))) static void jcl_declare(void) {{ {}; }}\n",
                       callFor(outlined, Kind::Declare));
}

/// The C compiler's flags that change what the source means, which libclang therefore needs too.
std::vector<std::string> meaningfulAmong(const std::vector<std::string>& flags) {
    std::vector<std::string> meaningful;
    std::ranges::copy_if(flags, std::back_inserter(meaningful), [](const std::string& flag) {
        return flag.starts_with("-std=") || flag.ends_with("signed-char") || flag == "-fshort-enums" ||
               flag.starts_with("-fpack-struct");
    });
    return meaningful;
}

} // namespace

std::string translate(const std::string& preprocessed, const std::vector<std::string>& flags) {
    refuseWhatIsLacking(preprocessed);
    const std::vector<PragmaLine> lines = pragmasIn(preprocessed);
    const bool offloads = std::ranges::count(lines, "target", &PragmaLine::first) != 0;
    if (!offloads && std::ranges::none_of(lines, declaresTarget))
        return preprocessed;
    const auto has = [&](const char* flag) { return std::ranges::count(flags, flag) != 0; };
    if (offloads && (has("-fwrapv") || has("-fno-strict-overflow")))
        throw ArgumentError("a device does not promise that signed numbers wrap around, as -fwrapv asks");
    const TranslationUnit unit(preprocessed, meaningfulAmong(flags));
    const FileScope file(unit, lines);
    const bool contracts = has("-ffp-contract=fast") || has("-ffast-math") || has("-Ofast");
    std::size_t done = preprocessed.find('\n') + 1; // the first line names the file
    std::string text = fmt::format("{0}{1} int omp_get_default_device(void);\n{0}", preprocessed.substr(0, done),
                                   offload::entryDeclarations);
    for (std::size_t i = 0; i < lines.size(); ++i) {
        if (lines[i].first != "target")
            continue;
        text.append(preprocessed, done, lines[i].begin - done);
        done = lines[i].end;
        const Lines rest = Lines(lines).subspan(i);
        if (const Pragma::Kind kind = kindOf(lines[i]); kind == Pragma::Kind::Region) {
            const auto [count, statement] = combinedAt(unit, rest);
            text += Replacement(unit, rest.first(count)).ofRegion(statement, file, contracts, !has("-w"));
        } else if (kind == Pragma::Kind::Data) {
            text += Replacement(unit, rest.first(1)).ofData();
        } else {
            text += Replacement(unit, rest.first(1))
                        .ofMotion(kind == Pragma::Kind::Update      ? Kind::Update
                                  : kind == Pragma::Kind::EnterData ? Kind::Enter
                                                                    : Kind::Exit);
        }
    }
    return text.append(preprocessed, done) + deviceGlobalsConstructor(unit, file);
}

} // namespace jcl::compiler
