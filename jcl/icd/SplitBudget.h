#pragma once

#include <jcl/plan/policy/SplitOutlook.h>

#include <atomic>
#include <chrono>
#include <map>

namespace jcl::icd {

/// Decides what the driver may spend on splitting one program's kernels: inference for each new launch, and a second
/// build. Each must be repaid by the time that the kernels take. Not thread-safe.
class SplitBudget {
public:
    /// The client's noticeable times for one kernel's footprints. Thread-safe, since the planner narrows footprints
    /// too.
    class Overhead {
    public:
        template <class Work> auto time(Work work) {
            const auto began = std::chrono::steady_clock::now();
            auto result = work();
            add(std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
            return result;
        }

    private:
        friend SplitBudget;
        void add(double seconds);

        std::atomic<unsigned> _count = 0;
        std::atomic<double> _seconds = 0;
    };

    /// What the call's kernel may spend now.
    struct Allowance {
        std::shared_ptr<Overhead> overhead;
        bool infers;            ///< Whether new footprints are still worth finding.
        bool wasWorthSplitting; ///< The kernel's last launch.
    };
    /// Call once for each launch.
    Allowance allowanceFor(const protocol::KernelCall& call);

    /// Why the launch does not repay a split; empty if it does. `rounds` counts those of its innermost loops.
    /// `parts` is the call with its footprints. It may wait for `patienceSeconds` to learn the kernel's time.
    std::string whyNotWorthIt(const protocol::KernelCall& call, const protocol::KernelCall& parts, double rounds,
                              double patienceSeconds);

    /// Whether the launch may wait for its kernel's first time, or prove worth waiting for the build for splitting.
    [[nodiscard]] bool mayAwaitBuild(const protocol::KernelCall& call) const;

    /// What splitting would save on the launches so far, and on those to come: `enqueued` ones, or as the history says.
    [[nodiscard]] double savedSeconds(std::size_t enqueued) const;
    /// For how long those launches should yet keep the devices busy.
    [[nodiscard]] double busySeconds() const;

    /// Why the other members could add too little for a split to be worth looking into; empty if it is. `more` launches
    /// are enqueued behind this one.
    [[nodiscard]] static std::string_view whyNoHelp(const protocol::KernelCall& call, bool onSpreadData,
                                                    std::size_t more);

    /// Whether a launch on the virtual device should wait for `jclc`, if the program's launches have `waited` so long.
    [[nodiscard]] static bool awaitsInference(const protocol::KernelCall& call, bool maySplit, double waited);

private:
    struct KernelUse {
        std::shared_ptr<Overhead> overhead = std::make_shared<Overhead>();
        std::uint64_t launches = 0;
        std::uint64_t toCome = 0; // by the history
        double worthySeconds = 0; // of its last launch; 0 if that was not worth splitting
    };

    void noteSpread(const protocol::KernelCall& parts);

    std::map<std::string, KernelUse> _kernels;
    std::uint64_t _launches = 0;
    double _busyUntil = 0;    // by the engine's clock
    double _savedSeconds = 0; // if each launch had to move its buffers
    double _savedIfSpread = 0;
    double _secondsToSpread = 0;
    std::set<protocol::BufferId> _spread;  // the buffers whose last launch could have used them in slices
    std::set<protocol::BufferId> _staying; // those that the current launch would not have to move
};

} // namespace jcl::icd
