#include <tests/plan/SimulatedReduction.h>

#include <jcl/protocol/Reducing.h>

#include <cstring>

namespace jcl::plan {
namespace {

using protocol::Launch;
using protocol::Reducing;

std::uint64_t numberOf(const Launch& launch, std::size_t index) {
    std::uint64_t number = 0;
    std::memcpy(&number, launch.arguments.at(index).value.data(), sizeof number);
    return number;
}

} // namespace

std::vector<protocol::Signature> SimulatedReduction::signatures() {
    std::vector<protocol::Signature> all;
    for (const char* name : {"fold", Reducing::clearKernel, Reducing::mergeKernel, Reducing::finishKernel}) {
        all.emplace_back().name = name;
        all.back().maxGroupSize = 4;
    }
    all.front().parameters.resize(2 + Reducing::addedParameters);
    return all;
}

protocol::Interval SimulatedReduction::elementsOf(const Launch& launch) {
    return {numberOf(launch, 2), numberOf(launch, 3)};
}

void SimulatedReduction::run(SimulatedMemory& memory, protocol::Location device, std::size_t kernel,
                             const Launch& launch) {
    const auto first = memory.pointer(device, launch.arguments[0]);
    const auto second = memory.pointer(device, launch.arguments[kernel == 1 ? 0 : 1]);
    if (kernel == 0) {
        for (std::uint64_t i = elementsOf(launch).begin; i < elementsOf(launch).end; ++i)
            second((i / 3 % numberOf(launch, 4) * slots) + (i % slots)) += first(i) + 1;
        return;
    }
    const std::uint64_t size = slots * numberOf(launch, kernel == 1 ? 1 : 2);
    for (std::uint64_t i = 0; i < size; ++i) {
        if (kernel == 1)
            first(i) = 0;
        else if (kernel == 3)
            second(i % slots) = first(i) + (i < slots ? 0 : second(i % slots));
        else
            for (std::uint64_t j = (slots * numberOf(launch, 3)) + i; j < slots * numberOf(launch, 4); j += size)
                first(i) += second(j);
    }
}

SimulatedMemory::Bytes SimulatedReduction::expected(const SimulatedMemory::Bytes& bytes, std::uint64_t first) {
    SimulatedMemory::Bytes sums(slots);
    for (const std::uint8_t byte : bytes)
        sums[first++ % slots] += byte + 1;
    return sums;
}

} // namespace jcl::plan
