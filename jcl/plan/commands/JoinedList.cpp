#include <jcl/plan/commands/JoinedList.h>
#include <jcl/protocol/Bytes.h>

namespace jcl::plan {

bool JoinedList::putTogether(const StandIn& standIn) {
    if (_copies.empty())
        return true;
    if (!_old) {
        const Interval counter{_merging.counterAt, _merging.counterAt + _merging.element.width};
        _old = _steps.peek(standIn(_copies.begin()->first), {_counter.buffer(), counter});
        for (const auto& [device, copy] : _copies)
            _lengths[device] = _steps.peek(standIn(device), {_counter.copyOn(device), counter});
    }
    if (!*_old || !std::ranges::all_of(_lengths, [](const auto& length) { return length.second->has_value(); }))
        return false;
    join(standIn);
    return true;
}

void JoinedList::join(const StandIn& standIn) {
    // Taken as signed, an unsigned counter that is about to wrap around also begins to fill the list at 0.
    Position next =
        _merging.element.width == 4 ? unpacked<std::int32_t>(_old->value()) : unpacked<std::int64_t>(_old->value());
    for (const auto& [device, length] : _lengths) {
        const Position first = std::exchange(next, next + unpacked<std::uint64_t>(length->value()));
        for (const Merging::Field& field : _merging.fields) {
            const Interval entries{static_cast<std::uint64_t>(std::clamp<Position>(first, 0, field.room)),
                                   static_cast<std::uint64_t>(std::clamp<Position>(next, 0, field.room))};
            const auto bytesFrom = [&](std::uint64_t entry) {
                const std::uint64_t at = field.first + (entry * field.stride);
                return Strided({at, at + field.length}, field.stride, entries.size());
            };
            if (!entries.empty())
                _steps.copy(standIn(device), {_copies.at(device), bytesFrom(0)},
                            {buffer(), bytesFrom(entries.begin), false, true, _merging.bytes});
        }
    }
}

} // namespace jcl::plan
