#pragma once

#include <jcl/cli/bench/Route.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace jcl::cli {

/// The four measures of what it costs to reach a device. Each call takes one sample, in seconds, and then checks what
/// the device computed. A wrong result throws DeviceError.
class Measures {
public:
    /// The usual size of a bulk transfer. Rates are comparable only at equal sizes.
    static constexpr std::size_t standardBulkBytes = std::size_t{128} << 20;

    /// Sends the words to the device, increments each there, and reads them back.
    using RoundTrip = std::function<void(std::span<std::uint32_t>)>;

    explicit Measures(std::size_t bulkBytes);

    /// Launch the one-item kernel, then finish. The median of 100.
    static double wait(Route& route);

    /// 1,000 launches, then finish. The time for each launch.
    static double stream(Route& route);

    /// Write the word, launch, and read it back. The median of 100.
    static double exchange(Route& route);

    /// One round trip of the bulk bytes.
    double bulk(const RoundTrip& roundTrip);

    /// The rate of a `bulk` sample, counting the bytes both ways.
    [[nodiscard]] double gigabytesPerSecond(double seconds) const;

private:
    std::vector<std::uint32_t> _words;
    std::uint32_t _trips = 0;
};

} // namespace jcl::cli
