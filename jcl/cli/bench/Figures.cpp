#include <jcl/cli/bench/Figures.h>

#include <jcl/cli/bench/GridRoute.h>
#include <jcl/cli/bench/Measures.h>
#include <jcl/cli/bench/Timing.h>

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace jcl::cli {
namespace {

/// The size of a bulk transfer: the standard one, or less if it does not fit or would take over two seconds.
std::size_t bulkBytesFor(const Device& device, GridRoute& route) {
    const auto most = std::min<std::size_t>(Measures::standardBulkBytes, device.memoryBytes() / 4);
    const Calibration calibration{.least = std::min<std::size_t>(most, 64 << 10), .most = most, .seconds = 2};
    const std::size_t bytes = calibration.size([&](std::size_t tried) {
        return Measures(std::bit_ceil(tried)).bulk([&](auto words) { route.addOneBorrowed(words); });
    });
    return bytes == most ? most : std::bit_floor(bytes / 4); // Keeps a slow device's eight round trips short.
}

Figures measure(const Grid& grid, const Device& device) {
    GridRoute route(grid, device);
    const std::vector<double> small = Rounds{}.medians({{"wait", [&] { return Measures::wait(route); }},
                                                        {"stream", [&] { return Measures::stream(route); }},
                                                        {"exchange", [&] { return Measures::exchange(route); }}});
    const std::size_t bytes = bulkBytesFor(device, route);
    Measures measures(bytes);
    const std::vector<double> bulk =
        Rounds{}.medians({{"borrowed", [&] { return measures.bulk([&](auto words) { route.addOneBorrowed(words); }); }},
                          {"owned", [&] { return measures.bulk([&](auto words) { route.addOneOwned(words); }); }}});
    return {.device = device,
            .waitMicroseconds = small[0] * 1e6,
            .streamMicroseconds = small[1] * 1e6,
            .exchangeMicroseconds = small[2] * 1e6,
            .bulkBytes = bytes,
            .borrowedRate = measures.gigabytesPerSecond(bulk[0]),
            .ownedRate = measures.gigabytesPerSecond(bulk[1])};
}

} // namespace

std::vector<Figures> measureEach(const Grid& grid) {
    std::vector<Figures> rows;
    for (const Device& device : grid.devices()) {
        try {
            rows.push_back(measure(grid, device));
        } catch (const DeviceError& error) {
            throw DeviceError(fmt::format("measuring {} ({}): {}", device.name(), device.worker(), error.what()));
        }
    }
    return rows;
}

} // namespace jcl::cli
