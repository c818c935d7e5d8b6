#include <jcl/icd/SplitBudget.h>

#include <jcl/icd/Session.h>
#include <jcl/plan/geometry/Footprint.h>

#include <utility>

namespace jcl::icd {
namespace {

constexpr double patience = 2; // seconds to wait for a first launch, which may have to compile

std::shared_ptr<const protocol::KernelCall> borrowed(const protocol::KernelCall& call) {
    return {std::shared_ptr<void>(), &call};
}

/// PoCL compiles a kernel for each size of work-group, and once more for ranges that are narrower than 65,536.
bool needsOtherCodeForChunks(const protocol::KernelCall& call, const plan::SplitOutlook& outlook) {
    return outlook.isOnCpu && (!call.range.hasGroup() || std::ranges::max(call.range.size) > UINT16_MAX);
}

/// PoCL keeps what it has compiled for later runs.
double shortestFirstSplit(const plan::SplitOutlook& outlook, bool needsOtherCode) {
    return tuning.shortestFirstSplit + (needsOtherCode && !outlook.hasSpread ? tuning.secondsToRecompile : 0);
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

bool SplitBudget::awaitsFirstTime(const protocol::KernelCall& call) const {
    const auto use = _kernels.find(call.signature->name);
    return use != _kernels.end() && use->second.needsTime && !use->second.waitedFor;
}

void SplitBudget::awaitFirstTime(const protocol::KernelCall& call, plan::SplitOutlook& outlook) {
    if (!awaitsFirstTime(call))
        return;
    outlook = theEngine().outlookOf(borrowed(call), patience);
    _kernels[call.signature->name].waitedFor = outlook.awaitsNoTime ? 0 : patience;
}

SplitBudget::Allowance SplitBudget::allowanceFor(const protocol::KernelCall& call, bool maySplit) {
    constexpr unsigned leastCount = 4; // one may be slow by chance, and buffers that take turns need one each
    KernelUse& use = _kernels[call.signature->name];
    const auto launches = static_cast<double>(++use.launches);
    const bool wasWorthSplitting = std::exchange(use.worthySeconds, 0) > 0;
    if (use.overhead->_count < leastCount && use.tooFewSeconds == 0)
        return {use.overhead, true, wasWorthSplitting, tuning.secondsToPrepare};
    const plan::SplitOutlook outlook = outlookFor(call);
    const double running = outlook.measuredSeconds > 0 ? outlook.measuredSeconds : use.waitedFor.value_or(0);
    const double staked = tuning.stake * launches * running;
    const double free = maySplit ? std::min(outlook.queuedSeconds, patience) : 0;
    const double seconds = std::max({tuning.secondsToPrepare, staked, free});
    return {use.overhead, running == 0 || use.overhead->_seconds <= staked + free, wasWorthSplitting,
            seconds >= 2 * use.tooFewSeconds ? seconds : 0};
}

void SplitBudget::ranOut(const protocol::KernelCall& call, Allowance& allowance) {
    KernelUse& use = _kernels[call.signature->name];
    use.tooFewSeconds = std::exchange(allowance.seconds, 0);
    use.needsTime = allowance.ranOut = true;
}

std::string SplitBudget::whyNotWorthIt(const protocol::KernelCall& parts, Launch launch, bool isBuilt) {
    auto& [rounds, followsData, outlook] = launch;
    KernelUse& use = _kernels[parts.signature->name];
    const auto mergedBytes = static_cast<double>(plan::workingCopyBytes(parts, parts.range));
    use.needsTime = use.needsTime || outlook.measuredSeconds == 0;
    rounds = std::max({rounds, outlook.measuredSeconds * outlook.roundsPerSecond, 1.0});
    const bool isLong = rounds >= tuning.leastRounds || outlook.hasProvedLong;
    if (!followsData && (!isLong || rounds < tuning.roundsPerMergedByte * mergedBytes))
        return mergedBytes > 0 ? "it seems too short to be worth merging several devices' results"
                               : "it seems too short to be worth splitting";
    const bool hasLoops = rounds >= 2 * static_cast<double>(parts.range.items());
    const double guess = (hasLoops ? tuning.loopSlowness : 1) * rounds / outlook.roundsPerSecond;
    use.worthySeconds = outlook.measuredSeconds > 0 ? outlook.measuredSeconds : guess;
    _busyUntil = std::max(_busyUntil, theEngine().seconds()) + use.worthySeconds;
    const bool isTooShort = use.launches == 1 &&
                            use.worthySeconds < shortestFirstSplit(outlook, needsOtherCodeForChunks(parts, outlook)) &&
                            !(followsData && !outlook.isOnOneDevice);
    if (!isTooShort && isBuilt && use.tooFewSeconds == 0) // the guess is enough to split it
        use.needsTime = false;
    return isTooShort ? "it is the first launch, and seems too short to be split at once" : "";
}

double SplitBudget::secondsBusy(const protocol::KernelCall& call) const {
    return std::max(_busyUntil - _kernels.at(call.signature->name).worthySeconds - theEngine().seconds(), 0.0);
}

bool SplitBudget::mayAwaitBuild(const protocol::KernelCall& call) const {
    const auto use = _kernels.find(call.signature->name);
    return use == _kernels.end() || use->second.launches < 2 || use->second.worthySeconds > 0;
}

bool mayRepayFirstSplit(const plan::SplitOutlook& outlook) {
    return (outlook.mostSaved >= tuning.clearSaving || Session::get().isJoining()) &&
           (outlook.measuredSeconds == 0 || outlook.measuredSeconds >= shortestFirstSplit(outlook, true));
}

} // namespace jcl::icd
