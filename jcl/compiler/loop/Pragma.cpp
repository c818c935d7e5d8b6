#include <jcl/compiler/loop/Pragma.h>

#include <jcl/source/Tokens.h>

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

namespace jcl::compiler {
namespace {

using offload::Combiner;
using offload::Item;
using source::Tokens;

std::string textOf(Tokens tokens) {
    return tokens.empty() ? "" : std::string(tokens.front().begin(), tokens.back().end());
}

/// The place of the first such token outside brackets, or else the size. A `?` takes the next `:`.
std::size_t findOutside(Tokens tokens, std::string_view wanted) {
    int depth = 0;
    int questions = 0;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
        const std::string_view text = tokens[i].text;
        if (depth == 0 && text == wanted && (text != ":" || questions-- == 0))
            return i;
        questions += depth == 0 && text == "?" ? 1 : 0;
        depth += text == "(" || text == "[" ? 1 : text == ")" || text == "]" ? -1 : 0;
    }
    return tokens.size();
}

/// Takes what comes before the separator off the front, and that too.
Tokens cut(Tokens& tokens, std::string_view separator) {
    const Tokens front = tokens.first(findOutside(tokens, separator));
    tokens = tokens.subspan(std::min(front.size() + 1, tokens.size()));
    return front;
}

class ClauseReader {
public:
    ClauseReader(const Unit& unit, std::size_t offset, Pragma& pragma)
        : _unit(unit), _offset(offset), _pragma(pragma) {}

    void read(std::string_view clause, Tokens inside) {
        static const std::set<std::string_view> hints{"num_teams",     "thread_limit", "num_threads", "schedule",
                                                      "dist_schedule", "proc_bind",    "simdlen",     "order",
                                                      "shared",        "device"};
        if (clause == "map") {
            readMap(inside);
        } else if (clause == "to" || clause == "from") {
            readList(inside, {.name = {}, .motion = clause == "to" ? Item::Motion::To : Item::Motion::From});
        } else if (clause == "reduction") {
            readReduction(inside);
        } else if (clause == "private" || clause == "firstprivate") {
            while (!inside.empty())
                (clause == "private" ? _pragma.privates : _pragma.firstPrivates).push_back(textOf(cut(inside, ",")));
        } else if (clause == "collapse") {
            const std::string count = textOf(inside);
            if (std::from_chars(count.data(), count.data() + count.size(), _pragma.collapse).ptr !=
                count.data() + count.size())
                _unit.reject(_offset, "collapse takes a plain number");
        } else if (!hints.contains(clause) &&
                   !(clause == "default" && (textOf(inside) == "none" || textOf(inside) == "shared"))) {
            _unit.reject(_offset, fmt::format("jclc lacks the clause '{}'", clause));
        }
    }

private:
    void readMap(Tokens inside) {
        static const std::map<std::string_view, Item::Motion> motions{
            {"to", Item::Motion::To},       {"from", Item::Motion::From},     {"tofrom", Item::Motion::ToFrom},
            {"alloc", Item::Motion::Alloc}, {"release", Item::Motion::Alloc}, {"delete", Item::Motion::Delete}};
        Item item;
        for (const source::Token& word : findOutside(inside, ":") < inside.size() ? cut(inside, ":") : Tokens()) {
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
            item.name = tokens.front().text;
            _pragma.entries.push_back({item, tokens.size() > 1, placesOf(item.name, tokens.subspan(1))});
        }
    }

    /// OpenMP has a section lie in one piece.
    std::string placesOf(const std::string& name, Tokens subscripts) {
        if (subscripts.empty())
            return fmt::format("&{0}, &{0}, &{0} + 1", name);
        std::string first = name;
        std::string last = name;
        std::string some = "1";
        while (!subscripts.empty()) {
            if (subscripts.front().text != "[")
                _unit.reject(_offset,
                             fmt::format("a member of '{}' is named; copy it to a variable, and name that", name));
            subscripts = subscripts.subspan(1);
            Tokens inside = cut(subscripts, "]");
            const bool single = findOutside(inside, ":") == inside.size();
            const Tokens start = cut(inside, ":");
            const std::string from = start.empty() ? "0" : "(long)(" + textOf(start) + ")";
            const std::string count = single ? "1"
                                      : inside.empty()
                                          ? fmt::format("(long)(sizeof {0} / sizeof *{0} - {1})", first, from)
                                          : "(long)(" + textOf(inside) + ")";
            first += fmt::format("[{}]", from);
            last += fmt::format("[{} + {} - 1]", from, count);
            some += " && " + count;
        }
        return fmt::format("{}, &{}, {} ? &{} + 1 : &{}", name, first, some, last, first);
    }

    const Unit& _unit;
    const std::size_t _offset;
    Pragma& _pragma;
};

} // namespace

std::vector<PragmaLine> pragmasIn(const std::string& text, std::size_t begin, std::size_t end) {
    const std::vector<source::Token> tokens = source::tokenize(std::string_view(text).substr(begin, end - begin));
    std::vector<PragmaLine> lines;
    for (const Tokens passage : source::passagesOf(tokens)) {
        if (source::directiveOf(passage) == "pragma" && passage.size() > 3 && passage[2].text == "omp")
            lines.push_back({static_cast<std::size_t>(passage.front().begin() - text.data()),
                             static_cast<std::size_t>(passage.back().end() - text.data()), std::string(passage[3].text),
                             passage.size() > 4 ? std::string(passage[4].text) : ""});
    }
    return lines;
}

Pragma::Pragma(const Unit& unit, std::span<const PragmaLine> lines) : nested(lines.size() > 1) {
    const std::size_t offset = lines.front().begin;
    ClauseReader reader(unit, offset, *this);
    std::string construct;
    for (const PragmaLine& line : lines) {
        const std::vector<source::Token> tokens =
            source::tokenize(std::string_view(unit.text()).substr(line.begin, line.end - line.begin));
        for (Tokens rest = Tokens(tokens).subspan(3); !rest.empty();) {
            const std::string_view word = rest[0].text;
            const bool takesList = rest.size() > 1 && rest[1].text == "(";
            rest = rest.subspan(takesList ? 2 : 1);
            if (takesList || word == "nowait")
                reader.read(word, takesList ? cut(rest, ")") : Tokens());
            else if (word != ",")
                construct.append(construct.empty() ? "" : " ").append(word);
        }
    }
    static const std::map<std::string, Kind> kinds{{"target teams distribute parallel for", Kind::Loop},
                                                   {"target teams distribute", Kind::Loop},
                                                   {"target parallel for", Kind::Loop},
                                                   {"target teams loop", Kind::Loop},
                                                   {"target data", Kind::Data},
                                                   {"target enter data", Kind::EnterData},
                                                   {"target exit data", Kind::ExitData},
                                                   {"target update", Kind::Update}};
    constexpr std::string_view suffix = " simd";
    simd = construct.ends_with(suffix);
    const auto found = kinds.find(construct.substr(0, construct.size() - (simd ? suffix.size() : 0)));
    if (found == kinds.end())
        unit.reject(offset, fmt::format("jclc lacks '{}'; write 'target teams distribute parallel for' on the loop",
                                        construct));
    kind = found->second;
}

const Pragma::Entry* Pragma::find(const std::string& name, Item::Role role) const {
    const auto found = std::ranges::find_if(
        entries, [&](const Entry& entry) { return entry.item.name == name && entry.item.role == role; });
    return found == entries.end() ? nullptr : &*found;
}

} // namespace jcl::compiler
