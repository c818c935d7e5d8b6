#include <jcl/icd/ProgramAnalysis.h>

#include <jcl/access/Analysis.h>
#include <jcl/api/Analyze.h>
#include <jcl/icd/Session.h>
#include <jcl/plan/geometry/Footprint.h>
#include <jcl/plan/geometry/Work.h>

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

} // namespace

bool ProgramAnalysis::refine(KernelCall& call, const Device& device, bool onSpreadData, bool onSharedInput) {
    constexpr std::uint64_t largeBytes = 256 << 10;
    constexpr std::uint64_t manyItems = 256;
    const Session& session = Session::get();
    const bool always = session.splitting() == Session::Splitting::Always;
    const protocol::ProgramSource::Unit& unit = _source->units.front();
    // Splitting among members with different readings would give a result that no single device gives.
    const bool maySplit = session.splitting() != Session::Splitting::Never && device.isVirtual() &&
                          std::ranges::count(unit.readings, false, &protocol::Reading::failed) == 1 &&
                          call.devices.size() > 1 &&
                          (always || (call.range.items() >= manyItems && !call.balancing.takesOneDevice()));
    const auto isLarge = [](const CallArgument& argument) { return argument.access.bufferBytes >= largeBytes; };
    const bool narrows = maySplit || std::ranges::any_of(call.arguments, isLarge);
    if (session.inferenceCache().empty() || _source->form != protocol::ProgramSource::Form::Built ||
        (!narrows && !onSharedInput))
        return false;

    const std::lock_guard lock(_mutex);
    if (!_analysis)
        _analysis = detail::analysisOf(detail::textsOf(unit), unit.options, _lines, session.inferenceCache());
    const std::string kernel = call.signature->name;
    if (maySplit) {
        _wasSplit[kernel] = split(call, device, always || onSpreadData);
        if (_wasSplit[kernel])
            return true;
    }
    if (const auto inference = narrows ? _analysis->infer(kernel, call, true) : nullptr) {
        declareAll(*inference, call);
        return false;
    }
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        if (_analysis->onlyReads(kernel, i))
            call.arguments[i].access.mode = protocol::AccessMode::In;
    }
    if (maySplit)
        call.whyUnknown = _analysis->whyUnknown(kernel);
    return false;
}

/// Makes the call splittable, and returns true; or leaves it unchanged. With `force`, even a small call is split.
bool ProgramAnalysis::split(KernelCall& call, const Device& device, bool force) {
    constexpr double worthABuild = 1 << 22;
    const std::string& kernel = call.signature->name;
    const auto candidate = std::make_shared<KernelCall>(call);
    if (!call.range.hasGroup() && _analysis->observesGroup(kernel)) {
        plan::GroupLimits limits{call.signature->maxGroupSize};
        limits.include(device.info());
        candidate->range.group = plan::Work(candidate, limits).range.group;
    }
    const auto inference = _analysis->infer(kernel, *candidate, !force && !_wasSplit[kernel]);
    if (!inference || (!force && inference->effort() < worthABuild) ||
        candidate->range.steps() <= std::max<std::uint64_t>(candidate->range.group[candidate->range.last()], 1))
        return false;
    declareAll(*inference, *candidate);
    for (std::size_t i = 0; i < candidate->arguments.size(); ++i) {
        const protocol::BufferAccess& access = candidate->arguments[i].access;
        if (candidate->arguments[i].isBuffer() &&
            (!access.pattern.reach || !access.view.empty() || !inference->obstacleOf(i).empty()))
            return false;
    }
    candidate->signature = splittable(*candidate, device);
    if (!candidate->signature)
        return false;
    candidate->source = _splitSource;
    candidate->yields = true;
    if (Session::get().splitting() == Session::Splitting::Always)
        std::tie(candidate->balancing.kind, candidate->yields) = std::pair(protocol::Balancing::Kind::Even, false);
    call = std::move(*candidate);
    return true;
}

/// The kernel's signature in the build for splitting. Null if that build cannot run the call.
std::shared_ptr<const protocol::Signature> ProgramAnalysis::splittable(const KernelCall& call, const Device& device) {
    if (!_splitSource) {
        _splitSource = detail::finished({.units = _source->units});
        for (const auto& [member, build] : theEngine().buildOnPresent(_splitSource)) {
            for (const auto& signature : build.signatures)
                _splitKernels.emplace(signature->name, signature);
        }
    }
    const auto found = _splitKernels.find(call.signature->name);
    if (found == _splitKernels.end())
        return nullptr;
    const protocol::Signature& signature = *found->second;
    std::uint64_t localBytes = signature.localBytes;
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        const protocol::Parameter& parameter = call.signature->parameters[i];
        localBytes += call.arguments[i].localBytes;
        if (parameter.isForImages() || (parameter.space == protocol::Parameter::Space::Constant &&
                                        call.arguments[i].access.bufferBytes > device.info().maxConstantBytes))
            return nullptr;
    }
    const bool fits = localBytes <= device.info().localMemoryBytes && call.range.groupItems() <= signature.maxGroupSize;
    return fits && signature.splitObstacle.empty() ? found->second : nullptr;
}

} // namespace jcl::icd
