#pragma once

#include <compare>
#include <cstdint>

namespace jcl::protocol {

/// An identifier of one kind of thing. The tag keeps ids of different kinds from being mixed up.
template <class Tag> struct Id {
    std::uint64_t value = 0;

    struct Hash {
        std::size_t operator()(Id id) const noexcept { return id.value; }
    };

    auto operator<=>(const Id&) const = default; // NOLINT(modernize-use-nullptr): a false alarm
    template <class Archive> void serialize(Archive& archive, unsigned /*version*/) { archive & value; }
};

using DeviceId = Id<struct DeviceTag>;           ///< The order in which members joined, from 0.
using ProgramId = Id<struct ProgramTag>;         ///< A hash of the source and the options.
using BufferId = Id<struct BufferTag>;           ///< From 1.
using WindowId = Id<struct WindowTag>;           ///< From 1.
using TaskId = Id<struct TaskTag>;               ///< From 1, in the order of the log.
using InstructionId = Id<struct InstructionTag>; ///< From 1, in the order of the plan.

/// Where bytes lie or an instruction runs: on a device, or in the client. Devices sort before the client.
class Location {
public:
    /// The client.
    Location() = default;
    Location(DeviceId device) : _device(device) {}
    static Location client() { return {}; }

    [[nodiscard]] bool isClient() const { return *this == client(); }
    /// Must not be called for the client.
    [[nodiscard]] DeviceId device() const { return _device; }

    auto operator<=>(const Location&) const = default; // NOLINT(modernize-use-nullptr): a false alarm

private:
    DeviceId _device{UINT64_MAX};
};

} // namespace jcl::protocol
