#include <tests/bench/harness/StepTraffic.h>

#include <algorithm>

namespace jcl::benchmarks {

void StepTraffic::add(const Report& report, std::uint64_t rowBytes) {
    std::uint64_t working = 0;
    std::uint64_t moved = 0;
    std::uint64_t toClient = 0;
    for (const DeviceReport& part : report.devices()) {
        working += part.items() > 0 ? 1 : 0;
        moved += part.bytesRepartitioned();
        toClient += part.bytesToClient();
        received += part.bytesIn() - part.bytesRepartitioned();
        client += part.bytesFromClient() + part.bytesToClient();
        clientSteady += part.bytesFromClient() - std::min(part.bytesFromClient(), part.bytesRepartitioned());
    }
    clientSteady += toClient - std::min(toClient, moved);
    ++steps;
    parts += working;
    halos += 2 * (working - 1) * rowBytes;
    repartitioned += moved;
    repartitions += moved > 0 ? 1 : 0;
}

} // namespace jcl::benchmarks
