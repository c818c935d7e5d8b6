#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace jcl::protocol {

/// Converts the times of a device or an executor to the receiver's clock. A report always arrives after its event, so
/// the shortest delay seen so far is taken to be zero.
class DeviceClock {
public:
    /// The receiver's time of an event at `nanoseconds` that was reported at `now`. It is never later than `now`.
    double place(std::uint64_t nanoseconds, double now) {
        constexpr double mostDrift = 200e-6;
        const bool first = !_origin;
        _origin = _origin.value_or(nanoseconds); // a double has too few digits for nanoseconds since 1970
        const double seconds = 1e-9 * static_cast<double>(static_cast<std::int64_t>(nanoseconds - *_origin));
        _offset = first ? now : std::min(now - seconds, _offset + (mostDrift * (now - _checkedAt)));
        _checkedAt = now;
        return seconds + _offset;
    }

private:
    std::optional<std::uint64_t> _origin;
    double _offset = 0;
    double _checkedAt = 0;
};

} // namespace jcl::protocol
