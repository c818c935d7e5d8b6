#include <jcl/compiler/kernel/Flow.h>

#include <algorithm>
#include <set>

namespace jcl::compiler {

using access::noLoop;

Flow::Flow(Value function) {
    number(LLVMGetEntryBasicBlock(function));
    findDominators();
    for (std::size_t place = 0; place < _places.size() && _reducible; ++place)
        findLoop(place);
    for (std::size_t place = 0; place < _places.size(); ++place) {
        for (auto loop = _places[place].loop; loop != noLoop; loop = _loops[loop].parent) {
            const auto stays = [&](std::size_t next) { return isIn(next, loop); };
            if (place != _loops[loop].header && !std::ranges::all_of(_places[place].successors, stays))
                _loops[loop].plain = false;
        }
    }
}

/// In reverse postorder.
void Flow::number(Block entry) {
    const auto endOf = [](Block block) { return LLVMGetBasicBlockTerminator(block); };
    std::set seen{entry};
    for (std::vector stack{std::pair(entry, LLVMGetNumSuccessors(endOf(entry)))}; !stack.empty();) {
        auto& [block, left] = stack.back();
        if (left == 0) {
            _places.push_back({block});
            stack.pop_back();
        } else if (Block next = LLVMGetSuccessor(endOf(block), --left); seen.insert(next).second) {
            stack.emplace_back(next, LLVMGetNumSuccessors(endOf(next)));
        }
    }
    std::ranges::reverse(_places);
    for (const Place& place : _places)
        _numbers.emplace(place.block, _numbers.size());
    for (std::size_t from = 0; from < _places.size(); ++from) {
        Value end = endOf(_places[from].block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(end); ++i) {
            const std::size_t to = _numbers.at(LLVMGetSuccessor(end, i));
            if (std::ranges::count(_places[from].successors, to) != 0)
                continue;
            _places[from].successors.push_back(to);
            _places[to].predecessors.push_back(from);
        }
    }
}

/// Edges that lead back change nothing, unless the flow is irreducible.
void Flow::findDominators() {
    for (std::size_t place = 1; place < _places.size(); ++place) {
        std::size_t common = _places[place].predecessors.front();
        for (std::size_t other : _places[place].predecessors) {
            while (other < place && other != common) {
                std::size_t& later = other > common ? other : common;
                later = _places[later].dominator;
            }
        }
        _places[place].dominator = common;
    }
}

void Flow::findLoop(std::size_t header) {
    std::vector<std::size_t> body;
    std::ranges::copy_if(_places[header].predecessors, std::back_inserter(body),
                         [&](std::size_t from) { return from >= header; });
    if (body.empty())
        return;
    const auto loop = static_cast<access::LoopId>(_loops.size());
    _loops.push_back({header, _places[header].loop});
    _places[header].loop = loop;
    while (!body.empty()) {
        const std::size_t place = body.back();
        body.pop_back();
        _reducible = _reducible && place >= header;
        if (_places[place].loop == loop || !_reducible)
            continue;
        _places[place].loop = loop;
        std::ranges::copy(_places[place].predecessors, std::back_inserter(body));
    }
}

std::optional<std::size_t> Flow::placeOf(Block block) const {
    const auto found = _numbers.find(block);
    return found == _numbers.end() ? std::nullopt : std::optional(found->second);
}

bool Flow::isIn(std::size_t place, access::LoopId loop) const {
    access::LoopId around = _places[place].loop;
    while (around != noLoop && around != loop)
        around = _loops[around].parent;
    return around == loop;
}

bool Flow::isHeader(std::size_t place) const {
    return _places[place].loop != noLoop && _loops[_places[place].loop].header == place;
}

/// A way back to the top of a loop around both counts as an end: the next round is another matter.
bool Flow::followsDominator(std::size_t place) const {
    std::set seen{place, _places[place].dominator};
    for (std::vector open{_places[place].dominator}; !open.empty();) {
        const std::size_t from = open.back();
        open.pop_back();
        if (_places[from].successors.empty())
            return false;
        for (const std::size_t to : _places[from].successors) {
            if (to <= from && to != place && isIn(place, _places[to].loop))
                return false;
            if (seen.insert(to).second)
                open.push_back(to);
        }
    }
    return true;
}

} // namespace jcl::compiler
