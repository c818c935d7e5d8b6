// Seeded kernels: what is inferred holds of what they really do.

#include <jcl/access/Analysis.h>
#include <jcl/compiler/kernel/Summarize.h>
#include <jcl/plan/geometry/Footprint.h>
#include <jcl/protocol/Bytes.h>
#include <tests/compiler/HostRun.h>
#include <tests/compiler/Workers.h>
#include <tests/support/Seeds.h>

#include <fmt/ranges.h>

namespace jcl::test {
namespace {

using protocol::AccessMode;
using protocol::BufferAccess;
using protocol::Interval;
using protocol::IntervalSet;
using protocol::KernelCall;

using Check = std::function<void(const RandomKernel&, const HostRun&)>;

/// `checkerFor` is given the text of each program, which has several kernels.
void forEachKernel(unsigned usual, std::size_t inProgram, const std::function<Check(const std::string&)>& checkerFor) {
    std::vector<RandomKernel> kernels;
    const auto flush = [&] {
        std::string text = RandomKernel::openClMacros;
        for (const RandomKernel& kernel : kernels)
            text += kernel.text;
        const Check check = checkerFor(text);
        const std::vector<HostRun> runs = runOnHost(kernels);
        for (std::size_t i = 0; i < kernels.size() && !testing::Test::HasFailure(); ++i) {
            const RandomKernel& kernel = kernels[i];
            SCOPED_TRACE(fmt::format("range {}, group {}, offset {}, buffers {}, n {}, m {}{}", kernel.range.size,
                                     kernel.range.group, kernel.range.offset, kernel.bufferOf, kernel.n, kernel.m,
                                     kernel.text));
            check(kernel, runs[i]);
        }
        kernels.clear();
    };
    for (const unsigned seed : seeds(usual)) {
        kernels.emplace_back(seed);
        if (kernels.size() == inProgram)
            flush();
    }
    if (!kernels.empty())
        flush();
}

KernelCall callOf(const RandomKernel& kernel) {
    KernelCall call;
    call.range = kernel.range;
    for (const std::size_t buffer : kernel.bufferOf)
        call.arguments.push_back({.access = {{buffer + 1}, RandomKernel::ints * sizeof(int), AccessMode::InOut, {}}});
    for (const int number : {kernel.n, kernel.m})
        call.arguments.push_back({protocol::packed(number)});
    return call;
}

std::uint64_t unitOf(const KernelCall& call) {
    return call.range.hasGroup() ? call.range.group[call.range.cut()] : 1;
}

Interval unitAround(const KernelCall& call, std::uint64_t step) {
    return {step - (step % unitOf(call)), step - (step % unitOf(call)) + unitOf(call)};
}

void expectWithinRanges(const KernelCall& call, const HostRun& run) {
    for (const HostRun::Access& real : run.accesses) {
        const BufferAccess& access = call.arguments[real.buffer].access; // the first that names it
        const IntervalSet bytes =
            (real.writes ? plan::writtenBytes : plan::neededBytes)(access, call.range, unitAround(call, real.step))
                .flat();
        ASSERT_TRUE(bytes.contains(Interval{real.begin, real.end}))
            << "step " << real.step << (real.writes ? " writes " : " reads ") << real.begin << " of buffer "
            << real.buffer;
    }
}

void expectOverwritten(const KernelCall& call, std::size_t buffer, const HostRun& run) {
    std::vector<Interval> written;
    for (const HostRun::Access& real : run.accesses) {
        if (real.buffer == buffer && real.writes)
            written.push_back({real.begin, real.end});
    }
    EXPECT_TRUE(IntervalSet(written).contains(
        plan::writtenBytes(call.arguments[buffer].access, call.range, {0, call.range.steps()}).flat()));
}

void expectApart(const KernelCall& call, const BufferAccess& access) {
    for (std::uint64_t cut = unitOf(call); cut < call.range.steps(); cut += unitOf(call)) {
        const std::array<Interval, 2> sides{{{0, cut}, {cut, call.range.steps()}}};
        for (const std::size_t side : {0, 1}) {
            const IntervalSet touched = plan::accessedBytes(access, call.range, sides[side]).flat();
            ASSERT_TRUE(touched.contains(plan::ownBytes(access, call.range, sides[side]).flat()));
            ASSERT_FALSE(touched.overlaps(plan::writtenBytes(access, call.range, sides[1 - side]).flat()))
                << "at step " << cut;
        }
    }
}

/// Under declarations that are often too small, a place that is held against them must really be touched.
bool expectTrueExcess(const access::Inference& inference, KernelCall call, const HostRun& run) {
    for (std::size_t i = 0; i < RandomKernel::buffers; ++i)
        call.arguments[i].access.pattern = {.kind = protocol::AccessPattern::Kind::Slice,
                                            .stride = 4 * call.range.itemsPerStep()};
    const auto excess = inference.excessOf(call);
    const auto isIt = [&](const HostRun::Access& real) {
        return real.buffer + 1 == call.arguments[excess->argument].access.buffer.value &&
               unitAround(call, real.step).begin == excess->step && real.begin <= excess->byte &&
               excess->byte < real.end;
    };
    EXPECT_TRUE(!excess || run.strays || std::ranges::any_of(run.accesses, isIt))
        << excess->culprit << " at " << excess->byte;
    return excess.has_value();
}

TEST(RandomKernels, TouchOnlyWhatIsInferred) {
    std::map<std::string, unsigned> counts;
    forEachKernel(600, 200, [&](const std::string& text) -> Check {
        auto analysis =
            std::make_shared<access::Analysis>(std::vector{compiler::summarize(text, "")}, source::LineMap());
        return [&counts, analysis](const RandomKernel& kernel, const HostRun& run) {
            KernelCall call = callOf(kernel);
            const auto inference = analysis->infer(kernel.name, call);
            ASSERT_NE(inference, nullptr) << analysis->whyUnknown(kernel.name);
            counts["refuted"] += expectTrueExcess(*inference, call, run) ? 1 : 0;
            EXPECT_TRUE(!inference->overrun() || run.strays) << inference->overrun()->culprit;
            counts["overrun"] += inference->overrun() ? 1 : 0;
            bool splits = true;
            for (std::size_t i = 0; i < RandomKernel::buffers; ++i) {
                inference->declare(call, i);
                splits = splits && inference->obstacleOf(i).empty() && !call.merges();
            }
            expectWithinRanges(call, run);
            for (std::size_t i = 0; i < RandomKernel::buffers; ++i) {
                if (call.arguments[i].access.mode == AccessMode::Overwrite && !run.strays)
                    expectOverwritten(call, i, run);
                counts["overwritten"] += call.arguments[i].access.mode == AccessMode::Overwrite ? 1 : 0;
                if (inference->obstacleOf(i).empty() && call.arguments[i].access.merging() == nullptr)
                    expectApart(call, call.arguments[i].access);
            }
            counts["split, with writes"] +=
                splits && std::ranges::any_of(run.accesses, &HostRun::Access::writes) ? 1 : 0;
            ++counts["kernels"];
        };
    });
    fmt::print("{}\n", counts);
    for (const char* kind : {"refuted", "overrun", "overwritten", "split, with writes"})
        EXPECT_GE(counts[kind], counts["kernels"] / 25) << kind;
}

TEST(RandomKernels, GiveTheSameResultsOnWorkers) {
    std::map<std::string, unsigned> counts;
    forEachKernel(24, 24, [&](const std::string& text) -> Check {
        return [&counts, program = Program::fromSource(text)](const RandomKernel& kernel, const HostRun& run) {
            ++counts["kernels"];
            if (run.strays || run.overflows || run.races())
                return;
            std::vector<Buffer<int>> buffers;
            for (const std::vector<int>& values : firstContents())
                buffers.emplace_back(values);
            Job job(program.kernel(kernel.name));
            const auto give = [&](const protocol::NdRange::Extent& e, auto set) {
                kernel.range.dimensions == 1   ? set(e[0])
                : kernel.range.dimensions == 2 ? set(e[0], e[1])
                                               : set(e[0], e[1], e[2]);
            };
            give(kernel.range.size, [&](auto... sizes) { job.range(sizes...); });
            give(kernel.range.offset, [&](auto... sizes) { job.offset(sizes...); });
            if (kernel.range.hasGroup())
                give(kernel.range.group, [&](auto... sizes) { job.group(sizes...); });
            const auto at = [&](std::size_t i) { return buffers[kernel.bufferOf[i]]; };
            job.args(at(0), at(1), at(2), at(3), kernel.n, kernel.m).balance(even());
            ++counts[devicesUsedIn(gridOfThree().submit(job).get()) > 1 ? "split" : "whole"];
            for (std::size_t i = 0; i < buffers.size(); ++i)
                EXPECT_EQ(buffers[i].read(), run.contents[i]) << "buffer " << i;
        };
    });
    fmt::print("{}\n", counts);
    EXPECT_GE(counts["split"], counts["kernels"] / 8);
}

} // namespace
} // namespace jcl::test
