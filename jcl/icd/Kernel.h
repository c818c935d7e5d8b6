#pragma once

#include <jcl/icd/Memory.h>
#include <jcl/icd/Program.h>

namespace jcl::icd {

/// A kernel with its arguments so far. As OpenCL says, one thread at a time may set them.
class Kernel : public Object<Kernel, _cl_kernel, CL_INVALID_KERNEL> {
public:
    /// The kernel as it was built for one device.
    struct Variant {
        Ref<Device> device;
        Source source;
        std::shared_ptr<const protocol::Signature> signature;
        std::vector<protocol::DeviceId> members; ///< Of the virtual device, those that built it.
        std::shared_ptr<ProgramAnalysis> analysis;
    };

    struct Argument {
        bool isSet = false;
        std::string value = {}; ///< Also the modes of a sampler.
        std::size_t localBytes = 0;
        Memory* memory = nullptr;                ///< OpenCL gives a kernel no reference to it.
        std::weak_ptr<const void> lifetime = {}; ///< Expires with that.
    };

    /// Refuses a name that the program lacks, or whose parameters differ between its devices.
    Kernel(Program& owner, const std::string& name);
    ~Kernel() { --program->kernels; }

    /// For what all variants share.
    [[nodiscard]] const protocol::Signature& signature() const { return *variants.front().signature; }
    /// That for the device, or for the one that it is a part of. Refuses with `code` if there is none.
    [[nodiscard]] const Variant& variantOn(const Device& device, cl_int code) const;
    /// That of its local arguments.
    [[nodiscard]] std::uint64_t localBytes() const;

    const Ref<Program> program;
    const std::vector<Variant> variants;
    std::vector<Argument> arguments;
};

/// The vendor's answer about a parameter or a kernel. Refuses with `code` if it gave none.
const std::string& answerIn(const protocol::Properties& properties, cl_uint name, cl_int code = CL_INVALID_VALUE);

} // namespace jcl::icd
