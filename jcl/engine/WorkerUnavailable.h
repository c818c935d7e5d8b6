#pragma once

#include <jcl/Error.h>

#include <cstdint>

namespace jcl::engine {

/// The error when a worker or an executor gives no usable answer.
class WorkerUnavailable : public ConnectionError {
public:
    enum class Cause : std::uint8_t { Silence, Key, Version, Refusal };

    WorkerUnavailable(Cause why, const std::string& message) : ConnectionError(message), cause(why) {}

    Cause cause;
};

/// Tells the user that a grid does without a worker, a device or a file.
void warnOfUnavailable(const std::string& reason);

} // namespace jcl::engine
