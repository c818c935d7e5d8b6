#include <jcl/source/IncludeNames.h>

#include <Poco/String.h>

#include <utility>

namespace jcl::source {
namespace {

/// What a macro in doubt expands to. No file has it in its name.
constexpr std::string_view doubt = "JCL_IN_DOUBT";

} // namespace

void IncludeNames::catchUp() {
    for (const Tokens passage :
         passagesOf(_tokens.emplace_back(tokenize(_texts.emplace_back(std::exchange(_unread, {})))))) {
        const std::string_view directive = directiveOf(passage);
        _branches += static_cast<int>(directive.starts_with("if")) - static_cast<int>(directive == "endif");
        if (directive != "define" || passage.size() < 3)
            continue;
        const std::string body(passage[2].end(), passage.back().end());
        std::string& known = _bodies.try_emplace(passage[2].text, body).first->second;
        known = known == body || _branches == 0 ? body : std::string(doubt);
        _macros.define(known == doubt ? Tokens(_tokens.emplace_back(std::vector<Token>{passage[2], {doubt, 0}}))
                                      : passage.subspan(2));
    }
}

std::string IncludeNames::expand(Tokens operand) {
    catchUp();
    std::string name = Poco::trim(_macros.expand(operand));
    if (name.starts_with('<')) // its tokens came apart
        std::erase(name, ' ');
    return name.find(doubt) == std::string::npos ? name : "";
}

} // namespace jcl::source
