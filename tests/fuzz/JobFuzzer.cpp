// Any bytes in a job file are a jcl::Error, or a job. No step runs, so no device is needed, and the pages of a large
// buffer stay untouched.

#include <jcl/cli/job/JobFile.h>
#include <tests/support/TempFolder.h>

#include <algorithm>
#include <array>
#include <random>

namespace {

namespace fs = std::filesystem;
using jcl::cli::Node;

/// Holds the programs and data of the fixtures, and those of each sample in a folder of its name.
struct JobFolder : jcl::test::TempFolder {
    JobFolder() {
        const std::set<fs::path> endings{".cl", ".jpg", ".npy", ".png"};
        for (const char* source : {JCL_SOURCE_DIR "/tests/cli/fixtures", JCL_SOURCE_DIR "/samples"})
            for (const fs::path& file : fs::recursive_directory_iterator(source))
                if (endings.contains(file.extension()))
                    write(file.lexically_relative(source), jcl::test::readFile(file));
    }
};

/// Whether a path in it may lead out of the job's folder: directly, by -I, or by the includes of a fuzzed program.
bool mayLeaveFolder(const Node& node) {
    if (node.kind() == Node::Kind::Object)
        return std::ranges::any_of(node.members(), mayLeaveFolder);
    const std::string& key = node.key();
    if (node.kind() != Node::Kind::String || (key != "load" && key != "save" && key != "file" && key != "options"))
        return false;
    const std::string& text = node.text();
    return text.starts_with('/') || text.find("..") != std::string::npos ||
           (key == "options" && text.find('/') != std::string::npos) || (key == "file" && !text.ends_with(".cl"));
}

/// The keys, strings and numbers of a text, as far as it is JSON.
std::vector<std::string_view> wordsOf(std::string_view json) {
    std::vector<std::string_view> words;
    for (std::size_t at = 0; (at = json.find_first_of("\"-0123456789", at)) != json.npos; at += words.back().size()) {
        const bool quoted = json[at] == '"';
        const std::size_t end = std::min(json.find_first_of(quoted ? "\"" : ",]}", at + 1), json.size());
        words.push_back(json.substr(at, end - at + (quoted ? 1 : 0)));
    }
    return words;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* bytes, std::size_t size, std::size_t most);

/// Few changes of bytes leave valid JSON, so half the time one word becomes another of the text's, or an extreme.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size, std::size_t most, unsigned seed) {
    constexpr std::array extremes{"0",
                                  "-1",
                                  "0.5",
                                  "-0.0",
                                  "1e-320",
                                  "1e308",
                                  "65536",
                                  "2147483648",
                                  "4294967296",
                                  "4611686018427387904",
                                  "9223372036854775807",
                                  "-9223372036854775808",
                                  "18446744073709551615",
                                  "null",
                                  "true",
                                  "[]",
                                  "{}",
                                  "[0, 1e18]",
                                  "[1, 2, 3]",
                                  R"("")",
                                  R"("inf")",
                                  R"("-inf")",
                                  R"("round")",
                                  R"("{round}.png")"};
    std::minstd_rand random(seed);
    std::string json(reinterpret_cast<const char*>(bytes), size);
    const std::vector<std::string_view> words = wordsOf(json);
    if (words.empty() || random() % 2 == 0)
        return LLVMFuzzerMutate(bytes, size, most);
    const std::string_view old = words[random() % words.size()];
    const std::string word(random() % 2 == 0 ? extremes[random() % extremes.size()] : words[random() % words.size()]);
    return json.replace(old.data() - json.data(), old.size(), word).copy(reinterpret_cast<char*>(bytes), most);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    static const JobFolder folder;
    fs::remove(folder.path() / "job.json"); // ext4 flushes a file that is overwritten
    const std::string path = folder.write("job.json", {reinterpret_cast<const char*>(bytes), size});
    try {
        if (mayLeaveFolder(Node::read(path)))
            return -1; // keeps it out of the corpus
        const jcl::cli::JobFile file(path);
    } catch (const jcl::Error&) {
        return 0;
    }
    return 0;
}
// NOLINTEND(readability-identifier-naming)
