#include <jcl/protocol/Macros.h>

#include <sstream>

namespace jcl::protocol {

std::string linesOf(const Macros& macros) {
    std::string lines;
    for (const auto& [name, expansion] : macros)
        lines += name + (expansion ? "=" + *expansion : "") + "\n";
    return lines;
}

Macros macrosIn(std::string_view lines) {
    Macros macros;
    std::istringstream stream{std::string(lines)};
    for (std::string line; std::getline(stream, line);) {
        const std::size_t sign = line.find('=');
        macros[line.substr(0, sign)] = sign == std::string::npos ? std::nullopt : std::optional(line.substr(sign + 1));
    }
    return macros;
}

MacroNames namesOf(const Macros& macros) {
    MacroNames names;
    for (const auto& [name, expansion] : macros)
        names.insert(names.end(), name);
    return names;
}

} // namespace jcl::protocol
