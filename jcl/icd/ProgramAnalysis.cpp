#include <jcl/icd/Kernel.h>
#include <jcl/icd/ProgramAnalysis.h>
#include <jcl/protocol/Bytes.h>
#include <jcl/protocol/Imaging.h>

#include <jcl/access/Analysis.h>
#include <jcl/api/Analyze.h>
#include <jcl/icd/Session.h>
#include <jcl/plan/geometry/Footprint.h>
#include <jcl/plan/geometry/Work.h>
#include <jcl/system/Clock.h>

#include <fmt/core.h>

#include <bit>

namespace jcl::icd {
namespace {

using protocol::CallArgument;
using protocol::KernelCall;

void declareAll(const access::Inference& inference, KernelCall& call) {
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        if (plan::firstToName(call, call.arguments[i]))
            inference.declare(call, i);
    }
}

/// Whether the call must wait for its inference however long that takes.
bool needsFootprints(const KernelCall& call, const Device& device) {
    std::uint64_t bytes = 0; // with no footprints, all of them must fit on one device
    for (const CallArgument& argument : call.arguments)
        bytes += argument.access.bufferBytes;
    return !device.isVirtual() || Session::get().splitting() == Session::Splitting::Always || theRounds() != nullptr ||
           bytes > device.info().maxAllocationBytes / 4;
}

/// Why the call's device, range or settings rule out a split, whatever its kernel does. Empty if they do not.
std::string_view generalObstacle(const KernelCall& call, const Device& device) {
    constexpr std::uint64_t manyItems = 256;
    Session& session = Session::get();
    if (!device.isVirtual())
        return "the program chose its device; only the virtual device of --single-device splits kernels";
    if (!session.isJoining() && !theEngine().hasSeveralMembers())
        return session.reports() && session.hasDeferred() ? "the other members are far weaker, and had not joined yet"
                                                          : "it has one device";
    if (!session.splits())
        return "splitting or inference is turned off";
    if (call.source->form != protocol::ProgramSource::Form::Built)
        return "its program is linked from compiled parts";
    // Splitting among members with different readings would give a result that no single device gives.
    if (std::ranges::count(call.source->units.front().readings, false, &protocol::Reading::failed) != 1)
        return "the devices' macros make its program differ between them";
    if (session.splitting() == Session::Splitting::Always)
        return {};
    if (call.balancing.takesOneDevice())
        return "the placement takes one device";
    return call.range.items() < manyItems ? "it has too few work-items" : "";
}

/// Nothing is inferred of images, so all of one that is written is merged, by pixels. Returns why that cannot be.
std::string mergeImage(KernelCall& call, std::size_t index) {
    const protocol::Parameter& parameter = call.signature->parameters[index];
    protocol::BufferAccess& access = call.arguments[index].access;
    const auto& size = protocol::unpacked<protocol::ImageShape>(call.arguments[index].value).size;
    const std::uint64_t pixel = access.bufferBytes / (size[0] * size[1] * size[2]);
    const auto bufferOf = [](const CallArgument& argument) { return argument.access.buffer; };
    if (protocol::unpacked<cl_uint>(answerIn(parameter.properties, CL_KERNEL_ARG_ACCESS_QUALIFIER)) !=
            CL_KERNEL_ARG_ACCESS_WRITE_ONLY ||
        std::ranges::count(call.arguments, access.buffer, bufferOf) > 1)
        return fmt::format("it may both read and write the image '{}'", parameter.name);
    if (!access.view.empty() || !std::has_single_bit(pixel) || pixel > 16)
        return fmt::format("the pixels of the image '{}' cannot be merged", parameter.name);
    const protocol::Interval all{0, access.bufferBytes};
    const protocol::Band band{{0, call.range.steps()}, 1, 0, 1, all.begin, all.end, all};
    access.pattern.reach = std::make_shared<protocol::Reach>(
        protocol::Reach{{band},
                        {band},
                        {},
                        false,
                        "",
                        {.way = protocol::Merging::Way::Merged, .width = pixel, .bytes = all},
                        "it is an image"});
    return {};
}

/// Declares the call's buffers, and returns why they keep it whole. Empty if they do not.
std::string declareForSplitting(const access::Inference& inference, KernelCall& call) {
    declareAll(inference, call);
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        const protocol::BufferAccess& access = call.arguments[i].access;
        if (!call.arguments[i].isBuffer() || !access.writes())
            continue;
        std::string obstacle =
            access.pattern.reach ? access.pattern.reach->obstacle
            : call.signature->parameters[i].isForImages()
                ? mergeImage(call, i)
                : fmt::format("'{}' is also the memory of an image", call.signature->parameters[i].name);
        if (!obstacle.empty())
            return obstacle;
    }
    return {};
}

/// Gives a call with no work-group one that every member can run.
void fixGroup(const std::shared_ptr<KernelCall>& call, const Device& device) {
    plan::GroupLimits limits{call->signature->maxGroupSize};
    limits.include(device.info());
    call->range.group = plan::Work(call, limits).range.group;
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
    constexpr double mostSeconds = 1; // for which other programs' inference may be held up
    const std::string& kernel = call.signature->name;
    call.awaitsFootprints = false;
    KernelCall parts = call;
    parts.whyWhole.clear();
    try {
        const auto inference = analysis.infer(kernel, parts, UINT64_MAX, deadlineIn(mostSeconds));
        call.whyWhole = inference ? declareForSplitting(*inference, parts) : analysis.whyUnknown(kernel);
    } catch (const access::TimedOut&) {
        call.whyWhole = "finding what it touches takes too long";
    }
    if (call.whyWhole.empty())
        call.whyWhole = plan::splitObstacle(parts);
    return call.whyWhole.empty() ? parts : call;
}

} // namespace

void ProgramAnalysis::infer() {
    if (_analysis.valid())
        return;
    const auto task = std::make_shared<std::packaged_task<Analysis()>>([source = _source, lines = _lines] {
        const protocol::ProgramSource::Unit& unit = source->units.front();
        return detail::analysisOf(detail::textsOf(unit), unit.options, lines, Session::get().inferenceCache());
    });
    _analysis = task->get_future();
    Session::get().runBehind([task] { (*task)(); });
}

void ProgramAnalysis::beginInference() {
    const std::lock_guard lock(_mutex);
    if (_source->maySplit && theRounds() == nullptr && (Session::get().isJoining() || theEngine().present().size() > 1))
        infer();
}

void ProgramAnalysis::finishBuild() {
    const std::lock_guard lock(_mutex);
    if (!_analysis.valid())
        return;
    if (const plan::SplitOutlook outlook = theEngine().outlookOf(_source->id);
        outlook.measuredSeconds > 0 && mayRepayFirstSplit(outlook))
        _splitBuild.await();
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

/// A CPU has had the build from the start, and needs only a round trip to say so.
bool ProgramAnalysis::hasSplitBuild(const plan::SplitOutlook& outlook, double patience) {
    const bool asksCpu = outlook.isOnCpu && !_splitBuild.isStarted();
    return _splitBuild.becomesReady(std::max(patience, asksCpu ? tuning.secondsToPrepare : 0));
}

/// A launch cannot be split once it runs, and may be the program's only one. So one whose footprints are late runs in
/// chunks meanwhile, if the build for that is there.
bool ProgramAnalysis::beginInChunks(KernelCall& call, const Device& device, const plan::SplitOutlook& outlook) {
    if (!mayRepayFirstSplit(outlook) || !(outlook.isOnCpu || _splitBuild.isInUse()) || !hasSplitBuild(outlook, 0))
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
    std::shared_ptr<const access::Inference> inference;
    try {
        allowance.overhead->time([&, &analysis = *_analysis.get()] {
            inference = cuts ? analysis.cutAndInfer(call.signature->name, call, most, deadline)
                             : analysis.infer(call.signature->name, call, most, deadline);
        });
    } catch (const access::TimedOut&) {
        _budget.ranOut(call, allowance);
    }
    return inference;
}

ProgramAnalysis::Verdict ProgramAnalysis::refine(KernelCall& call, const Device& device, Circumstances circumstances) {
    constexpr std::uint64_t largeBytes = 256 << 10;
    Session& session = Session::get();
    std::string_view obstacle = generalObstacle(call, device);
    std::optional<plan::SplitOutlook> outlook;
    if (obstacle.empty() && session.splitting() != Session::Splitting::Always &&
        outlook.emplace(outlookFor(call)).mostSaved < tuning.margin && !session.isJoining())
        obstacle = "no other member is present and strong enough to add much";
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
    infer();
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
    if (!circumstances.mayWait && maySplit && !_splitBuild.isInUse() && _budget.mayAwaitBuild(call))
        return Verdict::MustWait;
    const access::Analysis& analysis = *_analysis.get();
    SplitBudget::Allowance allowance = _budget.allowanceFor(call);
    if (maySplit) {
        call.whyWhole = split(call, device, allowance, outlook, circumstances.onSpreadData);
        if (call.whyWhole.empty())
            return Verdict::MaySplit;
        if (mayBegin && allowance.ranOut && beginInChunks(call, device, *outlook))
            return Verdict::Whole;
    }
    const std::string& kernel = call.signature->name;
    const std::uint64_t most = allowance.infers ? access::Analysis::manyInferences : 0;
    const auto inference = narrows ? inferenceOf(call, device, allowance, most, false) : nullptr;
    if (inference)
        declareAll(*inference, call);
    for (std::size_t i = 0; !inference && i < call.arguments.size(); ++i) {
        if (analysis.onlyReads(kernel, i))
            call.arguments[i].access.mode = protocol::AccessMode::In;
    }
    return Verdict::Whole;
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
    const bool isUnlimited = always || onSpreadData || (allowance.wasWorthSplitting && allowance.infers);
    const std::uint64_t most = isUnlimited ? UINT64_MAX : allowance.infers ? access::Analysis::manyInferences : 0;
    const auto inference = inferenceOf(*candidate, device, allowance, most, true);
    if (!inference && allowance.seconds == 0)
        return "it has not run for long enough to repay finding what it touches";
    if (const std::string unknown = inference ? "" : analysis.whyUnknown(kernel); !inference)
        return unknown.empty() ? "its many earlier launches with other arguments did not split" : unknown;
    if (candidate->range.steps() <= candidate->range.groupSteps())
        return "it has one work-group";
    std::string obstacle = declareForSplitting(*inference, *candidate);
    if (!obstacle.empty())
        return obstacle;
    const bool followsData = onSpreadData && plan::workingCopyBytes(*candidate, candidate->range) == 0;
    if (outlook && !(followsData && _splitBuild.isInUse())) {
        obstacle =
            _budget.whyNotWorthIt(*candidate, {inference->effort(), followsData, *outlook}, !_splitBuild.isInUse());
        if (!obstacle.empty())
            return obstacle;
        if (theRounds() == nullptr && !hasSplitBuild(*outlook, _budget.secondsBusy(call))) // ranks' clocks differ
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
