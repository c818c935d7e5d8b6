#include <jcl/source/Preprocessor.h>

#include <jcl/Error.h>
#include <jcl/source/Macros.h>
#include <jcl/source/Options.h>

#include <fmt/core.h>

#include <algorithm>

namespace jcl::source {
namespace {

constexpr std::string_view markPrefix = "jcl_branch_";

bool opensBranch(std::string_view directive) {
    return directive.starts_with("if") || directive.starts_with("el");
}

std::vector<Token> takenTokens(Tokens tokens, const std::set<std::string>& marks) {
    std::vector<Token> kept;
    std::vector<bool> taken{true};
    std::size_t branch = 0;
    for (const Tokens passage : passagesOf(tokens)) {
        const std::string_view directive = directiveOf(passage);
        if ((directive.starts_with("el") || directive == "endif") && taken.size() > 1)
            taken.pop_back();
        if (opensBranch(directive))
            taken.push_back(marks.contains(fmt::format("{}{}", markPrefix, branch++)));
        else if (taken.back() && directive != "endif")
            kept.insert(kept.end(), passage.begin(), passage.end());
    }
    return kept;
}

} // namespace

std::string markBranches(const std::string& text) {
    const std::vector<Token> tokens = tokenize(text);
    Edits edits;
    std::string marks;
    std::size_t branch = 0;
    for (const Tokens passage : passagesOf(tokens)) {
        if (!opensBranch(directiveOf(passage)))
            continue;
        edits.replace(passage.back(), fmt::format("{}\n#define JCL_BRANCH_{}\n", passage.back().text, branch));
        marks += fmt::format("\n#ifdef JCL_BRANCH_{0}\n__kernel void {1}{0}(int jcl_mark_) {{}}\n#endif\n", branch++,
                             markPrefix);
    }
    return edits.applyTo(text) + marks;
}

bool isMark(const std::string& kernel) {
    return kernel.starts_with(markPrefix);
}

std::string preprocess(const std::string& text, const std::string& options, const std::set<std::string>& marks) {
    Macros macros(text);
    std::string result;
    const std::string given = directivesOf(options);
    const std::vector<Token> givenTokens = tokenize(given);
    for (const Tokens passage : passagesOf(givenTokens)) {
        macros.define(passage.subspan(2));
        if (passage.size() > 2) // the driver is given the same options
            result += fmt::format("#undef {}\n", passage[2].text);
    }
    const std::vector<Token> tokens = takenTokens(tokenize(text), marks);
    for (const Tokens passage : passagesOf(tokens)) {
        const std::string_view directive = directiveOf(passage);
        const std::string_view operand = passage.size() > 2 ? passage[2].text : "";
        if (passage.front().directive == 0) {
            result += macros.expand(passage) + "\n";
        } else if (directive == "define") {
            macros.define(passage.subspan(2));
        } else if (directive == "undef") {
            macros.undefine(operand);
            result += fmt::format("#undef {}\n", operand);
        } else if (directive == "pragma" && operand.ends_with("_macro")) {
            throw BuildError("it pushes or pops a macro");
        } else if (directive == "pragma" && (operand == "OPENCL" || operand == "STDC")) {
            result.append(passage.front().begin(), passage.back().end()).append("\n");
        } else if (directive == "pragma" && !operand.empty()) {
            result += fmt::format("#pragma {} {}\n", operand, macros.expand(passage.subspan(3)));
        }
    }
    return result;
}

} // namespace jcl::source
