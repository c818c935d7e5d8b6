#pragma once

#include <tests/plan/SimulatedMemory.h>

namespace jcl::plan {

/// The one reduction that simulated devices run. Element i adds byte i of its input, and one, to slot i % `slots`.
struct SimulatedReduction {
    static constexpr std::uint64_t slots = 8;

    /// The kernel for the elements, then the planner's three.
    static std::vector<protocol::Signature> signatures();

    /// Of a launch of the first.
    static protocol::Interval elementsOf(const protocol::Launch& launch);

    /// Runs a launch of the signature with that index.
    static void run(SimulatedMemory& memory, protocol::Location device, std::size_t kernel,
                    const protocol::Launch& launch);

    /// What it should make of the bytes, of which the first is element `first`.
    static SimulatedMemory::Bytes expected(const SimulatedMemory::Bytes& bytes, std::uint64_t first);
};

} // namespace jcl::plan
