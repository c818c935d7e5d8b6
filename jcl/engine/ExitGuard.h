#pragma once

#include <memory>

namespace jcl::engine {

class Engine;

/// Makes the main thread wait for the engine's unfinished work when it exits, before any static object is destroyed.
/// An OpenCL driver in this process crashes if its static objects are destroyed while it works, and they go first.
void drainAtExit(std::weak_ptr<Engine> engine);

/// Undoes all earlier calls of `drainAtExit`.
void forgetAtExit();

} // namespace jcl::engine
