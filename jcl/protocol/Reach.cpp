#include <jcl/protocol/Reach.h>

namespace jcl::protocol {

Strided Band::bytesOf(Interval steps) const {
    const Interval span = indices.intersection({steps.begin / unit, (steps.end + unit - 1) / unit});
    if (steps.empty() || span.empty())
        return {};
    const Position one = stride * span.begin;
    const Position other = stride * (span.end - 1);
    const auto clipped = [this](Position byte) {
        return static_cast<std::uint64_t>(std::clamp<Position>(byte, within.begin, within.end));
    };
    return {{clipped(-floorDivide(-(std::min(one, other) + first), divisor)),
             clipped(floorDivide(std::max(one, other) + last, divisor) + 1)},
            pitch,
            rows};
}

Interval Band::edgeOf(Interval steps) const {
    const Interval span = indices.intersection({steps.begin / unit, (steps.end + unit - 1) / unit});
    if (steps.empty() || span.empty() || within.empty())
        return {};
    const Position one = stride * span.begin;
    const Position other = stride * (span.end - 1);
    if (std::max(one, other) + last < divisor * within.begin)
        return {within.begin, within.begin + 1};
    return std::min(one, other) + first > divisor * (within.end - 1) ? Interval{within.end - 1, within.end}
                                                                     : Interval();
}

StridedSet bytesOf(const std::vector<Band>& bands, Interval steps) {
    if (bands.size() == 1)
        return bands.front().bytesOf(steps);
    std::vector<Strided> bytes;
    bytes.reserve(bands.size());
    for (const Band& band : bands)
        bytes.push_back(band.bytesOf(steps));
    return StridedSet(bytes);
}

} // namespace jcl::protocol
