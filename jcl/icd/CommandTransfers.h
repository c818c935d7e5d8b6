#pragma once

#include <jcl/icd/Command.h>
#include <jcl/icd/Rect.h>
#include <jcl/icd/Storage.h>

#include <optional>
#include <string>

namespace jcl::icd {

/// Puts one command's data movements into the engine's log. `device` is the `Device::place` of its queue's device.
/// With `direct`, large reads and writes go between that device and the application's memory, not the client's copy.
class CommandTransfers {
public:
    CommandTransfers(TaskHandles& handles, std::optional<protocol::DeviceId> device, bool direct = false)
        : _handles(handles), _device(device), _direct(direct) {}

    // In the application's memory the rows begin at `host`, and have those pitches.
    void read(const Storage& storage, const Rect& rows, std::byte* host, Box::Pitches pitches);
    void write(const Storage& storage, const Rect& rows, const std::byte* host, Box::Pitches pitches);

    /// The rows have one size, and do not overlap.
    void copy(const Storage& from, const Rect& source, const Storage& to, const Rect& target);
    /// Every row holds the pattern a whole number of times.
    void fill(const Storage& storage, const Rect& rows, const std::string& pattern);

    void moveToDevice(const Storage& storage, protocol::Interval bytes);
    /// Brings the bytes into the client's copy.
    void moveToClient(const Storage& storage, protocol::Interval bytes);
    /// Readies the client's copy of the bytes for the application's own use. With `discards`, nothing is fetched.
    void lend(const Storage& storage, protocol::Interval bytes, bool discards);

private:
    [[nodiscard]] std::optional<protocol::DeviceId> placeFor(const Storage& storage) const;
    bool transfersDirectly(const Storage& storage, protocol::Interval bytes, const std::byte* host, bool writes);

    TaskHandles& _handles;
    const std::optional<protocol::DeviceId> _device;
    const bool _direct;
};

} // namespace jcl::icd
