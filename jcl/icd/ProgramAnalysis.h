#pragma once

#include <jcl/icd/Program.h>
#include <jcl/icd/SplitBudget.h>
#include <jcl/icd/SplitBuild.h>
#include <jcl/protocol/KernelCall.h>

#include <atomic>
#include <chrono>
#include <future>
#include <mutex>

namespace jcl::access {
class Analysis;
class Inference;
} // namespace jcl::access

namespace jcl::engine {
class TaskHandle;
} // namespace jcl::engine

namespace jcl::icd {

/// What jclc proves of a built program, and the program's build for splitting. Thread-safe.
class ProgramAnalysis {
public:
    ProgramAnalysis(Source source, source::LineMap lines) : _source(std::move(source)), _lines(std::move(lines)) {}

    /// Runs jclc beside the vendors' compilers, if kernels may be split. Otherwise it runs when a launch needs it.
    void beginInference();

    /// Call once the program is built. Gets the build for splitting if that is free, or the history shows that even a
    /// first launch should split.
    void finishBuild();

    struct Circumstances {
        bool mayWait;               ///< For jclc, for a kernel's first time, or for the build for splitting.
        bool mayNarrowLater;        ///< The caller can follow a call that `awaitsFootprints` with `narrowBehind`.
        bool onSpreadData = false;  ///< A splittable launch has written one of the buffers.
        bool onSharedInput = false; ///< One of them is read-only, and several devices may read it.
    };
    /// After `MustWait`, the call has to be refined again. A call that `awaitsFootprints` is `Whole` for now.
    enum class Verdict : std::uint8_t { Whole, MaySplit, MustWait };

    /// Narrows the call's buffers to the bytes that it accesses, and lets the virtual device split it where that may
    /// pay.
    Verdict refine(protocol::KernelCall& call, const Device& device, Circumstances circumstances);

    /// Finds the footprints of a job that has started without them, so that the rest of it can split.
    void narrowBehind(std::shared_ptr<engine::TaskHandle> job, const protocol::KernelCall& call);

    /// While the result lives, the analysis counts one more launch that is enqueued and has yet to be refined.
    static std::shared_ptr<ProgramAnalysis> deferTo(const std::shared_ptr<ProgramAnalysis>& analysis);

private:
    using Analysis = std::shared_ptr<const access::Analysis>;

    void infer(bool isAwaited);
    bool awaitsInference(const protocol::KernelCall& call, const Device& device, bool maySplit);
    bool beginInChunks(protocol::KernelCall& call, const Device& device, const plan::SplitOutlook& outlook);
    std::shared_ptr<const access::Inference> inferenceOf(protocol::KernelCall& call, const Device& device,
                                                         SplitBudget::Allowance& allowance, std::uint64_t most,
                                                         bool cuts);
    void narrowWhole(protocol::KernelCall& call, const Device& device, SplitBudget::Allowance& allowance, bool infers);
    std::string split(protocol::KernelCall& call, const Device& device, SplitBudget::Allowance& allowance,
                      const std::optional<plan::SplitOutlook>& outlook, bool onSpreadData);

    const Source _source;
    const source::LineMap _lines;

    std::atomic<std::size_t> _deferred = 0;
    std::mutex _mutex;
    std::shared_future<Analysis> _analysis;
    double _firstNeeded = std::numeric_limits<double>::infinity(); // when a launch first lacked the analysis
    SplitBudget _budget;
    SplitBuild _splitBuild{_source};
};

} // namespace jcl::icd
