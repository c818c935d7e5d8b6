#pragma once

#include <memory>

namespace jcl::engine {

class Engine;

/// Makes the main thread wait for the engine's unfinished work when it exits, before any static object is destroyed.
/// A driver in this process crashes if its own are destroyed under it, and they go before a static grid does.
void drainAtExit(std::weak_ptr<Engine> engine);

} // namespace jcl::engine
