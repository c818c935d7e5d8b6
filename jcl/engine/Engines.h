#pragma once

#include <jcl/engine/CentralEngine.h>
#include <jcl/engine/replica/ReplicaEngine.h>

namespace jcl::engine {

/// The kind of engine that this process needs. A replica never recovers.
inline std::shared_ptr<Engine> makeEngine(const settings::Settings& settings, bool recovers, bool expectsWorkers) {
    if (transport::Ranks::areWanted())
        return system::makeThreaded<ReplicaEngine>(settings, *transport::Ranks::ofProcess(), expectsWorkers);
    return system::makeThreaded<CentralEngine>(settings, recovers, expectsWorkers);
}

} // namespace jcl::engine
