#pragma once

#include <jcl/protocol/KernelCall.h>

namespace jcl::plan {

/// A job that runs whole, among others that do not depend on it.
struct Arrival {
    double at;
    double seconds; ///< On a device of speed 1.
};

/// Poisson arrivals with lengths that are log-uniform from 1 ms to 1 s, which take 90% of that summed speed.
std::vector<Arrival> arrivalsFor(double speed, std::size_t count, unsigned seed);

/// The mean time from a job's arrival to its end on simulated devices of speeds 1, 2, 4 and 8, which have no history.
double simulatedTurnaround(protocol::Balancing::Kind policy, std::size_t count, unsigned seed);

} // namespace jcl::plan
