#include <jcl/cli/bench/Bench.h>

#include <jcl/cli/bench/GridRoute.h>
#include <jcl/cli/bench/Measures.h>
#include <jcl/cli/bench/Timing.h>

#include <Poco/JSON/Array.h>
#include <Poco/JSON/Object.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <iostream>

namespace jcl::cli {
namespace {

struct Figures {
    Device device;
    double waitMicroseconds;
    double streamMicroseconds;
    double exchangeMicroseconds;
    std::size_t bulkBytes;
    double borrowedRate;
    double ownedRate;
};

/// The standard size, unless the device is too small for it, or it or its link would need more than two seconds.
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

void printTable(const std::vector<Figures>& rows) {
    fmt::print("{:>9} {:>10} {:>12} {:>10} {:>11}  {}\n", "wait µs", "stream µs", "exchange µs", "bulk GB/s",
               "owned GB/s", "device");
    for (const Figures& row : rows) {
        fmt::print("{:9.1f} {:10.1f} {:12.1f} {:10.3g} {:11.3g}  {} ({})\n", row.waitMicroseconds,
                   row.streamMicroseconds, row.exchangeMicroseconds, row.borrowedRate, row.ownedRate, row.device.name(),
                   row.device.worker());
        if (row.bulkBytes < Measures::standardBulkBytes)
            fmt::print("{:58}bulk of {:g} MiB: too small or too slow for more\n", "",
                       static_cast<double>(row.bulkBytes) / (1 << 20));
    }
    fmt::print("\n"
               "wait      launch a one-item kernel, then wait for it\n"
               "stream    1,000 such launches, then wait; the time for each\n"
               "exchange  write 4 bytes, launch, read them back\n"
               "bulk      add one to every word of {} MiB of borrowed memory; the bytes both ways over the time\n"
               "owned     the same with a buffer's write() and read()\n",
               Measures::standardBulkBytes >> 20);
}

void printJson(const std::vector<Figures>& rows) {
    Poco::JSON::Array devices;
    for (const Figures& row : rows) {
        Poco::JSON::Object entry;
        entry.set("name", row.device.name());
        entry.set("worker", row.device.worker());
        entry.set("wait_microseconds", row.waitMicroseconds);
        entry.set("stream_microseconds", row.streamMicroseconds);
        entry.set("exchange_microseconds", row.exchangeMicroseconds);
        entry.set("bulk_bytes", row.bulkBytes);
        entry.set("bulk_gigabytes_per_second", row.borrowedRate);
        entry.set("bulk_owned_gigabytes_per_second", row.ownedRate);
        devices.add(entry);
    }
    Poco::JSON::Object root;
    root.set("devices", devices);
    root.stringify(std::cout, 2);
    std::cout << '\n';
}

} // namespace

int bench(const Options& options, bool json) {
    const Grid grid = Grid::open(options);
    std::vector<Figures> rows;
    for (const Device& device : grid.devices()) {
        try {
            rows.push_back(measure(grid, device));
        } catch (const DeviceError& error) {
            throw DeviceError(fmt::format("measuring {} ({}): {}", device.name(), device.worker(), error.what()));
        }
    }
    if (json)
        printJson(rows);
    else
        printTable(rows);
    return 0;
}

} // namespace jcl::cli
