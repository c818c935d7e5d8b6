#include <jcl/icd/SplitBuild.h>

#include <jcl/icd/Session.h>
#include <jcl/plan/policy/RunTimes.h>

#include <fmt/core.h>

#include <utility>

namespace jcl::icd {
namespace {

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

BuildRecord& SplitBuild::record() {
    if (!_record) {
        const auto powerOf = [](const plan::Member& member) { return plan::powerOf(member.info, UINT64_MAX); };
        const protocol::DeviceInfo best = std::ranges::max(theEngine().members(), {}, powerOf).info;
        _cores = best.type == DeviceType::Cpu ? std::max<std::uint64_t>(best.computeUnits, 1) : 0;
        _longestSeconds = _record.emplace(Session::get().inferenceCache(), _written->id).longestSeconds;
    }
    return *_record;
}

/// The time of a build that has never run. Only a member that makes it shows whether the vendor has it all the same.
double SplitBuild::newSeconds() const {
    return std::max(_longestSeconds, _isTimed || _cores == 0 ? 0 : tuning.newBuild);
}

/// A CPU builds on one of the cores that compute, and then stops for about as long again to compile the new kernels at
/// their first launches.
SplitBuild::Cost SplitBuild::cost() const {
    const BuildRecord& known = _record.value();
    const double seconds = std::max(known.wasSplit ? _firstSeconds : newSeconds(), tuning.shortestBuild);
    if (_cores == 0)
        return {seconds, 0};
    const double stops = known.wasSplit || seconds < tuning.cachedBuild ? 0 : seconds;
    const bool sharesCache = _isTimed && theEngine().isAllNear();
    const double building = sharesCache ? std::min(seconds, tuning.cachedBuild) : seconds;
    return {building + stops, (building / static_cast<double>(_cores)) + stops};
}

/// A build that outlasts this run is taken for a new one, since a later run would find it in the idle member's cache.
void SplitBuild::startOnIdleMembers() {
    const std::optional<double> seconds = theEngine().buildBehind(source(), true);
    _isTimed = seconds.has_value();
    _longestSeconds = std::max(_longestSeconds, seconds.value_or(0));
    if (std::exchange(record().longestSeconds, newSeconds()) != newSeconds())
        record().save();
}

bool SplitBuild::countsSavings() const {
    constexpr double reserve = 3; // the next run's first build may take longer
    return _record && _recordedSeconds < reserve * cost().ifAwaited;
}

void SplitBuild::noteSavings(const SplitBudget::Savings& savings) {
    constexpr double growth = 1.25; // from one write of the record to the next
    double seconds = savings.all;
    if (_inUse && countsSavings()) // the planner may have found that splitting the launches so far does not pay
        seconds = std::min(seconds, helpedSeconds() + savings.busySeconds);
    if (countsSavings() && seconds > std::max(tuning.shortestBuild, growth * _recordedSeconds)) {
        record().savedSeconds = _recordedSeconds = seconds;
        record().save();
    }
}

/// A run that is too short to repay the build makes it only once its loss is small beside all the runs before.
void SplitBuild::follow(double firstSeconds, bool mayBeNeeded) {
    _firstSeconds = firstSeconds;
    if (!mayBeNeeded && firstSeconds < tuning.cachedBuild)
        return;
    BuildRecord& known = record();
    const BuildRecord before = known;
    known.longestSeconds = _longestSeconds = std::max(_longestSeconds, firstSeconds);
    if (mayBeNeeded) {
        const double last = std::exchange(known.savedSeconds, 0); // this run may have less to do
        known.earlierSeconds = known.wasSplit ? 0 : known.earlierSeconds + last;
        _isStarted = last + (tuning.stake * known.earlierSeconds) >= cost().ifAwaited;
    }
    if (known != before)
        known.save();
    if (_isStarted)
        theEngine().buildBehind(source(), false);
}

double SplitBuild::patienceSeconds() const {
    return _inUse ? 0 : 0.25 + std::min(3 * _firstSeconds, 2.0); // a first launch may have to compile
}

/// The idle members build first, which costs the program nothing and shows what the busy one would lose.
std::string SplitBuild::whyNotReady(SplitBudget::Savings savings, bool merges) {
    const bool isPromising = savings.all >= std::max(_firstSeconds, tuning.shortestBuild);
    if (!record().wasSplit && merges && newSeconds() >= tuning.cachedBuild) { // that takes a program too, likely as new
        savings.all -= cost().ifAwaited;
        savings.certain = std::max(savings.certain - cost().ifAwaited, 0.0);
    }
    noteSavings(savings);
    if (_inUse || (savings.certain >= cost().ifAwaited && savings.busySeconds > cost().ifAwaited))
        return {};
    if (!_isTimed && !_isStarted && isPromising)
        startOnIdleMembers();
    const double loss = cost().ifBehind - savings.certain; // should the program end after what is enqueued
    _isStarted = _isStarted || (_isTimed && savings.all >= cost().ifBehind &&
                                loss <= std::max(tuning.cachedBuild, tuning.stake * theEngine().seconds()));
    if (!_isStarted)
        return savings.gains ? "its program has not run for long enough to repay a build for splitting"
                             : "splitting it would cost more in transfers than it saves";
    const bool isReady = theEngine().buildBehind(source(), false).has_value();
    return isReady || savings.busySeconds > cost().ifAwaited ? "" : "its build for splitting was not ready";
}

void SplitBuild::anticipate(protocol::KernelCall& call) {
    std::shared_ptr<const protocol::Signature>& assumed = _assumed[call.signature->name];
    if (!assumed) {
        auto signature = std::make_shared<protocol::Signature>(*call.signature);
        signature->splitObstacle.clear();
        assumed = std::move(signature);
    }
    call.signature = assumed;
    call.source = source();
}

std::string SplitBuild::apply(protocol::KernelCall& call, const Device& device) {
    if (!_inUse) {
        for (const auto& [member, build] : theEngine().buildOnBest(source())) {
            for (const auto& signature : build.signatures)
                _kernels.emplace(signature->name, signature);
        }
        if (theRounds() == nullptr && !std::exchange(record().wasSplit, true))
            record().save();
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
    return {};
}

} // namespace jcl::icd
