// What the OpenCL driver asks of an analysis so that no launch waits long for it.

#include <jcl/access/Analysis.h>
#include <jcl/compiler/kernel/Summarize.h>
#include <jcl/plan/geometry/Footprint.h>

#include <gmock/gmock.h>

#include <numeric>

namespace jcl::access {
namespace {

using protocol::KernelCall;

class Analyses : public testing::Test {
protected:
    static constexpr std::uint64_t items = 1 << 16;

    Analyses() {
        call.source = std::make_shared<protocol::ProgramSource>();
        call.signature = std::make_shared<protocol::Signature>();
        call.range.size[0] = items;
        for (std::uint64_t buffer = 1; buffer <= 3; ++buffer)
            call.arguments.push_back({.access = {{buffer}, items * sizeof(int), protocol::AccessMode::InOut, {}}});
    }

    const std::shared_ptr<Analysis> analysis = std::make_shared<Analysis>(std::vector{compiler::summarize(R"(
        kernel void gather(global int* to, global int* from, global int* at) { int i = get_global_id(0); to[i] = from[at[i / 2]]; }
        kernel void scatter(global int* to, global int* from, global int* at) { int i = get_global_id(0); to[at[i]] = from[i]; })",
                                                                                                          "")},
                                                                          source::LineMap());
    KernelCall call;
};

TEST_F(Analyses, GiveUpAtTheirDeadlineUnlessTheInferenceIsCached) {
    const auto inferLate = [&] {
        return analysis->infer("gather", call, UINT64_MAX, std::chrono::steady_clock::time_point());
    };
    EXPECT_THROW(std::ignore = inferLate(), TimedOut);
    const auto inference = analysis->infer("gather", call);
    ASSERT_NE(inference, nullptr);
    EXPECT_EQ(inferLate(), inference);
}

TEST_F(Analyses, NarrowIndirectReadsOnlyOnceThatWasDoneBehind) {
    std::vector<int> indices(items);
    std::iota(indices.begin(), indices.end(), 0);
    const protocol::Indirection::Bounds bounds{std::make_shared<protocol::ValueBounds>(
        protocol::ValueBounds::of(std::as_bytes(std::span(indices)), sizeof(int)), items * sizeof(int))};
    std::vector<std::function<void()>> behind;
    const auto indirection =
        analysis->indirectionOf("gather", analysis->infer("gather", call),
                                [&](std::function<void()> work) { behind.push_back(std::move(work)); });
    EXPECT_THAT(indirection->narrow(bounds), testing::IsEmpty());
    ASSERT_EQ(behind.size(), 1U);
    behind.front()();
    EXPECT_THAT(indirection->narrow(bounds), testing::ElementsAre(testing::Key(1U)));
    EXPECT_EQ(behind.size(), 1U);
}

TEST_F(Analyses, GiveNoTablesIfTheIndicesOfEachSegmentSpanAllTheData) {
    std::vector<int> indices(items);
    for (std::size_t i = 0; i < items; ++i)
        indices[i] = i % 2 == 0 ? 0 : items - 1;
    const protocol::Indirection::Bounds bounds{std::make_shared<protocol::ValueBounds>(
        protocol::ValueBounds::of(std::as_bytes(std::span(indices)), sizeof(int)), items * sizeof(int))};
    EXPECT_THAT(analysis->indirectionOf("gather", analysis->infer("gather", call), nullptr)->narrow(bounds),
                testing::IsEmpty());
}

TEST_F(Analyses, MakeACallDependOnOrderOnlyIfItMayBeSplit) {
    const auto inference = analysis->infer("scatter", call);
    for (std::size_t i = 0; i < call.arguments.size(); ++i)
        inference->declare(call, i);
    EXPECT_TRUE(plan::dependsOnOrder(call));
    call.whyWhole = "it is short";
    EXPECT_FALSE(plan::dependsOnOrder(call)) << "each read would wait for a checkpoint";
}

} // namespace
} // namespace jcl::access
