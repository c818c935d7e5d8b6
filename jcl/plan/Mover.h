#pragma once

#include <jcl/plan/WindowTable.h>

namespace jcl::plan {

/// Brings the bytes that a window lacks from their nearest holder.
class Mover {
public:
    Mover(Schedule& schedule, WindowTable& table) : _schedule(schedule), _table(table) {}

    /// Copies what `destination` lacks of the bytes. Returns the cause if some are spoiled.
    FailurePointer fetch(Window& destination, Interval bytes, Owner owner);

    /// The bytes that would have to travel to the device, or with `hostDevice` to the client.
    [[nodiscard]] std::uint64_t missingBytes(BufferId buffer, DeviceId device, Interval bytes);

private:
    Window* nearest(const Directory::Entry& entry, const Window& destination);
    void transfer(Window* source, Window& destination, Interval bytes, Owner owner);
    void download(Window& source, Interval bytes, Owner owner);

    Schedule& _schedule;
    WindowTable& _table;
};

} // namespace jcl::plan
