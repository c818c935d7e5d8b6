#pragma once

#include <tests/bench/baselines/OpenCl.h>

namespace jcl::benchmarks {

/// The speed of a device's memory in plain OpenCL. A read of a buffer and a copy of one half to the other both move as
/// many bytes as it has.
class Bandwidth {
public:
    /// Makes `count` floats on the device, a multiple of 8. Finds the fastest of a few ways to read and to copy them,
    /// and checks those two.
    Bandwidth(const cl::Device& device, std::size_t count);

    /// The seconds for a read, and for a copy: the mean of a few that are enqueued together.
    [[nodiscard]] double read() const { return secondsFor(_read, 3); }
    [[nodiscard]] double copy() const { return secondsFor(_copy, 3); }

private:
    /// Enqueues one pass.
    using Way = std::function<void()>;

    [[nodiscard]] double secondsFor(const Way& way, int passes) const;
    [[nodiscard]] Way fastest(const std::vector<Way>& ways) const;

    std::shared_ptr<std::byte> _memory; ///< A CPU gets huge pages, as it does from JCL.
    cl::CommandQueue _queue;
    cl::Buffer _values;
    cl::Buffer _sums;
    Way _read;
    Way _copy;
};

} // namespace jcl::benchmarks
