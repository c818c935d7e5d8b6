#include <jcl/icd/SplitBuild.h>

#include <jcl/icd/Session.h>

#include <fmt/core.h>

namespace jcl::icd {

const Source& SplitBuild::source() {
    if (!_source) {
        protocol::ProgramSource source{
            .units = _written->units, .original = _written->id, .traits = _written->traits, .late = _written->late};
        source.id = protocol::idOf(source);
        _source = std::make_shared<const protocol::ProgramSource>(std::move(source));
    }
    return _source;
}

bool SplitBuild::becomesReady(double patience) {
    return _inUse || theEngine().tryBuildOnBest(source(), patience);
}

std::string SplitBuild::apply(protocol::KernelCall& call, const Device& device) {
    if (!_inUse) {
        for (const auto& [member, build] : theEngine().buildOnBest(source())) {
            for (const auto& signature : build.signatures)
                _kernels.emplace(signature->name, signature);
        }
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
        if (parameter.space == protocol::Parameter::Space::Constant &&
            call.arguments[i].access.bufferBytes > device.info().maxConstantBytes)
            return fmt::format("'{}' exceeds the constant memory of some device", parameter.name);
    }
    if (localBytes > device.info().localMemoryBytes || call.range.groupItems() > signature.maxGroupSize)
        return "its work-group or its local memory is too large for the build for splitting";
    call.signature = found->second;
    call.source = source();
    return {};
}

} // namespace jcl::icd
