// jcl-benchmarks: runs each chosen benchmark in a process of its own, so that none can disturb or stop another.

#include <jcl/system/Cores.h>
#include <tests/bench/baselines/BareHop.h>
#include <tests/bench/baselines/ManyCommands.h>
#include <tests/bench/baselines/NativeDevice.h>
#include <tests/bench/baselines/OpenClProgram.h>
#include <tests/bench/baselines/PlainProgram.h>
#include <tests/bench/baselines/SmallCommands.h>
#include <tests/bench/baselines/SpinProgram.h>
#include <tests/bench/harness/Benchmark.h>
#include <tests/bench/harness/Launched.h>
#include <tests/bench/harness/Subprocess.h>

#include <Poco/Environment.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>

namespace jcl::benchmarks {
namespace {

constexpr const char* usage = R"(usage: jcl-benchmarks [OPTION...] [NAME...]

Runs the named benchmarks, or all. A name's first words, such as "gpu", stand for all that start with them.
A wrong result or a failure gives a non-zero status. A missed target does not.

  --list           name the benchmarks
  --quick          tiny sizes: checks the results, and judges no figure
  --verbose        print each run's time, and what each device did
  --oclgrind=PATH  Oclgrind's liboclgrind-rt-icd.so
  --pocl-remote=FOLDER  where PoCL-Remote is installed, with bin/pocld and etc/OpenCL/vendors
  --seconds=N      how long "crowd" runs (20)
  --programs=N     how many "loops" simulates (1000)
  --plot=FILE      where "scale" draws its figures, as SVG
  --here           run in this process, with no header: for a profiler
)";

struct CommandLine {
    Context context{.oclgrind = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"};
    bool help = false;
    bool list = false;
    bool here = false;
    std::vector<std::string> flags;
    std::vector<std::string> names;
};

CommandLine parse(const std::vector<std::string>& arguments) {
    CommandLine line;
    for (const std::string& argument : arguments) {
        (argument.starts_with('-') ? line.flags : line.names).push_back(argument);
        if (argument == "--help")
            line.help = true;
        else if (argument == "--list")
            line.list = true;
        else if (argument == "--here")
            line.here = true;
        else if (argument == "--quick")
            line.context.quick = true;
        else if (argument == "--verbose")
            line.context.verbose = true;
        else if (argument.starts_with("--oclgrind="))
            line.context.oclgrind = argument.substr(argument.find('=') + 1);
        else if (argument.starts_with("--pocl-remote="))
            line.context.poclRemote = argument.substr(argument.find('=') + 1);
        else if (argument.starts_with("--plot="))
            line.context.plot = argument.substr(argument.find('=') + 1);
        else if (argument.starts_with("--programs="))
            line.context.programs = std::stoul(argument.substr(argument.find('=') + 1));
        else if (argument.starts_with("--seconds="))
            line.context.crowdSeconds = std::stod(argument.substr(argument.find('=') + 1));
        else if (argument.starts_with('-'))
            throw std::runtime_error("unknown option " + argument + "; see --help");
    }
    return line;
}

std::vector<Benchmark> select(const std::vector<std::string>& names) {
    std::vector<Benchmark> all;
    for (const auto family :
         {balanceBenchmarks,  slowDeviceBenchmarks, gpuBenchmarks,        overheadBenchmarks,  memoryBenchmarks,
          haloBenchmarks,     mpiBenchmarks,        residentBenchmarks,   streamingBenchmarks, broadcastBenchmarks,
          kMeansBenchmarks,   sumBenchmarks,        policyBenchmarks,     withCpuBenchmarks,   driverBenchmarks,
          recoveryBenchmarks, crowdBenchmarks,      predictionBenchmarks, placementBenchmarks, virtualBenchmarks,
          outsideBenchmarks,  compiledBenchmarks,   replicatedBenchmarks, scaleBenchmarks,     undeclaredBenchmarks,
          linkBenchmarks,     loopBenchmarks,       runBenchmarks})
        std::ranges::move(family(), std::back_inserter(all));
    if (names.empty())
        return all;

    std::vector<Benchmark> chosen;
    for (const std::string& name : names) {
        const std::size_t before = chosen.size();
        const bool isExact = std::ranges::count(all, name, &Benchmark::name) > 0;
        std::ranges::copy_if(all, std::back_inserter(chosen), [&](const Benchmark& one) {
            return isExact ? one.name == name : one.name.starts_with(name + '-');
        });
        if (chosen.size() == before)
            throw std::runtime_error("no benchmark is named " + name + "; see --list");
    }
    return chosen;
}

void printHardware() {
    fmt::print("{} cores, {} {} on {}\n", system::allowedCores().size(), Poco::Environment::osName(),
               Poco::Environment::osVersion(), Poco::Environment::osArchitecture());
    for (const std::string& device : NativeDevice::describeAll())
        fmt::print("{}\n", device);
    fmt::print("\n");
}

/// Returns whether the benchmark succeeded. Adds the rows that miss their targets to `missed`.
bool runApart(const Benchmark& benchmark, std::vector<std::string> flags, std::string& missed) {
    fmt::print("{}: {}\n", benchmark.name, benchmark.summary);
    flags.insert(flags.end(), {"--here", benchmark.name});
    int status = 0;
    const double seconds = cli::secondsOf([&] {
        Subprocess process(flags);
        while (const auto line = process.nextLine()) {
            fmt::print("{}\n", *line);
            if (line->ends_with(Table::missed))
                missed += fmt::format("{}:\n{}\n", benchmark.name, *line);
        }
        status = process.wait();
    });
    if (status == 0)
        fmt::print("  (took {:.1f} s)\n", seconds);
    else
        fmt::print("  FAILED after {:.1f} s: {}\n", seconds,
                   seconds >= lifeSeconds ? "out of time" : fmt::format("status {}", status));
    return status == 0;
}

int run(const std::vector<std::string>& arguments) {
    if (arguments.size() == 3 && arguments[0] == BareHop::serverFlag) {
        Subprocess::limitLife(lifeSeconds);
        BareHop::serve(arguments[1], arguments[2]);
    }
    if (arguments.size() == 3 && arguments[0] == OpenClProgram::serverFlag) {
        OpenClProgram::serve(arguments[1], std::stoul(arguments[2]));
        return 0;
    }
    if (arguments.size() == 1 && arguments[0] == SpinProgram::serverFlag) {
        SpinProgram::serve();
        return 0;
    }
    if (arguments.size() == 3 && arguments[0] == PlainProgram::serverFlag) {
        PlainProgram::serve(arguments[1], std::stoul(arguments[2]));
        return 0;
    }
    if (arguments.size() == 3 && arguments[0] == manyCommandsFlag) {
        serveManyCommands(arguments[1], std::stoul(arguments[2]));
        return 0;
    }
    if (arguments.size() == 2 && arguments[0] == smallCommandsFlag) {
        serveSmallCommands(arguments[1] == "attached");
        return 0;
    }
    if (arguments.size() == 4 && arguments[0] == LaunchedSimulation::serverFlag) {
        LaunchedSimulation::serve(arguments[1], std::stoul(arguments[2]), arguments[3]);
        return 0;
    }
    unsetenv("OCL_ICD_FILENAMES");   // which would bring drivers into the programs that should see only one
    setenv("JCL_HISTORY", "off", 0); // so that a fresh grid knows nothing
    const CommandLine line = parse(arguments);
    const std::vector<Benchmark> chosen = select(line.names);
    std::string failed;
    if (line.help) {
        fmt::print("{}", usage);
    } else if (line.list) {
        for (const Benchmark& benchmark : chosen)
            fmt::print("{:30} {}\n", benchmark.name, benchmark.summary);
    } else if (line.here) {
        for (const Benchmark& benchmark : chosen) {
            Subprocess::limitLife(lifeSeconds);
            benchmark.run(line.context);
        }
    } else {
        printHardware();
        Table::printHeader();
        std::string missed;
        for (const Benchmark& benchmark : chosen)
            if (!runApart(benchmark, line.flags, missed))
                failed += ' ' + benchmark.name;
        if (!missed.empty() && chosen.size() > 1)
            fmt::print("\nThe targets that are missed:\n{}", missed);
    }
    if (!failed.empty())
        throw std::runtime_error("failed:" + failed);
    return 0;
}

} // namespace
} // namespace jcl::benchmarks

int main(int argc, char** argv) {
    std::setvbuf(stdout, nullptr, _IOLBF, 0); // Several processes share it, and any of them may be cut short.
    try {
        return jcl::benchmarks::run({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        fmt::print(stderr, "jcl-benchmarks: {}\n", error.what());
        return 1;
    }
}
