#pragma once

#include <jcl/Error.h>

#include <cstdint>

namespace jcl::engine {

/// Why a worker or an executor gives no answer that can be used.
class Absence : public ConnectionError {
public:
    enum class Cause : std::uint8_t { Silence, Key, Version, Refusal };

    Absence(Cause why, const std::string& message) : ConnectionError(message), cause(why) {}

    Cause cause;
};

/// Tells the user that a grid starts without a worker or a device.
void warnOfAbsence(const std::string& reason);

/// Tells the user of a change among a running grid's devices.
void tellOf(const std::string& device, const std::string& change);

} // namespace jcl::engine
