// The default policy on seeded programs and grids, in simulated time.

#include <jcl/system/Cores.h>
#include <tests/bench/harness/Benchmark.h>
#include <tests/bench/harness/Subprocess.h>
#include <tests/plan/LoopPrograms.h>

#include <fmt/core.h>

#include <algorithm>
#include <future>

namespace jcl::benchmarks {
namespace {

using plan::LoopProgram;

struct SweptProgram {
    LoopProgram program;
    double alone = 0;
    double fixed = 0; // the best of all fixed layouts, or 0 if they were not searched
    plan::LoopTimes times = {};
};

void onAllCores(std::vector<SweptProgram>& programs, const std::function<void(SweptProgram&)>& work) {
    std::atomic<std::size_t> next = 0;
    std::vector<std::future<void>> threads(system::allowedCores().size());
    for (std::future<void>& thread : threads)
        thread = std::async(std::launch::async, [&] {
            for (std::size_t i = next++; i < programs.size(); i = next++) {
                Subprocess::limitLife(lifeSeconds); // for each program, since there may be any number
                work(programs[i]);
            }
        });
    std::ranges::for_each(threads, &std::future<void>::get);
}

std::vector<SweptProgram> seededPrograms(std::size_t seeds) {
    std::vector<SweptProgram> programs;
    programs.reserve(seeds);
    for (unsigned seed = 0; seed < seeds; ++seed)
        programs.push_back({LoopProgram::ofSeed(seed)});
    return programs;
}

/// Those of so many seeds that take a second or more on the best device alone.
std::vector<SweptProgram> longPrograms(std::size_t seeds) {
    std::vector<SweptProgram> programs = seededPrograms(seeds);
    constexpr std::ptrdiff_t searched = 300; // seeds, which are plenty for a median: the search takes most of the time
    onAllCores(programs, [&](SweptProgram& one) {
        one.alone = plan::bestAloneSeconds(one.program);
        if (one.alone >= 1 && &one - programs.data() < searched)
            one.fixed = std::min(one.alone, plan::bestFixedSeconds(one.program));
    });
    std::erase_if(programs, [](const SweptProgram& one) { return one.alone < 1; });
    return programs;
}

std::vector<double> sortedRatios(const std::vector<SweptProgram>& programs, double plan::LoopTimes::* run,
                                 double SweptProgram::* baseline) {
    std::vector<double> ratios;
    ratios.reserve(programs.size());
    for (const SweptProgram& one : programs) {
        if (one.*baseline > 0)
            ratios.push_back(one.times.*run / one.*baseline);
    }
    std::ranges::sort(ratios);
    return ratios;
}

double percentAbove(const std::vector<double>& ratios, double limit) {
    return 100.0 * static_cast<double>(ratios.end() - std::ranges::upper_bound(ratios, limit)) /
           static_cast<double>(ratios.size());
}

void tabulate(const Context& context, const std::vector<SweptProgram>& programs) {
    const Table table = context.table();
    table.note(fmt::format("{} programs take a second or more", programs.size()));
    for (const auto& [name, run] :
         {std::pair("no history", &plan::LoopTimes::firstRun), {"a history", &plan::LoopTimes::secondRun}}) {
        if (programs.empty())
            break;
        const std::vector<double> alone = sortedRatios(programs, run, &SweptProgram::alone);
        const std::vector<double> fixed = sortedRatios(programs, run, &SweptProgram::fixed);
        table.add({fmt::format("{}: the worst, against the best device alone", name),
                   "",
                   alone.back(),
                   {},
                   Target::atMost(1.05)});
        table.add({"  the programs that take over 1.05 times that", "%", percentAbove(alone, 1.05)});
        table.add({"  over 1.2 times", "%", percentAbove(alone, 1.2)});
        if (!fixed.empty())
            table.add(
                {"  the median, against the best fixed layout", "", fixed[fixed.size() / 2], {}, Target::atMost(1.1)});
    }
    if (context.verbose && !programs.empty())
        table.note(std::ranges::max(programs, {}, [](const SweptProgram& one) {
                       return one.times.firstRun / one.alone;
                   }).program.text());
}

void sweepLoops(const Context& context) {
    std::vector<SweptProgram> programs = longPrograms(context.quick ? 2 : context.programs);
    onAllCores(programs, [](SweptProgram& one) { one.times = plan::adaptiveSeconds(one.program); });
    tabulate(context, programs);
}

/// The same programs, with the first device replaced by one that is in the client's process and as fast as any.
void sweepNearLoops(const Context& context) {
    std::vector<SweptProgram> programs = seededPrograms(context.quick ? 2 : context.programs);
    onAllCores(programs, [](SweptProgram& one) {
        one.program.devices.front() = LoopProgram::bestAndNearest;
        one.times = plan::adaptiveSeconds(one.program);
        one.program.devices.resize(1);
        one.alone = plan::bestAloneSeconds(one.program);
    });
    std::erase_if(programs, [](const SweptProgram& one) { return one.alone < 1; });
    tabulate(context, programs);
}

void sweepTuning(const Context& context) {
    using plan::Tuning;
    std::vector<SweptProgram> programs = longPrograms(context.quick ? 1 : 300);
    const auto meanWith = [&](const Tuning& tuning) {
        onAllCores(programs, [&](SweptProgram& one) { one.times = plan::adaptiveSeconds(one.program, tuning); });
        double sum = 0;
        for (const double ratio : sortedRatios(programs, &plan::LoopTimes::firstRun, &SweptProgram::fixed))
            sum += ratio;
        return sum / static_cast<double>(std::max<std::size_t>(programs.size(), 1));
    };
    const double usual = meanWith({});
    context.table().note("the mean time against the best fixed layout, beside that with the usual constants");
    for (const auto& [name, constant] : {std::pair("margin", &Tuning::margin),
                                         {"stake", &Tuning::stake},
                                         {"trustInHistory", &Tuning::trustInHistory},
                                         {"leastStake", &Tuning::leastStake},
                                         {"reviewSeconds", &Tuning::reviewSeconds},
                                         {"reviewShare", &Tuning::reviewShare},
                                         {"secondsPerStage", &Tuning::secondsPerStage},
                                         {"shortestProbed", &Tuning::shortestProbed},
                                         {"shortestDynamic", &Tuning::shortestDynamic},
                                         {"nominalSeconds", &Tuning::nominalSeconds},
                                         {"exploring", &Tuning::exploring}}) {
        for (const double factor : {1 / 3.0, 3.0}) {
            Tuning tuning;
            tuning.*constant *= factor;
            context.table().add({fmt::format("{} = {:.2g}", name, tuning.*constant), "", meanWith(tuning), usual});
        }
    }
}

} // namespace

std::vector<Benchmark> loopBenchmarks() {
    return {
        {"loops-simulated", "seeded programs on seeded grids, against one device and fixed layouts", sweepLoops},
        {"loops-simulated-near", "the same, where the best device is also the nearest", sweepNearLoops},
        {"tuning-simulated", "the first, with the policy's constants a third and three times as large", sweepTuning}};
}

} // namespace jcl::benchmarks
