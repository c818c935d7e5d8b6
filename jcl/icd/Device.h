#pragma once

#include <jcl/engine/Connector.h>
#include <jcl/icd/Object.h>
#include <jcl/icd/Presentation.h>

namespace jcl::icd {

/// A device's link to the engine: one executor that has joined it, or all the executors of the virtual device.
struct Binding {
    std::optional<protocol::DeviceId> id; ///< None for the virtual device.
    protocol::Properties imageFormats;    ///< Likewise.
    bool usesSockets = false;             ///< Its data travels through sockets, which can take any memory.
};

/// An OpenCL device: a member of the grid, a sub-device of one, or the virtual device, which stands for all members. It
/// gets its executors with its first context.
class Device : public Object<Device, _cl_device_id, CL_INVALID_DEVICE> {
public:
    static constexpr std::size_t virtualIndex = SIZE_MAX;

    /// The grid's device with that index, or the virtual one.
    Device(std::size_t index, protocol::DeviceInfo info, Answers answers);
    /// `partition` is the list of properties that made it.
    Device(Device& parent, std::uint64_t computeUnits, const std::string& partition);
    ~Device();

    [[nodiscard]] const protocol::DeviceInfo& info() const { return _info; }
    [[nodiscard]] bool isVirtual() const { return _index == virtualIndex; }

    /// Null unless it is a sub-device.
    [[nodiscard]] Device* parent() const { return _parent.get(); }
    /// Fails for a query that the device does not know.
    [[nodiscard]] const std::string& answer(cl_device_info name) const;
    template <class T> [[nodiscard]] T get(cl_device_info name) const { return protocol::unpacked<T>(answer(name)); }

    /// The virtual device matches a request for a CPU or for a GPU, whatever its members are. So it has every type that
    /// it has been returned as or has reported; until then it has the type of its members.
    [[nodiscard]] cl_device_type type() const;
    /// Records that the device was returned for a request of these types.
    void foundAs(cl_device_type types) const;

    [[nodiscard]] engine::Connector::Request request() const { return {_index, _parent ? _info.computeUnits : 0}; }
    [[nodiscard]] bool isOpen() const { return _open; }
    /// Opens the device, unless `binding` is null.
    void bind(std::shared_ptr<const Binding> binding);

    // Only once it is open.
    [[nodiscard]] std::optional<protocol::DeviceId> id() const { return _binding->id; }
    [[nodiscard]] const protocol::Properties& imageFormats() const;

    [[nodiscard]] bool usesSockets() const { return _binding->usesSockets; }

    /// For the virtual device, the client.
    [[nodiscard]] protocol::Location location() const {
        return isVirtual() ? protocol::Location::client() : id().value();
    }

    /// Where its kernels run, and so where data should go. None if that is not yet decided.
    [[nodiscard]] std::optional<protocol::DeviceId> place() const;

    /// The device's name and why it is lost; empty if it is not. The virtual device is never lost.
    [[nodiscard]] std::string loss() const;
    [[nodiscard]] bool isLost() const { return !loss().empty(); }

private:
    const std::size_t _index;
    protocol::DeviceInfo _info;
    Answers _answers;
    const Ref<Device> _parent;
    std::shared_ptr<const Binding> _binding;
    mutable std::atomic<cl_device_type> _types = 0;
    std::atomic<bool> _open = false;
};

using Devices = std::vector<Ref<Device>>;

/// The grid's devices of those types, of which there is at least one.
Devices devicesOfType(cl_device_type type);

std::vector<cl_device_id> handlesOf(const Devices& devices);

} // namespace jcl::icd
