#include <jcl/icd/Kernel.h>
#include <jcl/icd/ProgramAnalysis.h>
#include <jcl/protocol/Bytes.h>
#include <jcl/protocol/Imaging.h>

#include <jcl/access/Analysis.h>
#include <jcl/api/Analyze.h>
#include <jcl/icd/BuildTimes.h>
#include <jcl/icd/Session.h>
#include <jcl/plan/geometry/Footprint.h>
#include <jcl/plan/geometry/Work.h>

#include <fmt/core.h>

#include <bit>

namespace jcl::icd {
namespace {

using protocol::CallArgument;
using protocol::KernelCall;

constexpr double noticeableSeconds = 0.001;

double secondsSince(std::chrono::steady_clock::time_point began) {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

void declareAll(const access::Inference& inference, KernelCall& call) {
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        if (plan::firstToName(call, call.arguments[i]))
            inference.declare(call, i);
    }
}

/// Why the call's device, range or settings rule out a split, whatever its kernel does. Empty if they do not.
std::string_view generalObstacle(const KernelCall& call, const Device& device) {
    constexpr std::uint64_t manyItems = 256;
    const Session& session = Session::get();
    if (!device.isVirtual())
        return "the program chose its device; only the virtual device of --single-device splits kernels";
    if (call.devices.size() == 1)
        return "it has one device";
    if (session.splitting() == Session::Splitting::Never || session.inferenceCache().empty())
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

/// Why the call's declared buffers keep it whole. Empty if they do not.
std::string bufferObstacle(KernelCall& call) {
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

} // namespace

void ProgramAnalysis::infer() {
    const protocol::ProgramSource::Unit& unit = _source->units.front();
    if (!_analysis)
        _analysis = detail::analysisOf(detail::textsOf(unit), unit.options, _lines, Session::get().inferenceCache());
}

bool ProgramAnalysis::maySplitLater() const {
    const Session& session = Session::get();
    return !session.inferenceCache().empty() && session.splitting() != Session::Splitting::Never &&
           theRounds() == nullptr && _source->form == protocol::ProgramSource::Form::Built &&
           theEngine().present().size() > 1;
}

void ProgramAnalysis::built(std::chrono::duration<double> time) {
    _buildSeconds = time.count();
    if (maySplitLater())
        BuildTimes(Session::get().inferenceCache()).add(_source->id, time.count());
}

/// If it has been built before, the vendor probably has it as ready as it had this program.
double ProgramAnalysis::splitBuildSeconds() {
    constexpr double leastSeconds = 0.02; // this program may have been loaded already, and that one is not
    if (!_splitBuildSeconds) {
        const BuildTimes times(Session::get().inferenceCache());
        _splitBuildSeconds = std::max({leastSeconds, _buildSeconds.load(),
                                       times.longest(splitSource()->id) > 0 ? 0 : times.longest(_source->id)});
    }
    return *_splitBuildSeconds;
}

/// How many inferences a kernel may have had for one more to be worth it, if that is only likely to save little.
std::uint64_t ProgramAnalysis::mostInferences(const std::string& kernel) {

    constexpr unsigned enoughSlow = 3; // one may be slow by chance
    return _kernels[kernel].slowInferences >= enoughSlow ? 0 : access::Analysis::manyInferences;
}

void ProgramAnalysis::timeInference(const KernelCall& call, std::chrono::steady_clock::time_point began) {

    constexpr double mostShare = 0.1;
    const double seconds = secondsSince(began);
    if (seconds < noticeableSeconds || theRounds() != nullptr) // the ranks' clocks differ
        return;
    const double running = theEngine().outlookOf({std::shared_ptr<void>(), &call}, 0).measuredSeconds();
    _kernels[call.signature->name].slowInferences += running > 0 && seconds > mostShare * running ? 1 : 0;
}

/// Null once the kernel's indices have changed so often that following them costs a noticeable part of its time.
std::shared_ptr<const protocol::Indirection>
ProgramAnalysis::ifWorthIt(const KernelCall& call, std::shared_ptr<const protocol::Indirection> indirection) {
    constexpr unsigned leastCount = 3; // indices that never change take one for each buffer that takes turns
    constexpr double mostShare = 0.02;
    KernelUse& use = _kernels[call.signature->name];
    const auto launches = static_cast<double>(++use.indirectLaunches);
    if (use.narrowings->count >= leastCount &&
        use.narrowings->seconds >
            mostShare * launches * theEngine().outlookOf({std::shared_ptr<void>(), &call}, 0).measuredSeconds())
        return nullptr;
    return std::make_shared<protocol::Indirection>(
        protocol::Indirection{indirection->sources, [indirection, narrowings = use.narrowings](const auto& bounds) {
                                  const auto began = std::chrono::steady_clock::now();
                                  auto narrowed = indirection->narrow(bounds);
                                  if (const double seconds = secondsSince(began); seconds > noticeableSeconds) {
                                      ++narrowings->count;
                                      narrowings->seconds += seconds;
                                  }
                                  return narrowed;
                              }});
}

void ProgramAnalysis::beginInference() {
    if (!maySplitLater())
        return;
    Session::get().runBehind([weak = weak_from_this()] {
        if (const auto self = weak.lock()) {
            const std::lock_guard lock(self->_mutex);
            self->infer();
        }
    });
}

bool ProgramAnalysis::refine(KernelCall& call, const Device& device, bool onSpreadData, bool onSharedInput) {
    constexpr std::uint64_t largeBytes = 256 << 10;
    const Session& session = Session::get();
    const std::string_view obstacle = generalObstacle(call, device);
    const bool maySplit = obstacle.empty();
    if (session.reports())
        call.whyWhole = obstacle;
    const auto isLarge = [](const CallArgument& argument) { return argument.access.bufferBytes >= largeBytes; };
    const bool narrows = maySplit || std::ranges::any_of(call.arguments, isLarge);
    if (session.inferenceCache().empty() || _source->form != protocol::ProgramSource::Form::Built ||
        (!narrows && !onSharedInput))
        return false;

    const std::lock_guard lock(_mutex);
    infer();
    const std::string kernel = call.signature->name;
    if (maySplit) {
        call.whyWhole = split(call, device, onSpreadData);
        if (call.whyWhole.empty())
            return true;
    }
    const auto began = std::chrono::steady_clock::now();
    const auto inference = narrows ? _analysis->infer(kernel, call, mostInferences(kernel)) : nullptr;
    timeInference(call, began);
    if (inference) {
        declareAll(*inference, call);
        return false;
    }
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        if (_analysis->onlyReads(kernel, i))
            call.arguments[i].access.mode = protocol::AccessMode::In;
    }

    return false;
}

/// Makes the call splittable, or leaves it unchanged and says why. A small call is split only if it is `onSpreadData`.
std::string ProgramAnalysis::split(KernelCall& call, const Device& device, bool onSpreadData) {
    const bool always = Session::get().splitting() == Session::Splitting::Always;
    const std::string& kernel = call.signature->name;
    const auto candidate = std::make_shared<KernelCall>(call);
    if (!call.range.hasGroup() && _analysis->observesGroup(kernel)) {
        plan::GroupLimits limits{call.signature->maxGroupSize};
        limits.include(device.info());
        candidate->range.group = plan::Work(candidate, limits).range.group;
    }
    const bool seemsWorthIt = std::exchange(_kernels[kernel].wasWorthSplitting, false) && mostInferences(kernel) > 0;
    const auto began = std::chrono::steady_clock::now();
    const auto inference = _analysis->cutAndInfer(
        kernel, *candidate, seemsWorthIt || always || onSpreadData ? UINT64_MAX : mostInferences(kernel));
    timeInference(call, began);
    if (const std::string unknown = inference ? "" : _analysis->whyUnknown(kernel); !inference)
        return unknown.empty() ? "its many earlier launches with other arguments did not split" : unknown;
    if (candidate->range.steps() <= candidate->range.groupSteps())
        return "it has one work-group";
    declareAll(*inference, *candidate);
    if (std::string obstacle = bufferObstacle(*candidate); !obstacle.empty())
        return obstacle;
    const auto copied = static_cast<double>(plan::workingCopyBytes(*candidate, candidate->range));
    if (std::string reason =
            always || (onSpreadData && copied == 0) ? "" : whyNotWorthIt(call, inference->effort(), copied);
        !reason.empty())
        return reason;
    if (std::string obstacle = useSplitBuild(*candidate, device); !obstacle.empty())
        return obstacle;
    candidate->indirection = _analysis->indirectionOf(kernel, inference);
    if (candidate->indirection && !always && theRounds() == nullptr)
        candidate->indirection = ifWorthIt(*candidate, candidate->indirection);
    candidate->yields = true;
    if (always)
        std::tie(candidate->balancing.kind, candidate->yields) = std::pair(protocol::Balancing::Kind::Even, false);
    call = std::move(*candidate);
    return {};
}

/// A program may enqueue all its launches before the first has ended. So a kernel's second launch waits a little for
/// the first one's time, while the device is busy anyway.
plan::SplitOutlook ProgramAnalysis::outlookOf(const KernelCall& call) {
    constexpr double patienceSeconds = 0.25;
    constexpr double worthWaiting = 0.05;
    const std::shared_ptr<const KernelCall> unowned(std::shared_ptr<void>(), &call);
    plan::SplitOutlook outlook = theEngine().outlookOf(unowned, 0);
    if (++_kernels[call.signature->name].launches == 2 && !_splitBuilt && outlook.measuredSeconds() == 0 &&
        outlook.savedOf(1) >= worthWaiting)
        return theEngine().outlookOf(unowned, patienceSeconds);
    return outlook;
}

/// Why the launch does not repay a split, or its program the build for splitting; empty if both do. That build is made
/// once the other members would have saved its time.
std::string ProgramAnalysis::whyNotWorthIt(const KernelCall& call, double rounds, double mergedBytes) {
    constexpr double worthASplit = 1 << 22; // rounds of an innermost loop
    constexpr double worthAMergedByte = 4;
    const plan::SplitOutlook outlook = outlookOf(call);
    rounds = std::max(rounds, outlook.measuredSeconds() * outlook.roundsPerSecond());
    if (rounds < std::max(worthASplit, worthAMergedByte * mergedBytes))
        return mergedBytes > 0 ? "it does too little work to be worth merging"
                               : "it does too little work to be worth splitting";
    _kernels[call.signature->name].wasWorthSplitting = true;
    if (_splitBuilt || theRounds() != nullptr) // the ranks' clocks differ
        return {};

    const double now = theEngine().seconds();
    const double seconds =
        outlook.measuredSeconds() > 0 ? outlook.measuredSeconds() : rounds / outlook.roundsPerSecond();
    _busyUntil = std::max(_busyUntil, now) + seconds;
    _savedSeconds += seconds * outlook.savedOf(seconds);
    if (_savedSeconds < splitBuildSeconds())
        return "its program has not run for long enough to repay a build for splitting";
    // Waiting for the build costs little if the devices have that much to do.
    return theEngine().buildBehind(splitSource()) || _busyUntil - now > splitBuildSeconds()
               ? ""
               : "its build for splitting was not ready";
}

const Source& ProgramAnalysis::splitSource() {
    if (!_splitSource)
        _splitSource = detail::finished({.units = _source->units});
    return _splitSource;
}

/// Changes the call to the build for splitting, or says why that build cannot run it.
std::string ProgramAnalysis::useSplitBuild(KernelCall& call, const Device& device) {
    if (!_splitBuilt) {
        for (const auto& [member, build] : theEngine().buildOnBest(splitSource())) {
            for (const auto& signature : build.signatures)
                _splitKernels.emplace(signature->name, signature);
        }
        if (maySplitLater())
            BuildTimes(Session::get().inferenceCache()).add(splitSource()->id, std::max(_buildSeconds.load(), 0.001));
        _splitBuilt = true;
    }
    const auto found = _splitKernels.find(call.signature->name);
    if (found == _splitKernels.end())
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
    call.source = _splitSource;
    return {};
}

} // namespace jcl::icd
