#pragma once

#include <jcl/api/Internals.h>

namespace jcl::detail {

/// A grid's devices by their ids. Thread-safe.
class DeviceRegistry {
public:
    /// A snapshot of the list, which never changes. A device that joins makes a new version.
    using Version = std::shared_ptr<const std::vector<Device>>;

    explicit DeviceRegistry(const std::vector<protocol::DeviceInfo>& first) : _atFirst(first.size()) { add(first); }

    [[nodiscard]] Version current() const {
        const std::lock_guard lock(_mutex);
        return _current;
    }

    /// The current version, which then stays valid while this object lives.
    [[nodiscard]] const std::vector<Device>& lasting() const {
        const std::lock_guard lock(_mutex);
        if (_kept.empty() || _kept.back() != _current)
            _kept.push_back(_current);
        return *_current;
    }

    /// How many devices the grid opened with.
    [[nodiscard]] std::size_t atFirst() const { return _atFirst; }

    void add(const std::vector<protocol::DeviceInfo>& more) {
        const std::lock_guard lock(_mutex);
        auto all = std::make_shared<std::vector<Device>>(_current ? *_current : std::vector<Device>());
        for (const protocol::DeviceInfo& info : more)
            all->push_back(Internals::make<Device>({info, {all->size()}}));
        _current = std::move(all);
    }

private:
    const std::size_t _atFirst;
    mutable std::mutex _mutex;
    Version _current;
    mutable std::vector<Version> _kept;
};

} // namespace jcl::detail
