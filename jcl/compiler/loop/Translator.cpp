#include <jcl/compiler/loop/Translator.h>

#include <jcl/compiler/loop/Outliner.h>
#include <jcl/compiler/loop/Refusals.h>

#include <fmt/format.h>

#include <algorithm>

namespace jcl::compiler {
namespace {

using Kind = offload::Directive::Kind;
using Lines = std::span<const PragmaLine>;

std::string listOfPlaces(const Outlined& outlined) {
    return fmt::format("{{{}{}0}}", fmt::join(outlined.places, ", "), outlined.places.empty() ? "" : ", ");
}

/// `places` is C for an array, if the places have been worked out before.
std::string callFor(const Outlined& outlined, Kind kind, const std::string& places = {}) {
    offload::Directive directive = outlined.directive;
    directive.kind = kind;
    const std::string bytes = offload::encoded(directive);
    return fmt::format("jclOffload({}, {}, {}, (const long long[]){{{}{}0}})", stringLiteralOf(bytes), bytes.size(),
                       places.empty() ? "(const void* const[])" + listOfPlaces(outlined) : places,
                       fmt::join(outlined.bounds, ", "), outlined.bounds.empty() ? "" : ", ");
}

/// Of the lines from a `target` on, how many make one combined directive: those that follow it at once, or as all that
/// a block holds. Also gives the statement of that directive.
std::pair<std::size_t, Syntax> combinedAt(const Unit& unit, Lines lines) {
    Syntax statement = unit.statementAfter(lines.front().end);
    std::size_t count = 1;
    for (;
         count < lines.size() && sharesWork(lines[count].first) && std::ranges::all_of(lines[count].words, sharesWork);
         ++count) {
        Syntax inner = statement;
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

/// A map's list without its members, which the host shares anyway and on some of which GCC 12 crashes.
std::string variablesIn(source::Tokens list) {
    std::string kept;
    while (!list.empty()) {
        const source::Tokens entry = cut(list, ",");
        if (findOutside(entry, ".") == entry.size() && findOutside(entry, "->") == entry.size())
            kept += (kept.empty() ? "" : ", ") + textOf(entry);
    }
    return kept;
}

/// The line as the host carries it out, once `if` and `device` have been evaluated. The compiler has already checked
/// what `default(none)` demands of the line as it was written.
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
    Replacement(const Unit& unit, Lines lines) : _unit(unit), _line(lines.front()), _pragma(unit, lines) {
        std::tie(_outlined.directive.file, _outlined.directive.line) = unit.placeOf(_line.begin);
        for (const Pragma::Entry& entry : _pragma.entries) {
            if (entry.item.role == offload::Item::Role::Map)
                _outlined.add(entry.item, entry.places);
        }
    }

    /// The statement stays where it is, as the branch for the host.
    std::string ofRegion(const Syntax& statement, const FileScope& file, bool contracts, bool warns) {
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
                           listOfPlaces(_outlined), isGrid(_pragma.condition),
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

    /// Begins a new line of the text that is the directive's line of the file.
    [[nodiscard]] std::string sameLine() const {
        return fmt::format("\n# {} {}\n", _outlined.directive.line, stringLiteralOf(_outlined.directive.file));
    }

    /// The statement waits for the host's tasks on which it depends. It is never deferred, which `nowait` allows.
    [[nodiscard]] std::string task(const std::string& statement) const {
        if (_pragma.dependences.empty())
            return statement;
        return fmt::format("{0}#pragma omp task if(0) default(shared){1}{0}{{ {2} }}", sameLine(), _pragma.dependences,
                           statement);
    }

    /// The bounds are read before the call, but have to see what it always sends.
    [[nodiscard]] std::string refreshForBounds() const {
        Outlined update{{.file = _outlined.directive.file, .line = _outlined.directive.line}};
        for (const Pragma::Entry& entry : _pragma.entries) {
            if (_outlined.boundsReadDevice && entry.item.always && entry.item.goesTo())
                update.add({.name = entry.item.name, .motion = offload::Item::Motion::To}, entry.places);
        }
        return update.places.empty() ? "" : callFor(update, Kind::Update) + "; ";
    }

    const Unit& _unit;
    const PragmaLine& _line;
    const Pragma _pragma;
    Outlined _outlined{};
};

/// A function that puts the file's `declare target` variables on the device before the program's constructors run.
std::string residentsOf(const Unit& unit, const FileScope& file) {
    if (file.residents().empty())
        return {};
    Outlined outlined{};
    std::tie(outlined.directive.file, outlined.directive.line) = unit.placeOf(file.residents().front().begin());
    for (const Syntax& variable : file.residents())
        outlined.add({.name = variable.name(), .motion = offload::Item::Motion::To},
                     fmt::format("&{0}, &{0}, &{0} + 1", variable.name()));
    return fmt::format("\n__attribute__((constructor(101))) static void jcl_declare(void) {{ {}; }}\n",
                       callFor(outlined, Kind::Declare));
}

/// Those of a C compiler's that change what a text means.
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
    const Unit unit(preprocessed, meaningfulAmong(flags));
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
    return text.append(preprocessed, done) + residentsOf(unit, file);
}

} // namespace jcl::compiler
