#include <jcl/plan/policy/Suitability.h>

#include <jcl/plan/geometry/Footprint.h>
#include <jcl/plan/memory/WindowTable.h>

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace jcl::plan {
namespace {

/// The most memory that a chunk of so many units takes, wherever it lies.
struct Need {
    std::uint64_t total = 0;
    std::uint64_t largest = 0;
    std::size_t largestArgument = 0;
};

/// Sample spans, one of which needs at least as much memory as any chunk of `units`. With a table, the worst chunk may
/// be anywhere; with bands, it may also be where a band begins or ends.
std::vector<Interval> samplesOf(const Work& work, std::uint64_t units) {
    const std::uint64_t last = work.units - units;
    const auto isTable = [](const CallArgument& argument) { return argument.access.pattern.table != nullptr; };
    std::vector<Interval> spans;
    if (last > 0 && std::ranges::any_of(work.call->arguments, isTable)) {
        const std::uint64_t step = divideUp(units, 16);
        for (std::uint64_t first = 0; first <= last; first += step)
            spans.push_back({first, first + step - 1 + units});
        return spans;
    }
    std::set<std::uint64_t> firsts{0, last / 2, last};
    for (const CallArgument& argument : work.call->arguments) {
        if (!argument.access.pattern.reach)
            continue;
        for (const Band& band : argument.access.pattern.reach->touched) {
            for (const std::uint64_t index : {band.indices.begin, band.indices.end - 1}) {
                const std::uint64_t edge = index * band.unit / work.unitSteps;
                firsts.insert({std::min(edge, last), edge - std::min(edge, units - 1)});
            }
        }
    }
    spans.reserve(firsts.size());
    for (const std::uint64_t first : firsts)
        spans.push_back({first, first + units});
    return spans;
}

Need needOf(const Work& work, const DeviceInfo& device, std::uint64_t units) {
    const KernelCall& call = *work.call;
    const std::vector<Interval> samples = samplesOf(work, units);
    Need need;
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        if (!firstToName(call, call.arguments[i]))
            continue;
        std::uint64_t bytes = 0;
        for (const Interval span : samples) {
            const IntervalSet touched =
                touchedBytes(call, work.range, call.arguments[i].access.buffer, work.stepsOf(span), device.sparsePage);
            bytes = std::max(bytes, touched.size() + std::min(touched.hull().begin, WindowTable::alignment));
        }
        need.total += bytes;
        if (bytes > need.largest)
            need = {need.total, bytes, i};
    }
    return need;
}

/// Whether the whole buffers fit, which is quick to check.
bool fitsWhole(const KernelCall& call, const Member& member, std::uint64_t budget) {
    std::uint64_t total = 0;
    for (const CallArgument& argument : call.arguments) {
        total += argument.access.bufferBytes;
        if (argument.access.bufferBytes > member.info.maxAllocationBytes || total > budget)
            return false;
    }
    return true;
}

std::string groupObstacle(const Work& work, const DeviceInfo& device, const Signature& signature) {
    const NdRange& range = work.range;
    if (range.groupItems() > signature.maxGroupSize)
        return fmt::format("its work-groups hold at most {} items of this kernel, not {}", signature.maxGroupSize,
                           range.groupItems());
    for (std::size_t d = 0; d < range.dimensions; ++d) {
        if (range.group[d] > device.maxGroupExtent[d])
            return fmt::format("its work-groups reach at most {} in dimension {}, not {}", device.maxGroupExtent[d], d,
                               range.group[d]);
    }
    return {};
}

std::string idObstacle(const NdRange& range, const DeviceInfo& device) {
    for (std::size_t d = 0; d < range.dimensions && device.shortIds; ++d) {
        if (range.size[d] > UINT32_MAX || range.offset[d] > UINT32_MAX - range.size[d])
            return fmt::format("its ids have 32 bits, and those of dimension {} end at {}", d,
                               range.offset[d] + range.size[d]);
    }
    return {};
}

/// Merging takes two copies of the reduction objects.
std::string objectsObstacle(const Reducing& reducing, const Member& member) {
    if (reducing.rowBytes <= std::min(member.budget() / 2, member.info.maxAllocationBytes))
        return {};
    return fmt::format("the reduction objects need twice {} bytes, and it has room for {}, of them {} in one piece",
                       reducing.rowBytes, member.budget(), member.info.maxAllocationBytes);
}

std::string onChipObstacle(const Work& work, const Member& member, const Signature& signature) {
    const KernelCall& call = *work.call;
    Position local = signature.localBytes;
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        local += call.arguments[i].localBytes;
        const Parameter& parameter = signature.parameters[i];
        if (parameter.space == Parameter::Space::Constant && !call.source->asWritten() &&
            call.arguments[i].access.bufferBytes > member.info.maxConstantBytes)
            return fmt::format("'{}' has {} bytes, and its constant memory takes at most {}", parameter.name,
                               call.arguments[i].access.bufferBytes, member.info.maxConstantBytes);
    }
    if (local > member.info.localMemoryBytes + (call.source->asWritten() ? Signature::localSlack : 0))
        return fmt::format("the kernel needs {} bytes of local memory, and it has {}", local,
                           member.info.localMemoryBytes);
    return {};
}

/// `budget` is what the reduction objects leave.
std::string memoryObstacle(const Work& work, const Member& member, const Signature& signature, std::uint64_t budget) {
    const KernelCall& call = *work.call;
    const Need least = fitsWhole(call, member, budget) ? Need() : needOf(work, member.info, 1);
    if (least.largest > member.info.maxAllocationBytes)
        return fmt::format("'{}' needs {} bytes in one piece, and it allocates at most {}",
                           signature.parameters[least.largestArgument].name, least.largest,
                           member.info.maxAllocationBytes);
    if (least.total > budget)
        return fmt::format("the smallest chunk needs {} bytes, {} of them for '{}', and it has room for {}",
                           least.total, least.largest, signature.parameters[least.largestArgument].name, budget);
    return {};
}

/// The most units that fit in so much of a device's memory, and at least one.
std::uint64_t unitsIn(const Work& work, const Member& member, std::uint64_t budget) {
    const auto fits = [&](std::uint64_t units) {
        const Need need = needOf(work, member.info, units);
        return need.largest <= member.info.maxAllocationBytes && need.total <= budget;
    };
    std::uint64_t most = fits(work.units) ? work.units : 1;
    for (std::uint64_t tooMany = work.units; tooMany - most > 1;) {
        const std::uint64_t middle = most + ((tooMany - most) / 2);
        (fits(middle) ? most : tooMany) = middle;
    }
    return most;
}

/// The units that keep all of the device busy.
std::uint64_t waveOn(const Work& work, const DeviceInfo& device) {
    const std::uint64_t groupItems = work.range.groupItems();
    const std::uint64_t groupsAtOnce =
        device.type == DeviceType::Gpu ? std::clamp<std::uint64_t>(2048 / groupItems, 1, 32) : 1;
    return std::clamp<std::uint64_t>(divideUp(device.computeUnits * groupsAtOnce * groupItems, work.itemsOf({0, 1})), 1,
                                     work.units);
}

} // namespace

const std::shared_ptr<const Signature>* findKernel(const ProgramBuild& build, const std::string& name) {
    const auto found = std::ranges::find(build.signatures, name, &Signature::name);
    return found == build.signatures.end() ? nullptr : &*found;
}

std::uint64_t scratchFor(const Work& work, const Candidate& candidate, Interval span) {
    std::uint64_t bytes = 0;
    for (const CallArgument& argument : work.call->arguments) {
        if (argument.isBuffer() && argument.access.writes())
            bytes +=
                touchedBytes(*work.call, work.range, argument.access.buffer, work.stepsOf(span), candidate.sparsePage)
                    .size() +
                WindowTable::alignment;
    }
    return bytes;
}

bool hasRoomToMerge(const Work& work, const Member& member) {
    const std::uint64_t copies = workingCopyBytes(*work.call, work.range);
    if (copies > std::min(member.info.maxAllocationBytes, member.budget()))
        return false;
    const std::uint64_t left = member.budget() - copies;
    return fitsWhole(*work.call, member, left) || needOf(work, member.info, 1).total <= left;
}

bool fitsEasily(const KernelCall& call, const Members& members, const std::vector<DeviceId>& devices) {
    return std::ranges::all_of(devices, [&](DeviceId device) {
        const Member& member = members[device];
        return !member.isPresent() ||
               fitsWhole(call, member, std::min(member.budget() / 2, member.info.maxAllocationBytes));
    });
}

double secondsToTouch(std::uint64_t bytes, const DeviceInfo& device) {
    return 10e-6 + (static_cast<double>(bytes) / (device.type == DeviceType::Gpu ? 500e9 : 10e9));
}

std::variant<Candidate, std::string> assess(const Work& work, DeviceId device, const Member& member,
                                            const ProgramBuild& build) {
    const Signature& wanted = *work.call->signature;
    if (!build.error.empty())
        return "it cannot build the program:\n" + build.error;
    const auto* found = findKernel(build, wanted.name);
    if (found == nullptr)
        return "the program, as built for it, lacks the kernel";
    const Signature& signature = **found;
    const bool asWritten = work.call->source->asWritten();
    const auto alike = [&](const Parameter& one, const Parameter& other) { // some drivers tell no size for a struct
        return asWritten || work.call->source->hasOriginal()
                   ? one.space == other.space && (one.size == other.size || one.size == 0 || other.size == 0)
                   : one.takesSameAs(other);
    };
    if (!std::ranges::equal(signature.parameters, wanted.parameters, alike) ||
        signature.requiredGroup != wanted.requiredGroup ||
        (signature.observesGroup && !wanted.observesGroup && !work.call->range.hasGroup() &&
         !work.call->reducing.generated()))
        return "the kernel, as built for it, has another signature";
    if (!signature.splitObstacle.empty() && wanted.splitObstacle.empty())
        return "it cannot run parts of the kernel: " + signature.splitObstacle;
    const Reducing& reducing = work.call->reducing;
    if (!asWritten || (work.call->anyDevice && work.call->range.hasGroup())) { // else the vendor's driver knows best
        if (std::string obstacle = groupObstacle(work, member.info, signature);
            !obstacle.empty() && !reducing.generated())
            return obstacle;
        if (std::string obstacle = onChipObstacle(work, member, signature); !obstacle.empty())
            return obstacle;
    }
    if (std::string obstacle = idObstacle(work.range, member.info);
        !obstacle.empty() && !reducing.generated() && (!asWritten || work.call->anyDevice))
        return obstacle;
    if (std::string obstacle = objectsObstacle(reducing, member); !obstacle.empty())
        return obstacle;
    const ReductionGeometry geometry = geometryFor(*work.call, member, signature);
    const std::uint64_t copies = work.merges() ? workingCopyBytes(*work.call, work.range) : 0;
    if (copies > 0 && !hasRoomToMerge(work, member))
        return fmt::format("it has no room for a copy of the {} bytes that several devices may write", copies);
    const std::uint64_t budget =
        member.budget() - std::min(member.budget(), copies + (geometry.rows * reducing.rowBytes));
    if (std::string obstacle = memoryObstacle(work, member, signature, budget); !obstacle.empty())
        return obstacle;
    const bool roomy = fitsWhole(*work.call, member, budget);
    const std::uint64_t fitUnits = roomy ? work.units : unitsIn(work, member, budget);
    std::uint64_t maxUnits = fitUnits;
    if (fitUnits < work.units) { // data that streams leaves room for the chunks before and after, so transfers overlap
        const std::uint64_t fixed = needOf(work, member.info, 1).total;
        maxUnits = unitsIn(work, member, fixed + ((budget - fixed) / 4));
    }
    return Candidate{device,
                     static_cast<std::uint64_t>(found - build.signatures.data()),
                     std::min(waveOn(work, member.info), maxUnits),
                     maxUnits,
                     fitUnits,
                     &member,
                     roomy ? 0 : member.info.sparsePage,
                     geometry};
}

} // namespace jcl::plan
