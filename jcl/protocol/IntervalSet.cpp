#include <jcl/protocol/IntervalSet.h>

#include <numeric>

namespace jcl::protocol {

IntervalSet::IntervalSet(std::vector<Interval> any) {
    std::erase_if(any, [](Interval one) { return one.empty(); });
    if (any.empty())
        return;
    std::ranges::sort(any, {}, &Interval::begin);
    auto last = any.begin();
    for (const Interval next : any) {
        if (next.begin > last->end)
            *++last = next;
        last->end = std::max(last->end, next.end);
    }
    _hull = {any.front().begin, last->end};
    if (last != any.begin())
        _many.assign(any.begin(), last + 1);
}

std::uint64_t IntervalSet::size() const {
    return std::accumulate(begin(), end(), std::uint64_t{0},
                           [](std::uint64_t sum, Interval one) { return sum + one.size(); });
}

bool IntervalSet::contains(const IntervalSet& other) const {
    return std::ranges::all_of(other, [this](Interval theirs) {
        const Interval* mine = std::ranges::lower_bound(*this, theirs.end, {}, &Interval::end);
        return mine != end() && mine->contains(theirs);
    });
}

bool IntervalSet::overlaps(const IntervalSet& other) const {
    for (const Interval *mine = begin(), *theirs = other.begin(); mine != end() && theirs != other.end();) {
        if (mine->overlaps(*theirs))
            return true;
        ++(mine->end < theirs->end ? mine : theirs);
    }
    return false;
}

IntervalSet IntervalSet::united(const IntervalSet& other) const {
    if (empty() || other.empty())
        return empty() ? other : *this;
    if (count() + other.count() == 2 && _hull.begin <= other._hull.end && other._hull.begin <= _hull.end)
        return _hull.hull(other._hull);
    std::vector<Interval> both(begin(), end());
    both.insert(both.end(), other.begin(), other.end());
    return IntervalSet(std::move(both));
}

IntervalSet IntervalSet::without(const IntervalSet& other) const {
    std::vector<Interval> rest;
    const Interval* next = other.begin();
    for (Interval left : *this) {
        for (; next != other.end() && next->begin < left.end; ++next) {
            if (next->begin > left.begin)
                rest.push_back({left.begin, next->begin});
            left.begin = std::clamp(next->end, left.begin, left.end);
            if (next->end > left.end)
                break;
        }
        rest.push_back(left);
    }
    return IntervalSet(std::move(rest));
}

IntervalSet IntervalSet::thinned(std::size_t most) const {
    if (count() <= most)
        return *this;
    std::vector<Interval> gaps;
    for (std::size_t i = 1; i < _many.size(); ++i)
        gaps.push_back({_many[i - 1].end, _many[i].begin});
    std::ranges::stable_sort(gaps, {}, &Interval::size);
    gaps.resize(count() - most);
    gaps.insert(gaps.end(), _many.begin(), _many.end());
    return IntervalSet(std::move(gaps));
}

} // namespace jcl::protocol
