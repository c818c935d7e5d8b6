#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace jcl::protocol {

/// Turns the times of a device or an executor into those of whoever hears of them. News comes later than what it tells
/// of, so the least delay so far is taken for none.
class DeviceClock {
public:
    /// The time of something that happened at `nanoseconds` on the device, and became known `now`. Never after that.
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
