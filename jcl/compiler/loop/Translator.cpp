#include <jcl/compiler/loop/Translator.h>

#include <jcl/compiler/loop/Outliner.h>

#include <fmt/format.h>

#include <algorithm>

namespace jcl::compiler {
namespace {

using Kind = offload::Directive::Kind;

/// `places` is C for an array.
std::string callFor(const Outlined& outlined, Kind kind, const std::string& places) {
    offload::Directive directive = outlined.directive;
    directive.kind = kind;
    const std::string bytes = offload::encoded(directive);
    std::string literal;
    for (const unsigned char byte : bytes)
        literal += std::isalnum(byte) != 0 || byte == ' ' || byte == '_' ? std::string(1, byte)
                                                                         : fmt::format("\\{:03o}", byte);
    return fmt::format("{}(\"{}\", {}, {}, (const long long[]){{{}{}0}})", offload::entryName, literal, bytes.size(),
                       places, fmt::join(outlined.bounds, ", "), outlined.bounds.empty() ? "" : ", ");
}

/// The statement that follows stays where it is. A loop becomes a branch that is never taken.
std::string replacementFor(const Unit& unit, std::span<const PragmaLine> lines, bool contracts) {
    const Pragma pragma(unit, lines);
    const PragmaLine& line = lines.front();
    const auto [file, number] = unit.placeOf(line.begin);
    Outlined outlined{{.file = file, .line = number}};
    for (const Pragma::Entry& entry : pragma.entries) {
        if (entry.item.role != offload::Item::Role::Map)
            continue;
        outlined.directive.items.push_back(entry.item);
        outlined.places.push_back(entry.places);
    }
    if (pragma.kind == Pragma::Kind::Loop) {
        const std::optional<Syntax> loop = unit.loopAfter(lines.back().end);
        if (!loop)
            unit.reject(line.begin, "a for loop has to follow");
        outline(*loop, pragma, contracts, outlined);
    }
    const std::string places =
        fmt::format("{{{}{}0}}", fmt::join(outlined.places, ", "), outlined.places.empty() ? "" : ", ");
    if (pragma.kind == Pragma::Kind::Data)
        return fmt::format(
            "for (const void *jcl_places[] = {}, *jcl_open = ({}, jcl_places); jcl_open; {}, jcl_open = 0)", places,
            callFor(outlined, Kind::Enter, "jcl_places"), callFor(outlined, Kind::Exit, "jcl_places"));
    const Kind kind = pragma.kind == Pragma::Kind::Loop        ? Kind::Loop
                      : pragma.kind == Pragma::Kind::Update    ? Kind::Update
                      : pragma.kind == Pragma::Kind::EnterData ? Kind::Enter
                                                               : Kind::Exit;
    const std::string call = callFor(outlined, kind, "(const void* const[])" + places);
    std::string updates;
    for (const std::string& element : outlined.elementsRead) {
        const Outlined update{
            {.file = file, .line = number, .items = {{.name = element, .motion = offload::Item::Motion::From}}}};
        updates +=
            callFor(update, Kind::Update, fmt::format("(const void* const[]){{&({0}), &({0}), &({0}) + 1}}", element)) +
            ", ";
    }
    return kind == Kind::Loop ? fmt::format("if (1) {}{}; else", updates, call) : call + ";";
}

} // namespace

std::string translate(const std::string& preprocessed, const std::vector<std::string>& flags) {
    const std::vector<PragmaLine> lines = pragmasIn(preprocessed);
    if (std::ranges::count(lines, "target", &PragmaLine::first) == 0)
        return preprocessed;
    const auto has = [&](const char* flag) { return std::ranges::count(flags, flag) != 0; };
    if (has("-fwrapv") || has("-fno-strict-overflow"))
        throw ArgumentError("a device does not promise that signed numbers wrap around, as -fwrapv asks");
    std::vector<std::string> meaningful; // those that change what a text means
    std::ranges::copy_if(flags, std::back_inserter(meaningful), [](const std::string& flag) {
        return flag.starts_with("-std=") || flag.ends_with("signed-char") || flag == "-fshort-enums" ||
               flag.starts_with("-fpack-struct");
    });
    const Unit unit(preprocessed, meaningful);
    const bool contracts = has("-ffp-contract=fast") || has("-ffast-math") || has("-Ofast");
    std::size_t done = preprocessed.find('\n') + 1; // the first line names the file
    std::string text =
        fmt::format("{0}void {1}{2};\n{0}", preprocessed.substr(0, done), offload::entryName, offload::entryParameters);
    for (auto first = lines.begin(); first != lines.end(); ++first) {
        if (first->first != "target")
            continue;
        const bool isData =
            first->second == "data" || first->second == "enter" || first->second == "exit" || first->second == "update";
        auto end = first + 1;
        while (!isData && end != lines.end() && unit.between(first->end, end->begin).empty())
            ++end;
        for (auto line = first; line != end; done = line++->end)
            text.append(preprocessed, done, line->begin - done)
                .append(line == first ? replacementFor(unit, {first, end}, contracts) : "");
    }
    return text.append(preprocessed, done);
}

} // namespace jcl::compiler
