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
    ++_launches;
    KernelUse& use = _kernels[call.signature->name];
    const auto launches = static_cast<double>(++use.launches);
    const double running =
        use.overhead->_count >= leastCount || use.tooFewSeconds > 0 ? outlookFor(call).measuredSeconds : 0;
    const double seconds = std::max(tuning.inferencePatience, tuning.stake * launches * running);
    return {use.overhead, running == 0 || use.overhead->_seconds <= tuning.stake * launches * running,
            std::exchange(use.worthySeconds, 0) > 0, seconds >= 2 * use.tooFewSeconds ? seconds : 0};
}

std::string SplitBudget::whyNotWorthIt(const protocol::KernelCall& parts, Launch launch, double patienceSeconds) {
    auto& [rounds, followsData, outlook] = launch;
    KernelUse& use = _kernels[parts.signature->name];
    const auto mergedBytes = static_cast<double>(plan::workingCopyBytes(parts, parts.range));
    // A program may enqueue all its launches before the first has ended. So a kernel's second launch waits a little for
    // the first one's time, while the device is busy anyway.
    if (use.launches == 2 && outlook.measuredSeconds == 0)
        outlook = theEngine().outlookOf(borrowed(parts), &plan::SplitOutlook::awaitsNoTime, patienceSeconds);
    use.toCome = outlook.jobsToCome;
    rounds = std::max({rounds, outlook.measuredSeconds * outlook.roundsPerSecond, 1.0});
    if (!followsData && rounds < std::max(tuning.leastRounds, tuning.roundsPerMergedByte * mergedBytes))
        return mergedBytes > 0 ? "it does too little work to be worth merging several devices' results"
                               : "it does too little work to be worth splitting";
    const bool hasLoops = rounds >= 2 * static_cast<double>(parts.range.items());
    const double guess = (hasLoops ? tuning.loopSlowness : 1) * rounds / outlook.roundsPerSecond;
    use.worthySeconds = outlook.measuredSeconds > 0 ? outlook.measuredSeconds : guess;
    _busyUntil = std::max(_busyUntil, theEngine().seconds()) + use.worthySeconds;
    return {};
}

/// A loop is priced again whenever its time has doubled.
void SplitBudget::price(const protocol::KernelCall& parts, const KernelUse& use, std::size_t enqueued) {
    if (use.launches == 1) { // it may be the only one, so it may lose a little of its time to learn who could help
        const double until = theEngine().seconds() + (tuning.stake * use.worthySeconds);
        Session::get().awaitJoining(tuning.stake * use.worthySeconds);
        theEngine().outlookOf(borrowed(parts), &plan::SplitOutlook::knowsLinks, until - theEngine().seconds());
    }
    const double since = _busyUntil - _pricedAt;
    if (tuning.reviewShare * since < _gain.ownSeconds ||
        (_gain.isOfLoop && use.launches > 1 && since < _worthySeconds / 2))
        return;
    _gain = theEngine().gainOf(borrowed(parts), use.worthySeconds, static_cast<double>((2 * use.launches) + enqueued));
    _pricedAt = _busyUntil;
}

/// A short kernel on spread data gets an equal share of its loop's gain, since the loop cannot gain without it.
SplitBudget::Savings SplitBudget::savingsWith(const protocol::KernelCall& parts, bool followsData,
                                              std::size_t enqueued) {
    const KernelUse& use = _kernels[parts.signature->name];
    _worthySeconds += use.worthySeconds;
    price(parts, use, enqueued);
    const double own = std::max(_gain.fraction * use.worthySeconds, followsData ? _gain.secondsPerJob : 0);
    const double toCome = _worthySeconds * std::max(static_cast<double>(enqueued) / static_cast<double>(_launches),
                                                    tuning.trustInHistory * static_cast<double>(use.toCome) /
                                                        static_cast<double>(use.launches));
    const double certain = own + (_gain.fraction * toCome) - _gain.outlay;
    return {std::exchange(_savedSeconds, _savedSeconds + own) + certain, std::max(certain, 0.0), busySeconds(),
            _gain.fraction >= tuning.margin};
}

bool SplitBudget::mayAwaitBuild(const protocol::KernelCall& call) const {
    const auto use = _kernels.find(call.signature->name);
    return use == _kernels.end() || use->second.launches < 2 ||
           (use->second.worthySeconds > 0 && busySeconds() + use->second.worthySeconds > tuning.shortestBuild / 2);
}

double SplitBudget::busySeconds() const {
    return std::max(_busyUntil - theEngine().seconds(), 0.0);
}

/// Waiting is free while the devices are busy. Otherwise it is a small bet: a launch cannot be split once it runs, and
/// it may be the program's only one. With no footprints, all of its buffers also travel to its device.
bool SplitBudget::awaitsInference(const protocol::KernelCall& call, bool maySplit, double waited) {
    const plan::SplitOutlook outlook = outlookFor(call);
    const bool mayGain = outlook.mostSaved >= tuning.worthInference || !Session::get().awaitJoining(0);
    return (maySplit && (outlook.isBusy || (mayGain && waited < tuning.inferencePatience))) ||
           waited < outlook.secondsToBest;
}

} // namespace jcl::icd
