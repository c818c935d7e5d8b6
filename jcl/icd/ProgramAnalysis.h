#pragma once

#include <jcl/icd/Program.h>
#include <jcl/plan/policy/SplitOutlook.h>
#include <jcl/protocol/KernelCall.h>

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>

namespace jcl::access {
class Analysis;
} // namespace jcl::access

namespace jcl::icd {

/// What jclc proves of a built program, and a second build of the program for splitting. Thread-safe.
class ProgramAnalysis : public std::enable_shared_from_this<ProgramAnalysis> {
public:
    ProgramAnalysis(Source source, source::LineMap lines) : _source(std::move(source)), _lines(std::move(lines)) {}

    /// Runs jclc beside the vendors' compilers, if kernels may be split. Otherwise it runs when a launch needs it.
    void beginInference();

    /// Tells how long the program took to build, which the build for splitting will about take again.
    void built(std::chrono::duration<double> time);

    /// Narrows the call's buffers to the bytes that it accesses, and lets the virtual device split it where that may
    /// pay. `onSpreadData`: a split kernel has written one of the buffers. `onSharedInput`: one of them is read-only,
    /// and several devices may read it. Returns whether the call may be split.
    bool refine(protocol::KernelCall& call, const Device& device, bool onSpreadData, bool onSharedInput);

private:
    /// The times that the planner has bounded a kernel's reads by new values of its indices, and taken long for it.
    struct Narrowings {
        std::atomic<unsigned> count = 0;
        std::atomic<double> seconds = 0;
    };
    struct KernelUse {
        std::shared_ptr<Narrowings> narrowings = std::make_shared<Narrowings>();
        std::uint64_t indirectLaunches = 0;
        std::uint64_t launches = 0;     // that could split
        bool wasWorthSplitting = false; // the last launch
        unsigned slowInferences = 0;    // that took long beside the kernel itself
    };

    void infer();
    [[nodiscard]] bool maySplitLater() const;
    std::uint64_t mostInferences(const std::string& kernel);
    void timeInference(const protocol::KernelCall& call, std::chrono::steady_clock::time_point began);
    std::shared_ptr<const protocol::Indirection> ifWorthIt(const protocol::KernelCall& call,
                                                           std::shared_ptr<const protocol::Indirection> indirection);
    double splitBuildSeconds();
    plan::SplitOutlook outlookOf(const protocol::KernelCall& call);
    std::string whyNotWorthIt(const protocol::KernelCall& call, double rounds, double mergedBytes);
    const Source& splitSource();
    std::string split(protocol::KernelCall& call, const Device& device, bool onSpreadData);
    std::string useSplitBuild(protocol::KernelCall& call, const Device& device);

    const Source _source;
    const source::LineMap _lines;
    std::atomic<double> _buildSeconds = 0;
    std::mutex _mutex;
    std::shared_ptr<const access::Analysis> _analysis;
    double _busyUntil = 0;    // by the engine's clock: when the launches that were worth splitting should end
    double _savedSeconds = 0; // what splitting would have saved those
    std::optional<double> _splitBuildSeconds;
    Source _splitSource;
    bool _splitBuilt = false;
    std::map<std::string, std::shared_ptr<const protocol::Signature>> _splitKernels;
    std::map<std::string, KernelUse> _kernels;
};

} // namespace jcl::icd
