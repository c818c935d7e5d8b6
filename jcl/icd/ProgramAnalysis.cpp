#include <jcl/icd/ProgramAnalysis.h>

#include <jcl/access/Analysis.h>
#include <jcl/api/Analyze.h>
#include <jcl/icd/Session.h>
#include <jcl/icd/SplitCall.h>
#include <jcl/plan/geometry/Footprint.h>
#include <jcl/system/Clock.h>

namespace jcl::icd {
namespace {

using protocol::CallArgument;
using protocol::KernelCall;

constexpr double secondsBehind = 1; // for one call's footprints, which hold up other programs' inference

/// Whether the call must wait for its inference however long that takes.
bool needsFootprints(const KernelCall& call, const Device& device) {
    std::uint64_t bytes = 0; // with no footprints, all of them must fit on one device
    for (const CallArgument& argument : call.arguments)
        bytes += argument.access.bufferBytes;
    return !device.isVirtual() || Session::get().splitting() == Session::Splitting::Always || theRounds() != nullptr ||
           bytes > device.info().maxAllocationBytes / 4;
}

access::Deadline deadlineIn(double seconds) {
    return std::chrono::steady_clock::now() +
           std::chrono::ceil<std::chrono::microseconds>(std::chrono::duration<double>(seconds));
}

/// Runs work behind the program, and counts its time against the allowance's kernel.
access::Analysis::Behind behind(const SplitBudget::Allowance& allowance) {
    return [overhead = allowance.overhead](std::function<void()> work) {
        Session::get().runBehind([overhead, work = std::move(work)] { overhead->time(work); });
    };
}

/// The call with its footprints along its present cut, or else with the reason why it stays whole.
KernelCall narrowed(KernelCall call, const access::Analysis& analysis) {
    const std::string& kernel = call.signature->name;
    call.awaitsFootprints = false;
    KernelCall parts = call;
    parts.whyWhole.clear();
    try {
        const auto inference = analysis.infer(kernel, parts, UINT64_MAX, deadlineIn(secondsBehind));
        call.whyWhole = inference ? declareForSplitting(*inference, parts) : analysis.whyUnknown(kernel);
    } catch (const access::TimedOut&) {
        call.whyWhole = "finding what it touches takes too long";
    }
    if (call.whyWhole.empty())
        call.whyWhole = plan::splitObstacle(parts);
    return call.whyWhole.empty() ? parts : call;
}

} // namespace

void ProgramAnalysis::infer(bool isAwaited) {
    if (_analysis.valid())
        return;
    const auto task = std::make_shared<std::packaged_task<Analysis()>>([source = _source, lines = _lines, isAwaited] {
        const protocol::ProgramSource::Unit& unit = source->units.front();
        return detail::analysisOf(detail::textsOf(unit), unit.options, lines, Session::get().inferenceCache(),
                                  isAwaited);
    });
    _analysis = task->get_future();
    Session::get().runBehind([task] { (*task)(); });
}

void ProgramAnalysis::beginInference() {
    const std::lock_guard lock(_mutex);
    if (_source->maySplit && theRounds() == nullptr && (Session::get().isJoining() || theEngine().present().size() > 1))
        infer(Session::get().splitting() == Session::Splitting::Always);
}

void ProgramAnalysis::finishBuild() {
    constexpr double longestRoundTrip = 0.1; // a CPU has the build already, and need only say so
    const std::lock_guard lock(_mutex);
    if (!_analysis.valid())
        return;
    if (const plan::SplitOutlook outlook = theEngine().outlookOf(_source->id); outlook.isOnCpu)
        _splitBuild.becomesReady(longestRoundTrip);
    else if (outlook.measuredSeconds > 0 && mayRepayFirstSplit(outlook))
        _splitBuild.becomesReady(tuning.clearSaving * outlook.measuredSeconds);
}

std::shared_ptr<ProgramAnalysis> ProgramAnalysis::deferTo(const std::shared_ptr<ProgramAnalysis>& analysis) {
    ++analysis->_deferred;
    return {analysis.get(), [analysis](ProgramAnalysis*) { --analysis->_deferred; }};
}

/// Whether the launch should go on waiting for jclc. That is free while the devices are busy.
bool ProgramAnalysis::awaitsInference(const KernelCall& call, const Device& device, bool maySplit) {
    const double now = system::steadySeconds();
    const double waited = now - (_firstNeeded = std::min(_firstNeeded, now));
    return needsFootprints(call, device) || waited < tuning.secondsToPrepare || (maySplit && outlookFor(call).isBusy);
}

/// A launch cannot be split once it runs, and may be the program's only one. So one whose footprints are late runs in
/// chunks meanwhile, if the build for that is there. Only the first build keeps printed output in order.
bool ProgramAnalysis::beginInChunks(KernelCall& call, const Device& device, const plan::SplitOutlook& outlook) {
    if (_source->traits.prints || !mayRepayFirstSplit(outlook) || !_splitBuild.isStarted() ||
        !_splitBuild.becomesReady(0))
        return false;
    const auto chunked = protocol::makePooled<KernelCall>(call);
    fixGroup(chunked, device);
    if (!_splitBuild.apply(*chunked, device).empty())
        return false;
    chunked->awaitsFootprints = chunked->yields = true;
    call = std::move(*chunked);
    return true;
}

void ProgramAnalysis::narrowBehind(std::shared_ptr<engine::TaskHandle> job, const KernelCall& call) {
    Session::get().runBehind([analysis = _analysis, job = std::move(job), call] {
        if (!job->reached(engine::TaskHandle::Stage::Ended))
            theEngine().narrow(*job, std::make_shared<KernelCall>(narrowed(call, *analysis.get())));
    });
}

/// The call's inference, or null. If it `cuts`, the call gets the best dimension to cut.
std::shared_ptr<const access::Inference> ProgramAnalysis::inferenceOf(KernelCall& call, const Device& device,
                                                                      SplitBudget::Allowance& allowance,
                                                                      std::uint64_t most, bool cuts) {
    access::Deadline deadline;
    if (!needsFootprints(call, device)) {
        deadline = deadlineIn(allowance.seconds);
        most = allowance.seconds > 0 ? most : 0;
    }
    const auto find = [cuts](const access::Analysis& analysis, KernelCall& one, std::uint64_t limit,
                             access::Deadline by) {
        return cuts ? analysis.cutAndInfer(one.signature->name, one, limit, by)
                    : analysis.infer(one.signature->name, one, limit, by);
    };
    std::shared_ptr<const access::Inference> inference;
    try {
        allowance.overhead->time([&] { inference = find(*_analysis.get(), call, most, deadline); });
    } catch (const access::TimedOut&) {
        _budget.ranOut(call, allowance);
        behind(allowance)([find, analysis = _analysis.get(), again = call]() mutable { // for later launches like it
            try {
                std::ignore = find(*analysis, again, UINT64_MAX, deadlineIn(secondsBehind));
            } catch (const access::TimedOut&) { // NOLINT(bugprone-empty-catch): they stay whole
            }
        });
    }
    return inference;
}

ProgramAnalysis::Verdict ProgramAnalysis::refine(KernelCall& call, const Device& device, Circumstances circumstances) {
    constexpr std::uint64_t largeBytes = 256 << 10;
    Session& session = Session::get();
    std::string_view obstacle = generalObstacle(call, device);
    std::optional<plan::SplitOutlook> outlook;
    SplitThrottle::Launch launch{};
    if (obstacle.empty() && session.splitting() != Session::Splitting::Always) {
        launch = {plan::hashOfKernel(call.signature->name) ^ _source->id.value, call.range.items(),
                  system::steadySeconds()};
        if (session.throttle.skips(launch))
            obstacle = "its loop gains too little to repay weighing a split for every launch";
        else if (outlook.emplace(outlookFor(call)).mostSaved < tuning.margin && !session.isJoining())
            obstacle = "no other member is present and strong enough to add much";
    }
    const bool maySplit = obstacle.empty();
    const bool mayBegin = maySplit && outlook && circumstances.mayNarrowLater && !circumstances.onSpreadData;
    call.expectsDevices = maySplit && session.isJoining();
    if (session.reports())
        call.whyWhole = obstacle;
    const auto isLarge = [](const CallArgument& argument) { return argument.access.bufferBytes >= largeBytes; };
    const bool narrows = maySplit || std::ranges::any_of(call.arguments, isLarge);
    if (session.inferenceCache().empty() || _source->form != protocol::ProgramSource::Form::Built ||
        (!narrows && !circumstances.onSharedInput))
        return Verdict::Whole;

    if (!circumstances.mayWait && _deferred > 0) // another queue's launch may hold the lock while it waits
        return Verdict::MustWait;
    const std::lock_guard lock(_mutex);
    infer(needsFootprints(call, device));
    while (_analysis.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
        if (!awaitsInference(call, device, maySplit)) {
            call.whyWhole = maySplit ? "its inference had not ended" : call.whyWhole;
            if (mayBegin)
                beginInChunks(call, device, *outlook);
            return Verdict::Whole;
        }
        if (!circumstances.mayWait)
            return Verdict::MustWait;
        _analysis.wait_for(std::chrono::milliseconds(1));
    }
    const bool lacksTime = maySplit && outlook && outlook->measuredSeconds == 0;
    if (!circumstances.mayWait && ((maySplit && !_splitBuild.isInUse() && _budget.mayAwaitBuild(call)) ||
                                   (lacksTime && _budget.awaitsFirstTime(call))))
        return Verdict::MustWait;
    if (lacksTime)
        _budget.awaitFirstTime(call, *outlook);
    SplitBudget::Allowance allowance = _budget.allowanceFor(call, maySplit);
    if (maySplit) {
        call.whyWhole = split(call, device, allowance, outlook, circumstances.onSpreadData);
        if (outlook && theRounds() == nullptr) // the ranks' clocks differ
            session.throttle.add(launch, {outlook->isBusy ? 0 : system::steadySeconds() - launch.now,
                                          outlook->measuredSeconds, outlook->mostSaved, outlook->isOnOneDevice});
        if (call.whyWhole.empty())
            return Verdict::MaySplit;
        if (mayBegin && allowance.ranOut && beginInChunks(call, device, *outlook))
            return Verdict::Whole;
    }
    narrowWhole(call, device, allowance, narrows);
    return Verdict::Whole;
}

/// Declares the call's footprints if it `infers` and may, and otherwise only the buffers that its kernel never writes.
void ProgramAnalysis::narrowWhole(KernelCall& call, const Device& device, SplitBudget::Allowance& allowance,
                                  bool infers) {
    const std::uint64_t most = allowance.infers ? access::Analysis::manyInferences : 0;
    if (const auto inference = infers ? inferenceOf(call, device, allowance, most, false) : nullptr)
        return declareAll(*inference, call);
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        if (_analysis.get()->onlyReads(call.signature->name, i))
            call.arguments[i].access.mode = protocol::AccessMode::In;
    }
}

/// Makes the call splittable, or says why not. A small call is split only if it is `onSpreadData`. With no `outlook`,
/// every call is.
std::string ProgramAnalysis::split(KernelCall& call, const Device& device, SplitBudget::Allowance& allowance,
                                   const std::optional<plan::SplitOutlook>& outlook, bool onSpreadData) {
    const access::Analysis& analysis = *_analysis.get();
    const bool always = !outlook;
    const std::string& kernel = call.signature->name;
    const auto candidate = protocol::makePooled<KernelCall>(call);
    if (!call.range.hasGroup() && analysis.observesGroup(kernel))
        fixGroup(candidate, device);
    const bool isUnlimited =
        always || onSpreadData || (allowance.infers && (allowance.wasWorthSplitting || outlook->hasProvedLong));
    const std::uint64_t most = isUnlimited ? UINT64_MAX : allowance.infers ? access::Analysis::manyInferences : 0;
    const auto inference = inferenceOf(*candidate, device, allowance, most, true);
    if (!inference && allowance.seconds == 0)
        return "it has not run for long enough to repay finding what it touches";
    if (const std::string unknown = inference ? "" : analysis.whyUnknown(kernel); !inference)
        return unknown.empty()
                   ? "its arguments keep changing, and it is too short to repay finding what each launch touches"
                   : unknown;
    if (candidate->range.steps() <= candidate->range.groupSteps())
        return "it has one work-group";
    std::string obstacle = declareForSplitting(*inference, *candidate);
    if (!obstacle.empty())
        return obstacle;
    const bool followsData = onSpreadData && plan::workingCopyBytes(*candidate, candidate->range) == 0;
    if (outlook && !(followsData && _splitBuild.isInUse())) {
        obstacle =
            _budget.whyNotWorthIt(*candidate, {inference->effort(), followsData, *outlook}, _splitBuild.isInUse());
        if (!obstacle.empty())
            return obstacle;
        if (theRounds() == nullptr && !_splitBuild.becomesReady(_budget.secondsBusy(call))) // ranks' clocks differ
            return "its build for splitting was not ready";
    }
    if (obstacle = _splitBuild.apply(*candidate, device); !obstacle.empty())
        return obstacle;
    if (inference->indirectReads() != nullptr && (always || allowance.infers))
        candidate->indirection =
            analysis.indirectionOf(kernel, inference, always || theRounds() != nullptr ? nullptr : behind(allowance));
    candidate->yields = !always;
    if (always)
        candidate->balancing.kind = protocol::Balancing::Kind::Even;
    call = std::move(*candidate);
    return {};
}

} // namespace jcl::icd
