// Path's arithmetic operators. A result that is not linear becomes a new variable, with bounds.

#include <jcl/access/Path.h>

namespace jcl::access {
namespace {

bool isPowerOfTwo(Int number) {
    return number > 0 && (number & (number - 1)) == 0;
}

Mixing mixingOf(const Node& node, LaunchContext& launch) {
    constexpr unsigned mostDepth = 16; // reversing or interleaving the bits of an index takes less
    if (node.op < Op::Add || node.op > Op::Resize)
        return {};
    if (const auto known = launch.mixings.find(&node); known != launch.mixings.end())
        return known->second;
    const Mixing left = mixingOf(launch.kernel.nodes[node.operands[0]], launch);
    const Mixing right = node.op == Op::Resize ? Mixing() : mixingOf(launch.kernel.nodes[node.operands[1]], launch);
    const bool mixes = node.op == Op::BitOr || node.op == Op::BitXor;
    const unsigned depth = std::max(left.depth, right.depth) + (mixes ? 1 : 0);
    return launch.mixings[&node] = {depth, mixes ? depth > mostDepth
                                                 : node.op == Op::Add && (left.isScrambled || right.isScrambled)};
}

} // namespace

Affine Path::calculate(const Node& node) {
    if (mixingOf(node, _launch).isScrambled)
        return anyOf(node.bits, true, Origin::Data);
    const NodeId first = node.operands[0];
    switch (node.op) {
    case Op::Add:
    case Op::Subtract: {
        const Affine left = valueOf(first);
        return fitted(Affine::combined(1, left, node.op == Op::Add ? 1 : -1, valueOf(node.operands[1])), node.bits);
    }
    case Op::Multiply:
        return multiply(node);
    case Op::Divide:
    case Op::Remainder:
        return divide(node);
    case Op::ShiftLeft:
    case Op::ShiftRight:
        return shift(node);
    case Op::BitAnd:
        return bitAnd(node);
    case Op::BitOr:
    case Op::BitXor:
        return bitOrXor(node);
    case Op::Resize:
        return node.bits > _launch.kernel.nodes[first].bits ? read(first, node.isSigned)
                                                            : fitted(valueOf(first), node.bits);
    default:
        return anyOf(node.bits, true, Origin::Data);
    }
}

/// Returns the form, or an unknown value of that width if the form's numbers are too large to work with.
Affine Path::fitted(std::optional<Affine> form, unsigned bits) {
    if (!form || !_points.canHold(*form))
        return anyOf(bits, true, Origin::Wrapped);
    return form->isConstant() ? wrapped(form->constant, bits, true) : std::move(*form);
}

Affine Path::multiply(const Node& node) {
    const Affine left = valueOf(node.operands[0]);
    const Affine right = valueOf(node.operands[1]);
    const auto times = [&](Int factor, const Affine& form) {
        return fitted(Affine::combined(factor, form, 0, {}), node.bits);
    };
    if (left.isConstant() || right.isConstant())
        return left.isConstant() ? times(left.constant, right) : times(right.constant, left);
    const Bounds one = boundsOf(left);
    const Bounds other = boundsOf(right);
    if (one.least == one.most || other.least == other.most)
        return one.least == one.most ? times(one.least, right) : times(other.least, left);
    const Origin origin = std::max({originOf(left), originOf(right), Origin::Derived});
    if (!boundsOfType(48, true).contains(one.hull(other)))
        return anyOf(node.bits, true, std::max(origin, Origin::Data));
    const auto [least, most] =
        std::minmax({one.least * other.least, one.least * other.most, one.most * other.least, one.most * other.most});
    return fresh({least, most}, {origin});
}

/// Rounded down. The divisor is positive.
Affine Path::quotient(const Affine& dividend, Int divisor) {
    constexpr Int fewValues = 3;
    if (dividend.divisor() % divisor == 0) {
        Affine exact = dividend;
        for (Affine::Term& term : exact.terms)
            term.factor /= divisor;
        exact.constant = floorDivide(exact.constant, divisor);
        return exact;
    }
    for (const auto& [earlier, by, result] : _quotients) {
        if (by == divisor && earlier == dividend)
            return result;
    }
    const auto [least, most] = boundsOf(dividend);
    const Bounds bounds{floorDivide(least, divisor), floorDivide(most, divisor)};
    const auto [slope, slopeDivisor] = slopeOf(dividend);
    Affine result =
        bounds.most - bounds.least < fewValues // as where an index wraps around a ring
            ? Affine(bounds.least + choose(static_cast<unsigned>(bounds.most - bounds.least + 1)))
            : fresh(bounds, {std::max(originOf(dividend), Origin::Derived),
                             static_cast<long double>(slope) / static_cast<long double>(slopeDivisor * divisor),
                             slope == 0 ? 1 : slopeDivisor * divisor});
    const Affine rest = dividend - (divisor * result);
    _points.require(rest);
    _points.require(divisor - 1 - rest);
    _quotients.emplace_back(dividend, divisor, result);
    return result;
}

Affine Path::divide(const Node& node) {
    const Affine dividend = read(node.operands[0], node.isSigned, true);
    const Affine divisor = read(node.operands[1], node.isSigned);
    const Bounds by = boundsOf(divisor);
    if (by.least <= 0)
        return anyOf(node.bits, true, Origin::Data);
    const Bounds bounds = boundsOf(dividend);
    const Int sign = bounds.least >= 0 || (bounds.most >= 0 && choose(2) == 0) ? 1 : -1;
    _points.require(sign > 0 ? dividend : -1 - dividend);
    if (by.least == by.most) {
        const Affine result = sign * quotient(sign * dividend, by.least);
        return node.op == Op::Divide ? result : dividend - (by.least * result);
    }
    const Int most = sign > 0 ? bounds.most : -bounds.least;
    const Meaning meaning{std::max({originOf(dividend), originOf(divisor), Origin::Derived})};
    return sign * fresh({0, node.op == Op::Divide ? most / by.least : std::min(most, by.most - 1)}, meaning);
}

Affine Path::shift(const Node& node) {
    const Bounds count = boundsOf(read(node.operands[1], false));
    if (count.least != count.most || count.most >= node.bits)
        return anyOf(node.bits, true, Origin::Data);
    const Int power = Int{1} << count.most;
    if (node.op == Op::ShiftLeft)
        return fitted(Affine::combined(power, valueOf(node.operands[0]), 0, {}), node.bits);
    return quotient(read(node.operands[0], node.isSigned), power);
}

Affine Path::bitAnd(const Node& node) {
    Affine left = valueOf(node.operands[0]);
    Affine right = valueOf(node.operands[1]);
    if (left.isConstant())
        std::swap(left, right);
    if (left.isConstant())
        return left.constant & right.constant;
    const Int bits = wrapped(right.constant, node.bits, true);
    if (right.isConstant() && isPowerOfTwo(bits + 1))
        return left - ((bits + 1) * quotient(left, bits + 1));
    if (right.isConstant() && isPowerOfTwo(-bits))
        return -bits * quotient(left, -bits);
    Int most = boundsOfType(node.bits, false).most;
    for (const Bounds bounds : {boundsOf(left), boundsOf(right)})
        most = bounds.least >= 0 ? std::min(most, bounds.most) : most;
    return fresh({0, most}, {std::max({originOf(left), originOf(right), Origin::Derived})});
}

/// An `or`, or an `xor`, changes a number by no more than its other operand.
Affine Path::bitOrXor(const Node& node) {
    Affine large = valueOf(node.operands[0]);
    Affine small = valueOf(node.operands[1]);
    if (large.isConstant() && small.isConstant())
        return node.op == Op::BitOr ? large.constant | small.constant : large.constant ^ small.constant;
    if (node.op == Op::BitXor && small == Affine(-1))
        return -1 - large;
    Bounds other = boundsOf(large);
    Bounds bounds = boundsOf(small);
    if (other.least >= 0 && (bounds.least < 0 || other.most < bounds.most)) {
        std::swap(large, small);
        std::swap(other, bounds);
    }
    if (bounds.least < 0)
        return anyOf(node.bits, true, Origin::Data);
    const Int common = greatestDivisor(large.divisor(), large.constant);
    if (common == 0 || bounds.most < (common & -common)) // they share no bit
        return fitted(large + small, node.bits);
    const Affine change =
        fresh({node.op == Op::BitOr ? 0 : -bounds.most, bounds.most}, {std::max(originOf(small), Origin::Derived)});
    if (other.least >= 0)
        _points.require(large + change);
    return fitted(large + change, node.bits);
}

} // namespace jcl::access
