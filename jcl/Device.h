#pragma once

#include <jcl/Archive.h>
#include <jcl/Export.h>

#include <cstdint>
#include <memory>
#include <string>

namespace jcl {

/// The kinds of device, in the order in which a grid lists them.
enum class DeviceType : std::uint8_t { Gpu, Accelerator, Cpu, Other };

/// One OpenCL device of a grid. An immutable, cheap handle.
class JCL_API Device {
public:
    /// An empty handle, to assign to.
    Device() = default;

    /// The device's name, as its driver reports it.
    [[nodiscard]] const std::string& name() const;

    /// The device's vendor, as its driver reports it.
    [[nodiscard]] const std::string& vendor() const;

    /// Its OpenCL platform and the driver's version.
    [[nodiscard]] const std::string& driver() const;

    /// Its kind.
    [[nodiscard]] DeviceType type() const;

    /// The worker that serves it, as "host:port", or "local".
    [[nodiscard]] const std::string& worker() const;

    /// The name of its machine.
    [[nodiscard]] const std::string& host() const;

    /// The compute units that JCL uses. A CPU beside a GPU leaves some cores free for the GPU's transfers.
    [[nodiscard]] std::size_t computeUnits() const;

    /// The size of its global memory.
    [[nodiscard]] std::uint64_t memoryBytes() const;

    /// The size of its local memory for one work-group.
    [[nodiscard]] std::uint64_t localMemoryBytes() const;

    /// The most work-items in one work-group.
    [[nodiscard]] std::size_t maxGroupSize() const;

    /// Whether its kernels can use `double`.
    [[nodiscard]] bool hasDoubles() const;

    /// Whether both handles name the same device of the same grid.
    bool operator==(const Device& other) const { return _state == other._state; }

private:
    friend detail::Internals;
    struct State;

    std::shared_ptr<const State> _state;
};

} // namespace jcl
