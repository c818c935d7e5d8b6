#pragma once

#include <jcl/icd/Memory.h>
#include <jcl/icd/Program.h>

namespace jcl::icd {

/// An OpenCL kernel, with the arguments set so far. As OpenCL says, only one thread at a time may set them.
class Kernel : public Object<Kernel, _cl_kernel, CL_INVALID_KERNEL> {
public:
    /// The kernel as it was built for one device.
    struct Variant {
        Ref<Device> device;
        Source source;
        std::shared_ptr<const protocol::Signature> signature;
        std::vector<protocol::DeviceId> members; ///< For the virtual device, the members that built it.
        std::shared_ptr<ProgramAnalysis> analysis;
    };

    struct Argument {
        bool isSet = false;
        std::string value = {}; ///< Also the modes of a sampler.
        std::size_t localBytes = 0;
        Memory* memory = nullptr;                ///< OpenCL gives a kernel no reference to it.
        std::weak_ptr<const void> lifetime = {}; ///< Expires when `memory` is destroyed.
    };

    /// Fails if the program lacks the kernel, or its parameters differ between devices.
    Kernel(Program& owner, const std::string& name);
    ~Kernel() { --program->kernels; }

    /// The first variant's signature, for what all variants share.
    [[nodiscard]] const protocol::Signature& signature() const { return *variants.front().signature; }
    /// The variant for the device, or for its parent. Fails with `code` if there is none.
    [[nodiscard]] const Variant& variantOn(const Device& device, cl_int code) const;
    [[nodiscard]] std::uint64_t localBytes() const;

    const Ref<Program> program;
    const std::vector<Variant> variants;
    std::vector<Argument> arguments;
};

/// The vendor's answer about a parameter or a kernel. Fails if the vendor gave none.
const std::string& answerIn(const protocol::Properties& properties, cl_uint name);

} // namespace jcl::icd
