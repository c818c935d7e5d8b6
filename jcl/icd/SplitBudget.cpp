#include <jcl/icd/SplitBudget.h>

#include <jcl/icd/Session.h>
#include <jcl/plan/geometry/Footprint.h>

#include <utility>

namespace jcl::icd {
namespace {

std::shared_ptr<const protocol::KernelCall> borrowed(const protocol::KernelCall& call) {
    return {std::shared_ptr<void>(), &call};
}

} // namespace

plan::SplitOutlook outlookFor(const protocol::KernelCall& call) {
    return theEngine().outlookOf(borrowed(call));
}

void SplitBudget::Overhead::add(double seconds) {
    constexpr double noticeableSeconds = 0.001;
    if (seconds < noticeableSeconds || theRounds() != nullptr) // the ranks' clocks differ
        return;
    ++_count;
    _seconds += seconds;
}

SplitBudget::Allowance SplitBudget::allowanceFor(const protocol::KernelCall& call) {
    constexpr unsigned leastCount = 4; // one may be slow by chance, and buffers that take turns need one each
    KernelUse& use = _kernels[call.signature->name];
    const auto launches = static_cast<double>(++use.launches);
    const double running =
        use.overhead->_count >= leastCount || use.tooFewSeconds > 0 ? outlookFor(call).measuredSeconds : 0;
    const double seconds = std::max(tuning.inferencePatience, tuning.stake * launches * running);
    return {use.overhead, running == 0 || use.overhead->_seconds <= tuning.stake * launches * running,
            std::exchange(use.worthySeconds, 0) > 0, seconds >= 2 * use.tooFewSeconds ? seconds : 0};
}

std::string SplitBudget::whyNotWorthIt(const protocol::KernelCall& parts, Launch launch, bool mayWait) {
    constexpr double patience = 2; // seconds; the first launch may have to compile
    auto& [rounds, followsData, outlook] = launch;
    KernelUse& use = _kernels[parts.signature->name];
    const auto mergedBytes = static_cast<double>(plan::workingCopyBytes(parts, parts.range));
    // A program may enqueue all its launches before the first has ended. So a kernel's second launch waits a little for
    // the first one's time, while the device is busy anyway.
    if (mayWait && use.launches == 2 && outlook.measuredSeconds == 0)
        outlook = theEngine().outlookOf(borrowed(parts), patience);
    rounds = std::max({rounds, outlook.measuredSeconds * outlook.roundsPerSecond, 1.0});
    if (!followsData && rounds < std::max(tuning.leastRounds, tuning.roundsPerMergedByte * mergedBytes))
        return mergedBytes > 0 ? "it seems too short to be worth merging several devices' results"
                               : "it seems too short to be worth splitting";
    const bool hasLoops = rounds >= 2 * static_cast<double>(parts.range.items());
    const double guess = (hasLoops ? tuning.loopSlowness : 1) * rounds / outlook.roundsPerSecond;
    use.worthySeconds = outlook.measuredSeconds > 0 ? outlook.measuredSeconds : guess;
    _busyUntil = std::max(_busyUntil, theEngine().seconds()) + use.worthySeconds;
    if (use.launches > 1 || (followsData && !outlook.isOnOneDevice))
        return {};
    if (use.worthySeconds < tuning.shortestFirstSplit)
        return "it is the first launch, and seems too short to be split at once";
    Session::get().awaitJoining(tuning.stake * use.worthySeconds); // it may be the only launch
    return {};
}

/// Waiting is free while earlier launches keep the devices busy. A first launch may be the only one, and so also waits
/// for as long as it could gain.
double SplitBudget::patienceForBuild(const protocol::KernelCall& parts) const {
    const KernelUse& use = _kernels.at(parts.signature->name);
    return std::max(_busyUntil - use.worthySeconds - theEngine().seconds(), 0.0) +
           (use.launches == 1 ? outlookFor(parts).mostSaved * use.worthySeconds : 0);
}

bool SplitBudget::mayAwaitBuild(const protocol::KernelCall& call) const {
    const auto use = _kernels.find(call.signature->name);
    return use == _kernels.end() || use->second.launches < 2 || use->second.worthySeconds > 0;
}

/// Waiting is free while the devices are busy. Otherwise it is a small bet: a launch cannot be split once it runs, and
/// it may be the program's only one. With no footprints, all of its buffers also travel to its device.
bool SplitBudget::awaitsInference(const protocol::KernelCall& call, bool maySplit, double waited) {
    const plan::SplitOutlook outlook = outlookFor(call);
    const bool mayGain = outlook.mostSaved >= tuning.worthInference || Session::get().isJoining();
    return (maySplit && (outlook.isBusy || (mayGain && waited < tuning.inferencePatience))) ||
           waited < outlook.secondsToBest;
}

} // namespace jcl::icd
