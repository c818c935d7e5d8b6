#include <jcl/compiler/loop/Refusals.h>

#include <jcl/compiler/loop/FileScope.h>

#include <fmt/core.h>

#include <algorithm>
#include <regex>
#include <sstream>

namespace jcl::compiler {
namespace {

/// The file and the line, by the text's line markers.
std::string locationIn(const std::string& text, std::size_t offset, std::string file) {
    static const std::regex marker(R"re(^# (\d+) "(.*)")re");
    std::istringstream lines(text.substr(0, text.rfind('\n', offset) + 1));
    unsigned long number = 1;
    for (std::string line; std::getline(lines, line);) {
        std::smatch match;
        const bool marks = line.starts_with("# ") && std::regex_search(line, match, marker);
        number = marks ? std::stoul(match[1]) : number + 1;
        if (marks)
            file = match[2];
    }
    return fmt::format("{}:{}", file, number);
}

[[noreturn]] void refuseAt(const std::string& location, const std::string& reason) {
    throw Untranslatable(fmt::format("{}: error: {}", location, reason));
}

/// The feature of this line that jclc does not support, or empty. Mappers and variants matter only if the file
/// offloads.
std::string lackedIn(const PragmaLine& line, bool offloads) {
    for (const char* word : {"unified_shared_memory", "unified_address", "self_maps"}) {
        if (line.first == "requires" && line.has(word))
            return word;
    }
    const auto names = [&](std::string_view word) {
        return std::ranges::any_of(line.clauses, [&](const PragmaLine::Clause& clause) {
            return clause.name == word || std::ranges::count(clause.inside, word, &source::Token::text) != 0;
        });
    };
    if ((line.first == "metadirective" || line.second == "metadirective") && (offloads || names("target")))
        return "metadirective";
    if (offloads && (line.first == "declare" || line.first == "begin") &&
        (line.second == "mapper" || line.has("variant") || names("variant")))
        return line.second == "mapper" ? "declare mapper" : "declare variant";
    return {};
}

} // namespace

void refuseWhatIsLacking(const std::string& text) {
    const std::vector<PragmaLine> lines = pragmasIn(text);
    const bool offloads = std::ranges::count(lines, "target", &PragmaLine::first) != 0;
    for (const PragmaLine& line : lines) {
        const std::string lacked = lackedIn(line, offloads);
        const std::string location = lacked.empty() ? "" : locationIn(text, line.begin, {});
        if (!lacked.empty() && location.find("/omp.h:") == std::string::npos) // Clang's omp.h declares variants
            refuseAt(location, fmt::format("jclc lacks '{}'", lacked));
    }

    static const std::set<std::string_view> lacked{
        "omp_target_memcpy_rect",      "omp_target_memcpy_async", "omp_target_memcpy_rect_async",
        "omp_target_associate_ptr",    "omp_target_memset",       "omp_target_memset_async",
        "omp_target_disassociate_ptr", "omp_get_mapped_ptr",      "omp_target_is_accessible"};
    bool inHeader = false;
    for (const source::Token& token : source::tokenize(text)) {
        if (token.directive != 0 && token.text.starts_with('"'))
            inHeader = token.text.ends_with("/omp.h\"");
        else if (!inHeader && lacked.contains(token.text))
            refuseAt(locationIn(text, token.begin() - text.data(), {}), fmt::format("jclc lacks '{}'", token.text));
    }
}

void refuseTargets(const std::string& text, const std::string& path) {
    static const std::regex directive(R"(^\s*(#\s*pragma\s+|[!c*]\$)omp\s+target\b)", std::regex::icase);
    std::istringstream lines(text);
    std::size_t offset = 0;
    for (std::string line; std::getline(lines, line); offset += line.size() + 1) {
        if (line.find_first_of("#$") != std::string::npos && std::regex_search(line.substr(0, 200), directive))
            refuseAt(locationIn(text, offset, path),
                     "jclc takes 'target' only in C, and this would stay on the host; move it to a .c file");
    }
}

} // namespace jcl::compiler
