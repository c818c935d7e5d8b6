#pragma once

#include <jcl/Device.h>

#include <cstddef>
#include <utility>

namespace jcl {

/// One device's part of the last dimension of a job's range, in whole work-groups.
class Share {
public:
    /// The part [offset, offset + size) on `device`.
    Share(Device device, std::size_t offset, std::size_t size)
        : _device(std::move(device)), _offset(offset), _size(size) {}

    /// The device, for `Job::on`.
    [[nodiscard]] const Device& device() const { return _device; }

    /// The first global id, for `Job::offset`.
    [[nodiscard]] std::size_t offset() const { return _offset; }

    /// The number of global ids, for `Job::range`.
    [[nodiscard]] std::size_t size() const { return _size; }

private:
    Device _device;
    std::size_t _offset;
    std::size_t _size;
};

} // namespace jcl
