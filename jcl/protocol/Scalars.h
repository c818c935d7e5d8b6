#pragma once

#include <jcl/ElementType.h>
#include <jcl/Error.h>

namespace jcl::protocol {

/// Returns `action(T())`, where T is the scalar's C++ type. Throws ArgumentError(otherwise) for half and opaque.
template <class Action> auto withType(Scalar scalar, const char* otherwise, const Action& action) {
    // NOLINTBEGIN(bugprone-branch-clone): the types differ
    switch (scalar) {
    case Scalar::Int8:
        return action(std::int8_t());
    case Scalar::UInt8:
        return action(std::uint8_t());
    case Scalar::Int16:
        return action(std::int16_t());
    case Scalar::UInt16:
        return action(std::uint16_t());
    case Scalar::Int32:
        return action(std::int32_t());
    case Scalar::UInt32:
        return action(std::uint32_t());
    case Scalar::Int64:
        return action(std::int64_t());
    case Scalar::UInt64:
        return action(std::uint64_t());
    case Scalar::Float:
        return action(float());
    case Scalar::Double:
        return action(double());
    default:
        throw ArgumentError(otherwise);
    }
    // NOLINTEND(bugprone-branch-clone)
}

} // namespace jcl::protocol
