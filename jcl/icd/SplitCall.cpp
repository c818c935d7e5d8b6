#include <jcl/icd/SplitCall.h>

#include <jcl/icd/Kernel.h>
#include <jcl/icd/Session.h>
#include <jcl/plan/geometry/Footprint.h>
#include <jcl/plan/geometry/Work.h>
#include <jcl/protocol/Bytes.h>
#include <jcl/protocol/Imaging.h>

#include <fmt/core.h>

#include <bit>

namespace jcl::icd {
namespace {

using protocol::CallArgument;
using protocol::KernelCall;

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
                        {.way = protocol::Merging::Way::Merged, .element = {pixel}, .bytes = all},
                        "it is an image"});
    return {};
}

} // namespace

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

void fixGroup(const std::shared_ptr<KernelCall>& call, const Device& device) {
    plan::GroupLimits limits{call->signature->maxGroupSize};
    limits.include(device.info());
    call->range.group = plan::Work(call, limits).range.group;
}

void declareAll(const access::Inference& inference, KernelCall& call) {
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
        if (plan::firstToName(call, call.arguments[i]))
            inference.declare(call, i);
    }
}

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

} // namespace jcl::icd
