#pragma once

#include <jcl/ElementType.h>
#include <jcl/protocol/Properties.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace jcl::protocol {

constexpr bool isInteger(Scalar scalar) {
    return scalar >= Scalar::Int8 && scalar <= Scalar::UInt64;
}

/// One parameter of a kernel, as a device's compiler sees it. For a pointer, the type is the pointee's.
struct Parameter {
    enum class Space : std::uint8_t { Value, Global, Constant, Local, Image, Sampler };

    std::string name;
    std::string typeName;
    Space space = Space::Value;
    Scalar scalar = Scalar::Opaque;
    std::uint64_t components = 1; ///< Above 1 for a vector.
    std::uint64_t size = 0;       ///< In bytes; 0 if unknown.
    Properties properties = {};   ///< Only for a program of the OpenCL driver.

    /// Whether it takes an image or a sampler, which only the OpenCL driver can give.
    [[nodiscard]] bool isForImages() const { return space >= Space::Image; }

    /// Whether the same argument suits both.
    [[nodiscard]] bool takesSameAs(const Parameter& other) const {
        return space == other.space && scalar == other.scalar && components == other.components && size == other.size;
    }

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & name & typeName & components & size & properties;
        archive.enumeration(space, Space::Sampler);
        archive.enumeration(scalar, Scalar::Double);
    }
};

/// One kernel's parameters and limits, as built for one device.
struct Signature {
    static constexpr std::uint64_t localSlack = 16; ///< NVIDIA reports a few bytes more than a kernel declares.
    std::string name;
    std::vector<Parameter> parameters;
    std::array<std::uint64_t, 3> requiredGroup{}; ///< Zeros if it requires none.
    std::uint64_t maxGroupSize = 1;
    std::uint64_t localBytes = 0; ///< The size of the kernel's own `local` variables.
    bool observesGroup = true;    ///< Its results may depend on the size of a work-group.
    std::string splitObstacle;    ///< Why the kernel can only run whole, on whole buffers. Usually empty.
    Properties properties = {};   ///< Only for a program of the OpenCL driver.

    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) {
        archive & name & parameters & requiredGroup & maxGroupSize & localBytes & observesGroup & splitObstacle &
            properties;
    }
};

} // namespace jcl::protocol
