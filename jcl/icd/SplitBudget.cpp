#include <jcl/icd/SplitBudget.h>

#include <jcl/icd/Session.h>
#include <jcl/plan/geometry/Footprint.h>

#include <utility>

namespace jcl::icd {
namespace {

constexpr plan::Tuning tuning;

plan::SplitOutlook outlookFor(const protocol::KernelCall& call, double patience = 0) {
    return theEngine().outlookOf({std::shared_ptr<void>(), &call}, patience);
}

} // namespace

void SplitBudget::Overhead::add(double seconds) {
    constexpr double noticeableSeconds = 0.001;
    if (seconds < noticeableSeconds || theRounds() != nullptr) // the ranks' clocks differ
        return;
    ++_count;
    _seconds += seconds;
}

SplitBudget::Allowance SplitBudget::allowanceFor(const protocol::KernelCall& call) {
    constexpr unsigned leastCount = 4; // one may be slow by chance, and buffers that take turns need one each
    constexpr std::size_t mostSpread = 1024;
    ++_launches;
    _staying.clear();
    for (const protocol::CallArgument& argument : call.arguments)
        _staying.insert(_spread.extract(argument.access.buffer));
    if (_spread.size() > mostSpread)
        _spread.clear();
    KernelUse& use = _kernels[call.signature->name];
    const auto launches = static_cast<double>(++use.launches);
    const double running = use.overhead->_count >= leastCount ? outlookFor(call).measuredSeconds() : 0;
    return {use.overhead, running == 0 || use.overhead->_seconds <= tuning.stake * launches * running,
            std::exchange(use.worthySeconds, 0) > 0};
}

void SplitBudget::noteSpread(const protocol::KernelCall& parts) {
    for (const protocol::CallArgument& argument : parts.arguments) {
        const protocol::BufferAccess& access = argument.access;
        if (!argument.isBuffer())
            continue;
        if (plan::accessedBytes(access, parts.range, {0, parts.range.steps()}).empty()) { // it stays as it is
            if (!_staying.insert(access.buffer).second)
                _spread.insert(access.buffer);
        } else if (plan::isSliced(argument) && access.merging() == nullptr) {
            _spread.insert(access.buffer);
        } else {
            _staying.erase(access.buffer);
        }
    }
}

std::string SplitBudget::whyNotWorthIt(const protocol::KernelCall& call, const protocol::KernelCall& parts,
                                       double rounds, double patienceSeconds) {
    KernelUse& use = _kernels[call.signature->name];
    const auto mergedBytes = static_cast<double>(plan::workingCopyBytes(parts, parts.range));
    noteSpread(parts);
    // A program may enqueue all its launches before the first has ended. So a kernel's second launch waits a little for
    // the first one's time, while the device is busy anyway.
    plan::SplitOutlook outlook = outlookFor(call);
    if (use.launches == 2 && patienceSeconds > 0 && outlook.measuredSeconds() == 0)
        outlook = outlookFor(call, patienceSeconds);
    use.toCome = outlook.jobsToCome();
    rounds = std::max(rounds, outlook.measuredSeconds() * outlook.roundsPerSecond());
    if (rounds < std::max(tuning.leastRounds, tuning.roundsPerMergedByte * mergedBytes))
        return mergedBytes > 0 ? "it does too little work to be worth merging several devices' results"
                               : "it does too little work to be worth splitting";
    const double seconds = use.worthySeconds =
        outlook.measuredSeconds() > 0 ? outlook.measuredSeconds() : rounds / outlook.roundsPerSecond();
    _busyUntil = std::max(_busyUntil, theEngine().seconds()) + seconds;
    _savedSeconds += seconds * outlook.savedOf(seconds);
    _savedIfSpread += seconds * outlook.savedOf(seconds, _staying);
    _secondsToSpread = std::max(_secondsToSpread, outlook.secondsToSpread());
    return {};
}

bool SplitBudget::mayAwaitBuild(const protocol::KernelCall& call) const {
    const auto use = _kernels.find(call.signature->name);
    return use == _kernels.end() || use->second.launches < 2 ||
           (use->second.worthySeconds > 0 &&
            std::max(busySeconds(), 0.0) + use->second.worthySeconds > tuning.shortestBuild / 2);
}

double SplitBudget::savedSeconds(std::size_t enqueued) const {
    double remembered = 0;
    for (const auto& [name, use] : _kernels)
        remembered += tuning.trustInHistory * static_cast<double>(use.toCome);
    const double scale = 1 + (std::max(static_cast<double>(enqueued), remembered) / static_cast<double>(_launches));
    return std::max(scale * _savedSeconds, (scale * _savedIfSpread) - _secondsToSpread);
}

double SplitBudget::busySeconds() const {
    return _busyUntil - theEngine().seconds();
}

/// A launch that can split costs more than one as written, even if it then runs whole.
std::string_view SplitBudget::whyNoHelp(const protocol::KernelCall& call, bool onSpreadData, std::size_t more) {
    const plan::SplitOutlook outlook = outlookFor(call);
    if (outlook.savedOf(engine::Engine::forever) < tuning.margin)
        return "no other member is present and strong enough to add much";
    return onSpreadData || outlook.mayBet(more) ? ""
                                                : "its program has not run for long enough to repay spreading its data";
}

/// Waiting is free while the devices are busy. Otherwise it is a bet: a launch cannot be split once it runs, and it may
/// be the program's only one. With no footprints, all of its buffers also travel to its device.
bool SplitBudget::awaitsInference(const protocol::KernelCall& call, bool maySplit, double waited) {
    const plan::SplitOutlook outlook = outlookFor(call);
    return (maySplit && outlook.isBusy()) ||
           (waited < tuning.inferencePatience &&
            ((maySplit && outlook.savedOf(1) >= tuning.worthInference) || !outlook.isBestNear()));
}

} // namespace jcl::icd
