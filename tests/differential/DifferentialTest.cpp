// Random sequences of generated kernels and transfers must give the same bytes through the driver as natively.
//
// JCL_TEST_FIRST and JCL_TEST_CASES choose the seeds; start a long run directly, since ctest limits the time.
// OCL_ICD_VENDORS chooses the vendor on both sides, and Runs.h has the variables that choose more.

#include <jcl/launch/LocalCluster.h>
#include <tests/differential/Runs.h>
#include <tests/support/Executors.h>
#include <tests/support/Seeds.h>
#include <tests/support/Vendors.h>

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <sstream>
#include <thread>

namespace jcl::differential {
namespace {

const std::vector<std::string> hopping{};
const std::vector<std::string> byDefault{"--single-device"};
const std::vector<std::string> roundRobin{"--single-device", "--placement", "round-robin"};
const std::vector<std::string> forcedSplit{"--single-device", "--split", "always"};

/// Empty if there is none.
std::string differenceOf(const Outcome& native, const Outcome& other) {
    if (!other.failure.empty())
        return other.failure;
    const auto [expected, found] = std::ranges::mismatch(native.readbacks, other.readbacks);
    if (expected == native.readbacks.end() && found == other.readbacks.end())
        return {};
    return fmt::format("differs first in\n  {}\nwhich natively is\n  {}",
                       found == other.readbacks.end() ? "nothing" : *found,
                       expected == native.readbacks.end() ? "nothing" : *expected);
}

/// Explains the first few seeds that fail, and lists all.
void expectAsNatively(const Way& way, const Outcomes& native) {
    constexpr std::size_t mostExplained = 5;
    ASSERT_FALSE(native.empty()) << "no seeds; JCL_TEST_CASES is their end, not their number";
    std::vector<unsigned> wrong;
    std::vector<unsigned> failed;
    for (const auto& [seed, outcome] : outcomesOf(way, native.begin()->first, native.rbegin()->first + 1)) {
        EXPECT_EQ(native.at(seed).failure, "") << "natively, with seed " << seed;
        const std::string difference = differenceOf(native.at(seed), outcome);
        if (difference.empty() || !native.at(seed).failure.empty())
            continue;
        std::vector<unsigned>& alike = outcome.failure.empty() ? wrong : failed;
        alike.push_back(seed);
        if (alike.size() <= mostExplained)
            ADD_FAILURE() << fmt::format("seed {} {}\nTo repeat it, or with --show to list it:\n  {}\n"
                                         "Placement may depend on the seeds before it, which began with {}.",
                                         seed, difference, way.shellLine(seed, seed + 1), outcome.since);
    }
    if (!wrong.empty() || !failed.empty())
        ADD_FAILURE() << fmt::format("Of {} seeds,\n{} give other bytes: {}\n{} fail: {}", native.size(), wrong.size(),
                                     fmt::join(wrong, " "), failed.size(), fmt::join(failed, " "));
}

const Outcomes& nativeOutcomes() {
    static const Outcomes outcomes = [] {
        const auto seeds = test::seeds(150).base(); // all of them, even after a failure
        return seeds.empty() ? Outcomes() : outcomesOf(natively(), seeds.front(), seeds.back() + 1);
    }();
    return outcomes;
}

/// Tracing changes the timing, so the long comparisons go without it.
class Timeline {
public:
    [[nodiscard]] Way tracing(Way way) const {
        way.environment["JCL_TRACE"] = _path;
        return way;
    }

    /// The events that have all of these texts.
    [[nodiscard]] std::size_t count(const std::vector<std::string>& texts) const {
        std::size_t found = 0;
        std::istringstream events(test::readFile(_path));
        for (std::string event; std::getline(events, event);)
            found += std::ranges::all_of(texts, [&](const auto& text) { return event.find(text) != event.npos; });
        return found;
    }

    /// Devices count from 1, in the order of their first events.
    [[nodiscard]] std::size_t launchesOn(int device) const {
        return count({R"("cat":"kernel")", fmt::format(R"("pid":{},)", device)});
    }

    /// Parts of launches that do not begin where their range does.
    [[nodiscard]] std::size_t laterParts() const { return count({R"("first":)"}) - count({R"("first":0,)"}); }

private:
    test::TempFolder _folder;
    std::string _path = _folder.path() / "trace.json";
};

} // namespace

TEST(Differential, HoppingBetweenDevices) {
    expectAsNatively(throughJcl(hopping), nativeOutcomes());
}

TEST(Differential, OnTheVirtualDevice) {
    expectAsNatively(throughJcl(byDefault), nativeOutcomes());
}

TEST(Differential, WithRoundRobin) {
    expectAsNatively(throughJcl(roundRobin), nativeOutcomes());
}

TEST(Differential, WithForcedSplitting) {
    expectAsNatively(throughJcl(forcedSplit), nativeOutcomes());
}

TEST(Differential, WithForcedSplittingOverSockets) {
    Way way = throughJcl(forcedSplit);
    way.environment["JCL_SHARED_MEMORY"] = "off";
    expectAsNatively(way, nativeOutcomes());
}

TEST(Differential, WithForcedSplittingAndLostWorkers) {
    launch::LocalCluster cluster;
    while (cluster.workers().size() < 3)
        cluster.add({.environment = natively().environment});
    Way way = throughJcl(forcedSplit);
    const auto local = std::ranges::find(way.words, "--local");
    way.words.erase(local, local + 2);
    way.environment.insert(
        {{"JCL_WORKERS", cluster.options().values().at("workers")}, {"JCL_KEY_FILE", cluster.keyFile()}});
    const Outcomes& all = nativeOutcomes();
    const Outcomes some(all.begin(), std::next(all.begin(), std::ssize(all) / 3));
    std::atomic<std::size_t> kills = 0;
    const std::jthread killer([&](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any never;
        // The first worker stays, and the others get time to rejoin and build.
        for (std::size_t turn = 0;
             !never.wait_for(lock, stop, std::chrono::seconds(2), [&] { return stop.stop_requested(); }); ++turn) {
            for (const int executor : test::executorsOf(cluster.workers()[1 + (turn % 2)]))
                kills += kill(executor, SIGKILL) == 0 ? 1 : 0;
        }
    });
    expectAsNatively(way, some);
    fmt::print("{} executors were killed\n", kills.load());
}

TEST(Sequences, RunOnUnlikeMembers) {
    const test::Vendors vendors(true, true);
    const Timeline timeline;
    Way way = timeline.tracing(throughJcl(forcedSplit, {"--light"}));
    way.environment["OCL_ICD_VENDORS"] = vendors.path();
    expectAsNatively(way, outcomesOf(natively({"--light"}), 0, 10));
    EXPECT_EQ(timeline.count({"process_name", "Oclgrind"}), 2U);
    for (int device = 1; device <= 4; ++device)
        EXPECT_GT(timeline.launchesOn(device), 0U) << device;
}

TEST(Sequences, UseBothDevicesAndSplitWhenForced) {
    constexpr unsigned seeds = 20;
    for (const auto& flags : {hopping, roundRobin, forcedSplit}) {
        const Timeline timeline;
        const Way way = timeline.tracing(throughJcl(flags));
        SCOPED_TRACE(way.shellLine(0, seeds));
        outcomesOf(way, 0, seeds);
        EXPECT_GE(timeline.launchesOn(1), seeds / 2);
        EXPECT_GE(timeline.launchesOn(2), seeds / 2);
        EXPECT_GE(timeline.count({"from device"}), seeds / 2);
        if (flags == forcedSplit) {
            EXPECT_GE(timeline.laterParts(), seeds);
            EXPECT_GE(timeline.count({"jcl_apply_changes"}), seeds / 2);
            EXPECT_GE(timeline.count({"jcl_combine_copy"}), seeds / 4);
        }
    }
}

} // namespace jcl::differential
