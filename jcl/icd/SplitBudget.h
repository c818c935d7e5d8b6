#pragma once

#include <jcl/plan/policy/SplitOutlook.h>

#include <atomic>
#include <chrono>
#include <map>
#include <optional>

namespace jcl::icd {

inline constexpr plan::Tuning tuning;

plan::SplitOutlook outlookFor(const protocol::KernelCall& call);

/// Whether a launch may be so long, and the other members so strong, that it should split even if it is the only one.
bool mayRepayFirstSplit(const plan::SplitOutlook& outlook);

/// Decides which launches of one program are worth splitting, and what the driver may spend on preparing them for it.
/// Not thread-safe.
class SplitBudget {
public:
    /// The client's noticeable times for one kernel's footprints. Thread-safe, since some are found behind the program.
    class Overhead {
    public:
        template <class Work> void time(const Work& work) {
            const auto began = std::chrono::steady_clock::now();
            work();
            add(std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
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
        double seconds; ///< For this launch's footprints, if it need not have them. 0 if that has proved too little.
        bool ranOut = false; ///< In this very launch.
    };
    /// Call once for each launch. One that `maySplit` may also take the time for which earlier ones keep devices busy.
    Allowance allowanceFor(const protocol::KernelCall& call, bool maySplit);
    /// Tells that the seconds of the allowance were not enough.
    void ranOut(const protocol::KernelCall& call, Allowance& allowance);

    /// A program may enqueue all its launches before the first has ended. So once a launch has stayed whole for want of
    /// its kernel's time, the next waits a little for that, while the device is busy anyway.
    void awaitFirstTime(const protocol::KernelCall& call, plan::SplitOutlook& outlook);
    [[nodiscard]] bool awaitsFirstTime(const protocol::KernelCall& call) const;

    struct Launch {
        double rounds;    ///< Of its innermost loops.
        bool followsData; ///< Splitting it would spare gathering its data, however little it does.
        plan::SplitOutlook outlook;
    };
    /// Why the launch does too little to be split; empty if it does enough. `parts` is the call as it would be split.
    /// It `isBuilt` if the build for splitting is in use.
    std::string whyNotWorthIt(const protocol::KernelCall& parts, Launch launch, bool isBuilt);

    /// For how long earlier launches keep the devices busy, ahead of the last one, which is worth splitting.
    [[nodiscard]] double secondsBusy(const protocol::KernelCall& call) const;

    /// Whether the launch may prove worth waiting for the build for splitting.
    [[nodiscard]] bool mayAwaitBuild(const protocol::KernelCall& call) const;

private:
    struct KernelUse {
        std::shared_ptr<Overhead> overhead = std::make_shared<Overhead>();
        std::uint64_t launches = 0;
        double tooFewSeconds = 0; // to find its footprints
        bool needsTime = false;
        std::optional<double> waitedFor = {}; // its first time: the seconds, if in vain, or else 0
        double worthySeconds = 0;             // of its last launch; 0 if that was not worth splitting
    };

    std::map<std::string, KernelUse> _kernels;
    double _busyUntil = 0; // by the engine's clock, with the launches that were worth splitting
};

} // namespace jcl::icd
