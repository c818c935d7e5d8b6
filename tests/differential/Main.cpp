// A plain OpenCL program whose output depends only on its arguments, if its driver is right.

#include <tests/differential/Listing.h>
#include <tests/differential/Player.h>

#include <fmt/core.h>

#include <optional>
#include <set>
#include <unistd.h>

namespace jcl::differential {
namespace {

constexpr std::string_view usage = R"(usage: differential_program [FLAGS] FIRST [END]
Runs the random sequences of the seeds from FIRST up to END, or only that of FIRST, on all devices of the first platform.
For each it prints "seed N", a hash of each readback, and "done" or "failed: ...".
  --show      prints their kernels and commands instead
  --light     takes other sequences, whose launches are short enough for a simulator
  --writable  leaves CL_MEM_READ_ONLY out, to show whether a difference comes from it
)";

/// JCL narrows only a kernel's first 64 distinct launches. A program that is built anew begins that count again.
constexpr unsigned seedsPerBuild = 50;
static_assert(seedsPerProgram % seedsPerBuild == 0);

/// A sequence that hangs ends the process, so that it is the last one named.
constexpr unsigned secondsPerSeed = 60;

int runSeeds(unsigned first, unsigned end, const std::set<std::string>& flags) {
    std::optional<Devices> devices;
    bool anyFailed = false;
    for (unsigned seed = first; seed < end; ++seed) {
        const std::vector<Kernel> kernels = kernelsOf(seed / seedsPerProgram);
        Sequence sequence = sequenceOf(seed, kernels, flags.contains("--light"));
        for (Memory& memory : sequence.memories)
            memory.readOnly = memory.readOnly && !flags.contains("--writable");
        fmt::print("seed {}\n", seed);
        if (flags.contains("--show")) {
            fmt::print("{}", listingOf(sequence, kernels));
            continue;
        }
        std::fflush(stdout);
        alarm(secondsPerSeed);
        if (!devices || seed % seedsPerBuild == 0)
            devices.emplace(kernels);
        try {
            for (const auto& [number, hash] : play(sequence, kernels, *devices))
                fmt::print("#{} {}: {:016x}\n", number, describe(sequence.commands[number]), hash);
            fmt::print("done\n");
        } catch (const cl::Error& error) {
            fmt::print("failed: {} gave {}\n", error.what(), error.err());
            devices.reset(); // OpenCL does not say what a context is good for after that
            anyFailed = true;
        }
    }
    std::fflush(stdout);
    return anyFailed ? 1 : 0;
}

int runArguments(const std::vector<std::string>& words) {
    std::set<std::string> flags;
    std::vector<unsigned> numbers;
    bool wrong = false;
    for (const std::string& word : words) {
        if (word == "--show" || word == "--light" || word == "--writable")
            flags.insert(word);
        else if (!word.empty() && word.size() < 10 && word.find_first_not_of("0123456789") == std::string::npos)
            numbers.push_back(std::stoul(word));
        else
            wrong = true;
    }
    if (wrong || numbers.empty() || numbers.size() > 2) {
        fmt::print(stderr, "{}", usage);
        return 2;
    }
    try {
        return runSeeds(numbers[0], numbers.size() == 2 ? numbers[1] : numbers[0] + 1, flags);
    } catch (const cl::Error& error) {
        fmt::print(stderr, "differential_program: {} gave {}\n", error.what(), error.err());
        return 2;
    }
}

} // namespace
} // namespace jcl::differential

int main(int count, char** words) {
    return jcl::differential::runArguments({words + 1, words + count});
}
