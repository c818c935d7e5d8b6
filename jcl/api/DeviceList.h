#pragma once

#include <jcl/api/Internals.h>

namespace jcl::detail {

/// A grid's devices by their ids. Thread-safe.
class DeviceList {
public:
    /// It never changes: a device that joins makes another.
    using Version = std::shared_ptr<const std::vector<Device>>;

    explicit DeviceList(const std::vector<protocol::DeviceInfo>& first) : _atFirst(first.size()) { add(first); }

    [[nodiscard]] Version current() const {
        const std::lock_guard lock(_mutex);
        return _current;
    }

    /// The same, kept while this object lives.
    [[nodiscard]] const std::vector<Device>& lasting() const {
        const std::lock_guard lock(_mutex);
        if (_kept.empty() || _kept.back() != _current)
            _kept.push_back(_current);
        return *_current;
    }

    /// How many it opened with.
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
