#include <jcl/access/Path.h>

#include <jcl/protocol/Bytes.h>

#include <cmath>

namespace jcl::access {

/// Each path is evaluated from the start. It repeats the previous path's decisions up to the last with an untried case.
bool Path::explore(LaunchContext& launch, const std::function<void(Path&)>& visit,
                   const std::function<void()>& restart) {
    constexpr unsigned mostPaths = 1024;
    std::vector<Decision> decisions;
    bool grouped = false;
    restart();
    for (unsigned paths = 0; paths < mostPaths && launch.budget > 0; ++paths) {
        Path path(launch, decisions, grouped);
        visit(path);
        if (path._needsGroups) {
            grouped = true;
            decisions.clear();
            restart();
            continue;
        }
        while (!decisions.empty() && ++decisions.back().taken == decisions.back().count)
            decisions.pop_back();
        if (decisions.empty())
            return true;
    }
    return false;
}

Path::Path(LaunchContext& launch, std::vector<Decision>& decisions, bool grouped)
    : _launch(launch), _decisions(decisions), _grouped(grouped), _step(2 * launch.call.range.cut()) {
    const protocol::NdRange& range = launch.call.range;
    for (std::size_t d = 0; d < range.size.size(); ++d) {
        const Int group = grouped ? range.group[d] : 1;
        const protocol::Interval ids = d == range.cut() ? launch.steps : protocol::Interval{0, range.size[d]};
        _points.add({ids.begin / group, (ids.end / group) - 1});
        _points.add({0, group - 1});
        _meanings.push_back({Origin::Id, d == range.cut() ? 1.0L : 0.0L});
        _meanings.push_back({Origin::Id});
    }
    _launch.budget -= 16;
}

std::uint64_t Path::unit() const {
    return _grouped ? _launch.call.range.group[_launch.call.range.cut()] : 1;
}

unsigned Path::choose(unsigned count) {
    if (isDead() || count == 1)
        return 0;
    if (_decided == _decisions.size())
        _decisions.push_back({0, count});
    return _decisions[_decided++].taken;
}

void Path::fix(Variable variable, Int value) {
    _points.require(Affine::of(variable) - value);
    _points.require(value - Affine::of(variable));
}

Variable Path::bind(NodeId id, Bounds bounds) {
    _meanings.push_back({Origin::Id});
    const Variable variable = _points.add(bounds);
    _values[id] = Affine::of(variable);
    return variable;
}

bool Path::varies(LoopId loop) const {
    while (loop != noLoop && !_counters.contains(loop))
        loop = _launch.kernel.loops[loop].parent;
    return _usesIds || loop != noLoop;
}

Int Path::enumerate(Variable variable) {
    const Bounds bounds = _points.boundsOf(variable);
    const Int value = bounds.least + choose(static_cast<unsigned>(bounds.most - bounds.least + 1));
    fix(variable, value);
    return value;
}

Affine Path::fresh(Bounds bounds, Meaning meaning) {
    if (bounds.least == bounds.most && meaning.origin != Origin::Counter)
        return bounds.least;
    _meanings.push_back(meaning);
    return Affine::of(_points.add(bounds));
}

Affine Path::anyOf(unsigned bits, bool isSigned, Origin origin) {
    return fresh(boundsOfType(bits, isSigned), {origin});
}

Bounds Path::boundsOf(const Affine& form) {
    if (_launch.deadline && std::chrono::steady_clock::now() > *_launch.deadline)
        throw TimedOut();
    _launch.budget -= form.isConstant() ? 0 : 8;
    const Bounds bounds = _points.closely(form);
    _dead = _dead || bounds.empty();
    return bounds.empty() ? Bounds{0, 0} : bounds;
}

bool Path::liesIn(const Affine& form, Bounds bounds) {
    return bounds.contains(_points.roughly(form)) || bounds.contains(boundsOf(form));
}

bool Path::isExact(LoopId loop) const {
    const auto isPlain = [&](const auto& counter) {
        LoopId around = loop;
        while (around != noLoop && around != counter.first)
            around = _launch.kernel.loops[around].parent;
        return around != noLoop && _launch.kernel.loops[around].plain && _points.roughly(counter.second).least == 0;
    };
    return _guarded && _points.isBox() && std::ranges::all_of(_counters, isPlain) &&
           std::ranges::all_of(_meanings, [](const Meaning& meaning) { return meaning.origin <= Origin::Counter; });
}

std::pair<Int, Int> Path::slopeOf(const Affine& form) const {
    constexpr Int mostDivisor = Int{1} << 32;
    long double slope = 0;
    Int divisor = 1;
    for (const auto& [variable, factor] : form.terms) {
        const Meaning& meaning = _meanings[variable];
        slope += meaning.slope * static_cast<long double>(factor);
        divisor *= meaning.divisor / greatestDivisor(divisor, meaning.divisor);
        if (divisor > mostDivisor)
            return {0, 1};
    }
    slope = std::round(slope * static_cast<long double>(divisor));
    if (std::abs(slope) > 0x1p56L)
        return {0, 1};
    const Int common = greatestDivisor(static_cast<Int>(slope), divisor);
    return {static_cast<Int>(slope) / common, divisor / common};
}

Path::Origin Path::originOf(const Affine& form) const {
    Origin origin = Origin::Id;
    for (const Affine::Term& term : form.terms)
        origin = std::max(origin, _meanings[term.variable].origin);
    return origin;
}

void Path::assume(NodeId id, bool truth) {
    if (isDead())
        return;
    --_launch.budget;
    if (const auto [known, isNew] = _truths.try_emplace(id, truth); !isNew) {
        _dead = known->second != truth;
        return;
    }
    const Node& node = _launch.kernel.nodes[id];
    const auto& [first, second, third, fourth] = node.operands;
    switch (node.op) {
    case Op::Constant:
        _dead = (node.value != 0) != truth;
        break;
    case Op::Not:
        assume(first, !truth);
        break;
    case Op::Both: {
        const auto known = _truths.find(first);
        const bool passes = truth || (known != _truths.end() ? known->second : choose(2) == 0);
        assume(first, passes);
        if (passes)
            assume(second, truth);
        break;
    }
    case Op::Choice: {
        const bool former = choose(2) == 0;
        assume(former ? first : third);
        assume(former ? second : fourth, truth);
        break;
    }
    case Op::Less:
    case Op::Equal:
        compare(node, truth);
        break;
    default:
        _guarded = false;
    }
}

void Path::compare(const Node& node, bool truth) {
    const Affine left = read(node.operands[0], node.isSigned, true);
    const Affine excess = read(node.operands[1], node.isSigned, true) - left;
    if (node.op == Op::Less) {
        _points.require(truth ? excess - 1 : 0 - excess);
    } else if (truth) {
        _points.require(excess);
        _points.require(0 - excess);
    } else {
        const Bounds bounds = _points.roughly(excess);
        const bool above = bounds.least >= 0 || (bounds.most > 0 && choose(2) == 0);
        _points.require((above ? excess : 0 - excess) - 1);
    }
}

/// With `maySplit`, a negative number that is read as unsigned gets a path of its own.
Affine Path::read(NodeId id, bool isSigned, bool maySplit) {
    const unsigned bits = _launch.kernel.nodes[id].bits;
    const Bounds type = boundsOfType(bits, isSigned);
    Affine form = valueOf(id);
    if (form.isConstant())
        return wrapped(form.constant, bits, isSigned);
    if (_launch.guessing || isDead() || liesIn(form, type))
        return form;
    if (const Bounds bounds = boundsOf(form); !isSigned && boundsOfType(bits, true).contains(bounds)) {
        if (bounds.most < 0 || (maySplit && choose(2) == 1)) {
            _points.require(-1 - form);
            return form + (type.most + 1);
        }
        if (maySplit) {
            _points.require(form);
            return form;
        }
    }
    // Wrapping around keeps the low bits, which tell an offset's alignment.
    const Int step = greatestDivisor(form.divisor(), 16);
    const Origin origin = originOf(form) == Origin::Data ? Origin::Data : Origin::Wrapped;
    return _values[id] = (step * fresh({type.least / step, type.most / step}, {origin})) + (form.constant & (step - 1));
}

Affine Path::counter(LoopId loop) {
    if (!_counters.contains(loop)) {
        const auto known = _launch.counters.find(loop);
        _counters[loop] =
            known != _launch.counters.end() ? fresh(known->second, {Origin::Counter}) : anyOf(64, false, Origin::Data);
    }
    return _counters[loop];
}

Affine Path::valueOf(NodeId id) {
    if (const auto known = _values.find(id); known != _values.end())
        return known->second;
    if (isDead())
        return {};
    --_launch.budget;
    Affine form = evaluate(id);
    return _values[id] = std::move(form);
}

Affine Path::evaluate(NodeId id) {
    const Node& node = _launch.kernel.nodes[id];
    switch (node.op) {
    case Op::Constant:
        return wrapped(node.value, node.bits, true);
    case Op::Argument:
        return argument(node);
    case Op::Counter:
        return counter(node.value);
    case Op::Lookup:
        return lookUp(node);
    case Op::Load:
        return load(node);
    case Op::AnyRound: {
        const auto known = _launch.counters.find(static_cast<LoopId>(node.value));
        return known != _launch.counters.end() ? fresh(known->second, {Origin::Derived})
                                               : anyOf(64, false, Origin::Data);
    }
    case Op::Carried:
        if (const auto known = _launch.carried.find(id); known != _launch.carried.end())
            return fresh(known->second, {Origin::Derived});
        [[fallthrough]];
    case Op::Unknown:
        return anyOf(node.bits, true, Origin::Data);
    case Op::Choice: {
        const unsigned taken = 2 * choose(2);
        assume(node.operands[taken]);
        return valueOf(node.operands[taken + 1]);
    }
    default:
        return node.op <= Op::Dimensions ? workItem(node) : calculate(node);
    }
}

/// Each of a few entries gets a path of its own, so that it stays tied to its index. Otherwise they are only bounded.
Affine Path::lookUp(const Node& node) {
    constexpr Int fewEntries = 64;
    const std::string_view table = _launch.kernel.tables.at(node.value);
    const Affine offset = read(node.operands[0]);
    const auto [least, most] = boundsOf(offset);
    const Int size = node.bits / 8;
    const Int distance = std::max<Int>(offset.divisor(), 1);
    const auto entryAt = [&](Int at) {
        return wrapped(protocol::unpacked<std::uint64_t>(table.substr(static_cast<std::size_t>(at))), node.bits, true);
    };
    const bool isInside = least >= 0 && most + size <= table.size();
    if (isInside && originOf(offset) <= Origin::Derived && (most - least) / distance < fewEntries) {
        const Int at = least + (distance * choose(static_cast<unsigned>((most - least) / distance) + 1));
        _points.require(offset - at);
        _points.require(at - offset);
        return entryAt(at);
    }
    if (originOf(offset) <= Origin::Derived && !isInside) // it may really be read outside, which gives anything
        return anyOf(node.bits, true, Origin::Data);
    Bounds values;
    const Int step = greatestDivisor(distance, size);
    const Int first = least >= 0 ? least : least - (floorDivide(least, step) * step);
    for (Int at = first; at <= most && at + size <= table.size(); at += step)
        values = values.hull({entryAt(at), entryAt(at)});
    _launch.budget -= static_cast<std::int64_t>(table.size() / 64);
    _guarded = false;
    return values.empty() ? anyOf(node.bits, true, Origin::Data) : fresh(values, {Origin::Data});
}

Affine Path::load(const Node& node) {
    const Bounds values =
        _launch.valuesAt ? _launch.valuesAt(node.value >> 32, boundsOf(read(node.operands[0])), node.bits) : Bounds();
    return values.empty() ? anyOf(node.bits, true, Origin::Data) : fresh(values, {Origin::Data});
}

Affine Path::argument(const Node& node) const {
    const std::string_view bytes = _launch.call.arguments.at(node.value >> 32).value;
    const std::size_t at = std::min<std::size_t>(node.value & UINT32_MAX, bytes.size());
    return wrapped(protocol::unpacked<std::uint64_t>(bytes.substr(at)), node.bits, true);
}

Affine Path::workItem(const Node& node) {
    const protocol::NdRange& range = _launch.call.range;
    const std::size_t d = node.value;
    _usesIds = _usesIds || node.op <= Op::GroupId;
    const auto variable = [this](std::size_t index) {
        return _points.boundsOf(index).most == 0 ? Affine() : Affine::of(index);
    };
    switch (node.op) {
    case Op::GlobalId:
        return ((_grouped ? range.group[d] : 1) * variable(2 * d)) + variable((2 * d) + 1) + range.offset[d];
    case Op::GlobalSize:
        return range.size[d];
    case Op::GlobalOffset:
        return range.offset[d];
    case Op::Dimensions:
        return range.dimensions;
    default:
        break;
    }
    if (!range.hasGroup())
        return fresh({0, range.size[d]}, {Origin::Data});
    if (node.op == Op::LocalSize || node.op == Op::Groups)
        return node.op == Op::Groups ? range.size[d] / range.group[d] : range.group[d];
    if (!_grouped)
        _needsGroups = _dead = true;
    return variable((2 * d) + (node.op == Op::LocalId ? 1 : 0));
}

} // namespace jcl::access
