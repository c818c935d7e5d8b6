#pragma once

#include <tests/cli/Checks.h>
#include <tests/support/RunCommand.h>
#include <tests/support/TempFolder.h>

#include <Poco/JSON/Parser.h>

namespace jcl::test {

using Words = std::vector<std::string>;

constexpr const char* program = JCL_BIN_DIR "/jcl";

constexpr const char* kernels = R"(
kernel void twice(global float* x) { x[get_global_id(0)] *= 2; }
kernel void talk(global float* x) { if (get_global_id(0) == 0) printf("hello %d\n", 42); }
)";

/// Throws unless `text` is exactly one JSON object.
inline Poco::JSON::Object::Ptr parse(const std::string& text) {
    return Poco::JSON::Parser().parse(text).extract<Poco::JSON::Object::Ptr>();
}

/// Runs the real program.
class JclCommand : public testing::Test {
protected:
    static auto jcl(Words words, const std::map<std::string, std::string>& environment = {}) {
        words.insert(words.begin(), program);
        return runCommand(words, environment);
    }

    /// Runs a shell script, in which $0 is the program and $1 the folder.
    [[nodiscard]] auto shell(const std::string& script) const {
        return runCommand({"/bin/sh", "-c", script, program, folder.path()});
    }

    [[nodiscard]] std::string at(const std::string& name) const { return folder.path() / name; }

    /// A job whose buffer x holds 0 to 23 and is saved to out.npy.
    std::string writeJob(const std::string& kernel, const std::string& arguments = R"({"inOut": "x", "slice": 1})") {
        folder.write("k.cl", kernels);
        folder.write("x.npy", readFile(fixture("version1.npy")));
        return folder.write("job.json", R"({"version": 1, "parameters": {"rounds": 1}, "repeat": "rounds",
            "program": {"file": "k.cl"}, "buffers": {"x": {"load": "x.npy", "save": "out.npy"}},
            "steps": [{"range": "x.size", "kernel": ")" +
                                            kernel + R"(", "args": [)" + arguments + "]}]}");
    }

    TempFolder folder;
};

} // namespace jcl::test
