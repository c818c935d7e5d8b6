#pragma once

#include <jcl/icd/Context.h>
#include <jcl/protocol/Imaging.h>

namespace jcl::icd {

/// A sampler. Only its modes travel, with each launch.
class Sampler : public Object<Sampler, _cl_sampler, CL_INVALID_SAMPLER> {
public:
    /// `given` is the list of properties, if there was one.
    Sampler(Context& owner, protocol::SamplerModes chosen, std::string given)
        : context(&owner), modes(chosen), properties(std::move(given)) {}

    const Ref<Context> context;
    const protocol::SamplerModes modes;
    const std::string properties;
};

} // namespace jcl::icd
