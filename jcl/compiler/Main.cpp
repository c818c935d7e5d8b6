#include <jcl/Error.h>
#include <jcl/compiler/kernel/Explain.h>
#include <jcl/compiler/kernel/Summarize.h>
#include <jcl/compiler/loop/Driver.h>
#include <jcl/compiler/loop/Untranslatable.h>

#include <Poco/NumberParser.h>
#include <Poco/StringTokenizer.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <iostream>
#include <iterator>
#include <span>

namespace jcl::compiler {
namespace {

using Arguments = std::span<const std::string>;

constexpr const char* usage = R"(usage: jclc [--cc COMPILER] [OPTION...] FILE.c... [-o PROGRAM]
       jclc --explain FILE.cl [OPTION...]

The first compiles C whose OpenMP target loops are to run on the grid. The rest is left to the C compiler, cc by
default, which gets all other options and files.

The second says what each kernel touches, and whether it splits or which line prevents that.
  --range X[xY[xZ]]   the launch to judge it by; otherwise 1024 in each dimension
  --group X[xY[xZ]]
  --arg NAME=NUMBER   a whole-number argument; otherwise 1024
  -D, -I, -cl-std     as for an OpenCL program
)";

class UsageError : public Error {
public:
    using Error::Error;
};

std::vector<std::uint64_t> extentOf(const std::string& flag, const std::string& text) {
    std::vector<std::uint64_t> sizes;
    for (const std::string& word : Poco::StringTokenizer(text, "x,", Poco::StringTokenizer::TOK_TRIM)) {
        Poco::UInt64 size = 0;
        sizes.push_back(Poco::NumberParser::tryParseUnsigned64(word, size) && size < 1ULL << 40 ? size : 0);
    }
    if (sizes.empty() || sizes.size() > 3 || std::ranges::count(sizes, 0) != 0)
        throw UsageError(fmt::format("{} takes one to three sizes, such as 640x480, not '{}'", flag, text));
    return sizes;
}

void explainFile(Arguments words) {
    Example example;
    std::string options;
    std::vector<std::string> files;
    for (std::size_t i = 0; i < words.size(); ++i) {
        const std::string& word = words[i];
        const auto value = [&]() -> const std::string& {
            if (++i == words.size())
                throw UsageError(word + " needs a value");
            return words[i];
        };
        if (word == "--range" || word == "--group") {
            (word == "--range" ? example.range : example.group) = extentOf(word, value());
        } else if (word == "--arg") {
            const std::string& text = value();
            Poco::Int64 number = 0;
            if (!Poco::NumberParser::tryParse64(text.substr(text.find('=') + 1), number) ||
                text.find('=') == std::string::npos)
                throw UsageError(fmt::format("--arg takes NAME=NUMBER, not '{}'", text));
            example.arguments[text.substr(0, text.find('='))] = number;
        } else if (word.starts_with("-D") || word.starts_with("-I")) {
            options += fmt::format(" {} \"{}\"", word.substr(0, 2), word.size() > 2 ? word.substr(2) : value());
        } else if (word.starts_with("-cl-")) {
            options += " " + word;
        } else if (word.starts_with('-') && word != "--explain") {
            throw UsageError("--explain has no option " + word);
        } else if (word != "--explain") {
            files.push_back(word);
        }
    }
    if (files.size() != 1)
        throw UsageError("--explain takes one file");
    std::cout << explain(files.front(), options, example);
}

int run(Arguments words) {
    const auto has = [&](const char* flag) { return std::ranges::count(words, flag) != 0; };
    if (words.size() == 2 &&
        words[0] == "--summarize") { // run by the library, inside a program whose stderr is not ours
        if (std::freopen("/dev/null", "w", stderr) == nullptr)
            return 1;
        std::cout << access::encoded(summarize({std::istreambuf_iterator<char>(std::cin), {}}, words[1]));
    } else if (has("--help") || has("-h")) {
        std::cout << usage;
    } else if (has("--version")) {
        std::cout << "jclc " JCL_VERSION "\n";
    } else if (has("--explain")) {
        explainFile(words);
    } else {
        const bool named = words.size() >= 2 && words[0] == "--cc";
        if (words.size() == (named ? 2 : 0))
            throw UsageError("no file was given");
        if (std::ranges::any_of(words, [](const std::string& word) { return word.ends_with(".cl"); }))
            throw UsageError("a file of kernels takes --explain");
        return compileAndLink(named ? words[1] : "cc", words.subspan(named ? 2 : 0)) ? 0 : 1;
    }
    return 0;
}

} // namespace
} // namespace jcl::compiler

int main(int count, char** words) {
    try {
        return jcl::compiler::run(std::vector<std::string>(words + 1, words + count));
    } catch (const jcl::compiler::UsageError& error) {
        std::cerr << "jclc: " << error.what() << "; see jclc --help\n";
        return 2;
    } catch (const jcl::compiler::Untranslatable& error) {
        std::cerr << error.what() << '\n';
        return 1;
    } catch (const std::exception& error) {
        std::cerr << "jclc: " << error.what() << '\n';
        return 1;
    }
}
