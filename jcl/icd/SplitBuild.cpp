#include <jcl/icd/SplitBuild.h>

#include <jcl/icd/BuildTimes.h>
#include <jcl/icd/Session.h>

#include <fmt/core.h>

#include <utility>

namespace jcl::icd {
namespace {

BuildTimes timesOf(const Source& program) {
    return {Session::get().inferenceCache(), program->id};
}

/// For how long all members but the busiest have computed.
double helpedSeconds() {
    double all = 0;
    double most = 0;
    for (const plan::Member& member : theEngine().members()) {
        all += member.total.busySeconds;
        most = std::max(most, member.total.busySeconds);
    }
    return all - most;
}

} // namespace

const Source& SplitBuild::source() {
    if (!_source)
        _source = detail::finished({.units = _written->units, .late = _written->late, .original = _written->id});
    return _source;
}

/// If it has been built before, the vendor probably has it as ready as it had the first build. If not, a CPU also stops
/// to compile each kernel at its first launch.
void SplitBuild::estimate() {
    constexpr double withFirstLaunches = 2;
    if (_seconds > 0)
        return;
    const bool isNew = timesOf(source()).longest() == 0;
    _seconds = std::max({plan::Tuning().shortestBuild, _firstSeconds, isNew ? timesOf(_written).longest() : 0});
    _costSeconds = (isNew ? withFirstLaunches : 1) * _seconds;
}

void SplitBuild::follow(double firstSeconds, bool mayBeNeeded) {
    _firstSeconds = firstSeconds;
    if (!mayBeNeeded)
        return;
    timesOf(_written).add(firstSeconds);
    _earlierCredit = timesOf(_written).credit();
    if (_earlierCredit == 0)
        return;
    estimate();
    _startedAhead = _earlierCredit >= _costSeconds;
    if (!_startedAhead)
        return;
    timesOf(_written).setCredit(_earlierCredit = 0); // this run may have less to do
    theEngine().buildBehind(source());
}

double SplitBuild::patienceSeconds() const {
    return _inUse ? 0 : 0.25 + std::min(3 * _firstSeconds, 2.0); // a first launch may have to compile
}

/// The idle members build before the busy one, which may then find the build in a cache that they share.
std::string SplitBuild::whyNotReady(double savedSeconds, double busySeconds) {
    constexpr double growth = 1.25; // of the savings, from one write of the credit to the next
    if (theRounds() != nullptr)     // the ranks' clocks differ
        return {};
    estimate();
    if (_inUse && countsSavings()) // the planner may have found that splitting the launches so far does not pay
        savedSeconds = std::min(savedSeconds, helpedSeconds() + std::max(busySeconds, 0.0));
    if (savedSeconds > std::max(_firstSeconds, growth * _creditedSeconds) && countsSavings())
        timesOf(_written).setCredit(_earlierCredit + (_creditedSeconds = savedSeconds));

    // A kernel that is split from its first launch on is never compiled whole, which takes about as long as its build.
    const bool isRepaid =
        _startedAhead ||
        savedSeconds >= std::max(_seconds, _costSeconds - (std::exchange(_hasLaunched, true) ? 0 : _firstSeconds));
    if (_inUse || (isRepaid && busySeconds > _seconds)) // then waiting for the build costs little
        return {};
    const bool idleAreReady = _startedAhead || (savedSeconds >= _seconds && theEngine().buildBehind(source(), true));
    if (!isRepaid)
        return "its program has not run for long enough to repay a build for splitting";
    return idleAreReady && theEngine().buildBehind(source()) ? "" : "its build for splitting was not ready";
}

std::string SplitBuild::apply(protocol::KernelCall& call, const Device& device) {
    if (!_inUse) {
        for (const auto& [member, build] : theEngine().buildOnBest(source())) {
            for (const auto& signature : build.signatures)
                _kernels.emplace(signature->name, signature);
        }
        if (theRounds() == nullptr)
            timesOf(source()).add(std::max(_firstSeconds, 0.001));
        _inUse = true;
    }
    const auto found = _kernels.find(call.signature->name);
    if (found == _kernels.end())
        return "its program does not build for splitting";
    const protocol::Signature& signature = *found->second;
    if (!signature.splitObstacle.empty())
        return signature.splitObstacle;
    std::uint64_t localBytes = signature.localBytes;
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        const protocol::Parameter& parameter = call.signature->parameters[i];
        localBytes += call.arguments[i].localBytes;
        if (parameter.space != signature.parameters.at(i).space)
            return fmt::format("the type of '{}' is not recognized in the build for splitting", parameter.name);
        if (parameter.space == protocol::Parameter::Space::Constant &&
            call.arguments[i].access.bufferBytes > device.info().maxConstantBytes)
            return fmt::format("'{}' exceeds the constant memory of some device", parameter.name);
    }
    if (localBytes > device.info().localMemoryBytes || call.range.groupItems() > signature.maxGroupSize)
        return "its work-group or its local memory is too large for the build for splitting";
    call.signature = found->second;
    call.source = _source;
    return {};
}

} // namespace jcl::icd
