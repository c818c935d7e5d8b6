#include <jcl/icd/Sampler.h>

namespace jcl::icd {
namespace {

cl_sampler makeSampler(Context& context, protocol::SamplerModes modes, std::string properties) {
    require(modes.normalized <= CL_TRUE && modes.addressing >= CL_ADDRESS_NONE &&
                modes.addressing <= CL_ADDRESS_MIRRORED_REPEAT &&
                (modes.filter == CL_FILTER_NEAREST || modes.filter == CL_FILTER_LINEAR),
            CL_INVALID_VALUE);
    require(context.hasImages(), CL_INVALID_OPERATION);
    return (new Sampler(context, modes, std::move(properties)))->handOut();
}

cl_sampler createSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter) {
    return makeSampler(Context::from(context), {normalized, addressing, filter}, {});
}

cl_sampler createSamplerWithProperties(cl_context handle, const cl_sampler_properties* properties) {
    Context& context = Context::from(handle);
    const PropertyList<cl_sampler_properties> list(
        properties, {CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE},
        CL_INVALID_VALUE);
    const auto get = [&](cl_uint name, cl_uint fallback) { return static_cast<cl_uint>(list.get(name, fallback)); };
    return makeSampler(context,
                       {get(CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE), get(CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP),
                        get(CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST)},
                       list.bytes());
}

std::string samplerInfo(cl_sampler handle, cl_sampler_info name) {
    const Sampler& sampler = Sampler::from(handle);
    switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT:
        return sampler.packedCount();
    case CL_SAMPLER_CONTEXT:
        return sampler.context->packedHandle();
    case CL_SAMPLER_NORMALIZED_COORDS:
        return packed(sampler.modes.normalized);
    case CL_SAMPLER_ADDRESSING_MODE:
        return packed(sampler.modes.addressing);
    case CL_SAMPLER_FILTER_MODE:
        return packed(sampler.modes.filter);
    case CL_SAMPLER_PROPERTIES:
        return sampler.properties;
    default:
        throw StatusError{CL_INVALID_VALUE};
    }
}

} // namespace

void addSamplerCalls(cl_icd_dispatch& table) {
    table.clCreateSampler = entry<createSampler>;
    table.clCreateSamplerWithProperties = entry<createSamplerWithProperties>;
    table.clRetainSampler = entry<Sampler::retain>;
    table.clReleaseSampler = entry<Sampler::release>;
    table.clGetSamplerInfo = query<samplerInfo>;
}

} // namespace jcl::icd
