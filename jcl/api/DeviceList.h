#pragma once

#include <jcl/api/Access.h>

#include <deque>

namespace jcl::detail {

/// A grid's devices by their ids. Thread-safe.
class DeviceList {
public:
    explicit DeviceList(const std::vector<protocol::DeviceInfo>& first) { add(first); }

    /// It neither changes nor goes while this object lives: a device that joins makes another.
    [[nodiscard]] const std::vector<Device>& current() const {
        const std::lock_guard lock(_mutex);
        return _versions.back();
    }

    /// How many it opened with.
    [[nodiscard]] std::size_t atFirst() const {
        const std::lock_guard lock(_mutex);
        return _versions.front().size();
    }

    void add(const std::vector<protocol::DeviceInfo>& more) {
        const std::lock_guard lock(_mutex);
        std::vector<Device> all = _versions.empty() ? std::vector<Device>() : _versions.back();
        for (const protocol::DeviceInfo& info : more)
            all.push_back(Access::make<Device>({info, {all.size()}}));
        _versions.push_back(std::move(all));
    }

private:
    mutable std::mutex _mutex;
    std::deque<std::vector<Device>> _versions;
};

} // namespace jcl::detail
