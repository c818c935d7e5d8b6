#include <jcl/compiler/loop/Pragma.h>

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>

namespace jcl::compiler {
namespace {

using offload::Combiner;
using offload::Item;
using source::Tokens;

std::string withoutGaps(Tokens tokens) {
    std::string text;
    for (const source::Token& token : tokens)
        text += token.text;
    return text;
}

/// How many of an entry's tokens come before the subscripts that end it.
std::size_t baseLengthOf(Tokens tokens) {
    std::size_t length = 1;
    for (Tokens rest = tokens.subspan(1); !rest.empty();) {
        const bool subscript = rest.front().text == "[";
        rest = rest.subspan(1);
        if (subscript)
            cut(rest, "]");
        else
            length = tokens.size() - rest.size();
    }
    return length;
}

/// C for the base, begin and end of a variable or an array section. OpenMP requires a section to be contiguous.
std::string addressesOf(const std::string& base, Tokens subscripts) {
    if (subscripts.empty())
        return fmt::format("&{0}, &{0}, &{0} + 1", base);
    std::string first = base;
    std::string last = base;
    std::string some = "1";
    while (!subscripts.empty()) {
        subscripts = subscripts.subspan(1);
        Tokens inside = cut(subscripts, "]");
        const bool single = findOutside(inside, ":") == inside.size();
        const Tokens start = cut(inside, ":");
        const std::string from = start.empty() ? "0" : "(long)(" + textOf(start) + ")";
        const std::string count = single           ? "1"
                                  : inside.empty() ? fmt::format("(long)(sizeof {0} / sizeof *{0} - {1})", first, from)
                                                   : "(long)(" + textOf(inside) + ")";
        first += fmt::format("[{}]", from);
        last += fmt::format("[{} + {} - 1]", from, count);
        some += " && " + count;
    }
    return fmt::format("{}, &{}, {} ? &{} + 1 : &{}", base, first, some, last, first);
}

class ClauseReader {
public:
    ClauseReader(const TranslationUnit& unit, const PragmaLine& line, Pragma& pragma)
        : _unit(unit), _offset(line.begin), _onTarget(line.first == "target"), _pragma(pragma) {}

    void read(const PragmaLine::Clause& clause) {
        // These are hints, or say what holds anyway: a device pointer is just a mapped host address.
        static const std::set<std::string> harmless{"proc_bind",     "simdlen",       "safelen", "aligned",
                                                    "nontemporal",   "order",         "bind",    "shared",
                                                    "is_device_ptr", "use_device_ptr"};
        const std::string& name = clause.name;
        const Tokens inside = clause.inside;
        if (name == "map")
            readMap(inside);
        else if (name == "to" || name == "from")
            readMotion(inside, name == "to" ? Item::Motion::To : Item::Motion::From);
        else if (name == "reduction")
            readReduction(inside);
        else if (name == "private" || name == "firstprivate" || name == "lastprivate")
            readPrivates(name, inside);
        else if (name == "collapse")
            readCollapse(textOf(inside));
        else if (name == "if")
            readCondition(inside);
        else if (name == "device")
            readDevice(inside);
        else if (name == "depend")
            _pragma.dependences += " " + clause.text;
        else if (name == "defaultmap")
            readDefaultMap(clause);
        else if (!harmless.contains(name) && !_pragma.threads.read(clause) &&
                 !(name == "default" && (textOf(inside) == "none" || textOf(inside) == "shared")))
            _unit.reject(_offset, fmt::format("jclc lacks the clause '{}'", name));
    }

private:
    void refuseModifiers(std::string_view clause, Tokens inside) const {
        if (const Tokens modifiers = cutModifiers(inside); !modifiers.empty())
            _unit.reject(_offset, fmt::format("jclc lacks '{}' in the clause '{}'", textOf(modifiers), clause));
    }

    void readPrivates(const std::string& clause, Tokens inside) {
        refuseModifiers(clause, inside);
        while (!inside.empty()) {
            const std::string name = textOf(cut(inside, ","));
            (clause == "private"        ? _pragma.privates
             : clause == "firstprivate" ? _pragma.firstPrivates
                                        : _pragma.lastPrivates)
                .insert(name);
            if (_onTarget && clause == "firstprivate")
                _pragma.fromHost.insert(name);
        }
    }

    void readCollapse(const std::string& count) {
        if (std::from_chars(count.data(), count.data() + count.size(), _pragma.collapse).ptr !=
            count.data() + count.size())
            _unit.reject(_offset, "collapse takes a plain number");
    }

    /// Reads an `if` clause. One for `simd` is ignored.
    void readCondition(Tokens inside) {
        const Tokens modifiers = cutModifiers(inside);
        const std::string_view construct = !modifiers.empty() ? modifiers.front().text
                                           : _onTarget        ? "target"
                                                              : "parallel";
        if (construct == "target")
            _pragma.condition = textOf(inside);
        else if (construct == "parallel")
            _pragma.threads.parallelIf = textOf(inside);
        else if (construct != "simd")
            _unit.reject(_offset, fmt::format("jclc lacks '{}' in the clause 'if'", construct));
    }

    void readDevice(Tokens inside) {
        if (inside.size() > 2 && inside[0].text == "device_num" && inside[1].text == ":")
            inside = inside.subspan(2);
        refuseModifiers("device", inside);
        _pragma.device = textOf(inside);
    }

    void readDefaultMap(const PragmaLine::Clause& clause) {
        static const std::set<std::string> usual{"firstprivate:scalar", "tofrom:aggregate"};
        const std::string text = withoutGaps(clause.inside);
        if (text == "tofrom:scalar")
            _pragma.mapsScalars = true;
        else if (!usual.contains(text) && !text.starts_with("none") && !text.starts_with("default"))
            _unit.reject(_offset, fmt::format("jclc lacks '{}'; name the variables in a map", clause.text));
    }

    void readMotion(Tokens inside, Item::Motion motion) {
        refuseModifiers(motion == Item::Motion::To ? "to" : "from", inside);
        readList(inside, {.name = {}, .motion = motion});
    }

    void readMap(Tokens inside) {
        static const std::map<std::string_view, Item::Motion> motions{
            {"to", Item::Motion::To},       {"from", Item::Motion::From},     {"tofrom", Item::Motion::ToFrom},
            {"alloc", Item::Motion::Alloc}, {"release", Item::Motion::Alloc}, {"delete", Item::Motion::Delete}};
        Item item;
        for (const source::Token& word : cutModifiers(inside)) {
            if (motions.contains(word.text))
                item.motion = motions.at(word.text);
            else if (word.text == "always")
                item.always = true;
            else if (word.text != "," && word.text != "close")
                _unit.reject(_offset, fmt::format("jclc lacks '{}' in a map", word.text));
        }
        readList(inside, item);
    }

    void readReduction(Tokens inside) {
        static const std::map<std::string, Combiner> combiners{
            {"+", Combiner::Sum},   {"-", Combiner::Sum},    {"*", Combiner::Product}, {"min", Combiner::Min},
            {"max", Combiner::Max}, {"&", Combiner::BitAnd}, {"|", Combiner::BitOr},   {"^", Combiner::BitXor},
            {"&&", Combiner::And},  {"||", Combiner::Or}};
        const std::string sign = textOf(cut(inside, ":"));
        if (!combiners.contains(sign))
            _unit.reject(_offset, fmt::format("jclc lacks the reduction '{}'; it has + - * min max & | ^ && ||", sign));
        readList(inside, {.name = {}, .role = Item::Role::Reduction, .combiner = combiners.at(sign)});
    }

    void readList(Tokens list, Item item) {
        while (!list.empty()) {
            const Tokens tokens = cut(list, ",");
            const Tokens base = tokens.first(baseLengthOf(tokens));
            item.name = withoutGaps(base);
            if (!base.front().isWord() || std::ranges::count(base, ":", &source::Token::text) != 0)
                _unit.reject(_offset, fmt::format("jclc cannot map '{}'; name a variable, a member or a section of one",
                                                  textOf(tokens)));
            _pragma.entries.push_back(
                {item, base.size() < tokens.size(), _onTarget, addressesOf(textOf(base), tokens.subspan(base.size()))});
        }
    }

    const TranslationUnit& _unit;
    const std::size_t _offset;
    const bool _onTarget;
    Pragma& _pragma;
};

} // namespace

bool sharesWork(std::string_view word) {
    static const std::set<std::string_view> words{"teams", "distribute", "parallel", "for", "simd", "loop", "nowait"};
    return words.contains(word);
}

Pragma::Kind kindOf(const PragmaLine& line) {
    static const std::map<std::string, Pragma::Kind> kinds{{"data", Pragma::Kind::Data},
                                                           {"enter", Pragma::Kind::EnterData},
                                                           {"exit", Pragma::Kind::ExitData},
                                                           {"update", Pragma::Kind::Update}};
    return kinds.contains(line.second) ? kinds.at(line.second) : Pragma::Kind::Region;
}

Pragma::Pragma(const TranslationUnit& unit, std::span<const PragmaLine> lines)
    : end(lines.back().end), oneLine(lines.size() == 1) {
    for (const PragmaLine& line : lines) {
        words.insert(line.words.begin(), line.words.end());
        ClauseReader reader(unit, line, *this);
        for (const PragmaLine::Clause& clause : line.clauses)
            reader.read(clause);
    }
}

bool Pragma::hasLoop() const {
    return words.contains("for") || words.contains("distribute") || words.contains("loop") || words.contains("simd");
}

const Pragma::Entry* Pragma::find(const std::string& name, Item::Role role) const {
    const auto found = std::ranges::find_if(
        entries, [&](const Entry& entry) { return entry.item.name == name && entry.item.role == role; });
    return found == entries.end() ? nullptr : &*found;
}

} // namespace jcl::compiler
