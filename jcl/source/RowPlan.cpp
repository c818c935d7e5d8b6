#include <jcl/source/RowPlan.h>

#include <jcl/protocol/Signature.h>
#include <jcl/source/TypeNames.h>

#include <algorithm>
#include <bit>

namespace jcl::source {
namespace {

using protocol::Reducing;
using Home = ObjectPlan::Home;
using Kind = ObjectPlan::Kind;

constexpr std::string_view byLock = "JCL_BY_LOCK";

/// That of the widest vector. It also keeps two cores' rows out of each other's cache lines.
constexpr std::uint64_t alignment = 128;

std::uint64_t aligned(std::uint64_t bytes) {
    return (bytes + alignment - 1) / alignment * alignment;
}

std::string_view swapFor(std::uint64_t bytes, const ReductionTerms& terms) {
    if (bytes == 4)
        return "JCL_BY_SWAP32";
    return bytes == 8 && terms.longAtomics ? "JCL_BY_SWAP64" : byLock;
}

ObjectPlan integerPlan(const ObjectTerms& object, const ReductionTerms& terms) {
    Scalar kept = object.scalar;
    if (object.resultBytes < 4 && !terms.function.empty()) // atomics are no narrower
        kept = Scalar::Int32;
    const std::uint64_t bytes = BuiltinType{kept}.size();
    std::string_view atomic = swapFor(bytes, terms);
    if (object.op == Operator::Sum)
        atomic = bytes == 4 ? "JCL_BY_ADD" : "JCL_BY_HALVES";
    else if (bytes == 4 && object.op != Operator::Product)
        atomic = object.op == Operator::Min ? "JCL_BY_MIN" : "JCL_BY_MAX";
    return {Kind::Number, kept, bytes, true, atomic};
}

ObjectPlan planOf(const ObjectTerms& object, const ReductionTerms& terms) {
    if (!object.function.empty())
        return {Kind::Custom, Scalar::Opaque, object.resultBytes, false, swapFor(object.resultBytes, terms)};
    if (object.op == Operator::ArgMin || object.op == Operator::ArgMax)
        return {Kind::Indexed, Scalar::Opaque, 16, true, byLock};
    if (protocol::isInteger(object.scalar))
        return integerPlan(object, terms);
    if ((object.scalar == Scalar::Float || object.widens) && object.op == Operator::Sum && !terms.function.empty())
        return {terms.doubles || object.widens ? Kind::Number : Kind::Pair,
                Scalar::Double,
                8,
                false,
                swapFor(8, terms),
                true};
    return {Kind::Number, object.scalar, object.resultBytes, false, swapFor(object.resultBytes, terms)};
}

} // namespace

RowPlan::RowPlan(const ReductionTerms& terms) {
    for (const ObjectTerms& object : terms.objects) {
        objects.push_back(planOf(object, terms));
        reducing.objects.push_back({object.argument, reducing.rowBytes, object.slots * object.resultBytes});
        reducing.rowBytes += aligned(object.slots * objects.back().slotBytes);
        reducing.mostSlots = std::max(reducing.mostSlots, object.slots);
    }
    if (terms.function.empty())
        return;

    const auto any = [this](auto property) { return std::ranges::any_of(objects, property); };
    reducing.repeatable = terms.repeatable;
    placePrivately(terms);
    placeLocally(terms);
    const auto depends = [](const ObjectPlan& one) {
        return !one.exact && (one.home == Home::Local || one.home == Home::Row);
    };
    if (terms.repeatable && any(depends)) { // on the order of the atomics
        for (ObjectPlan& object : objects)
            object.home = object.home == Home::Private ? Home::Private : Home::Row;
        reducing.rows = Reducing::Rows::PerItem;
        return;
    }
    // A row for each work-group takes less locking, but large ones would crowd the cache and the memory.
    const bool shared =
        any([](const ObjectPlan& one) { return one.home == Home::Row; }) &&
        !any([&](const ObjectPlan& one) { return one.atomic == byLock || (terms.repeatable && !one.exact); });
    reducing.rows = shared ? Reducing::Rows::Shared : Reducing::Rows::PerGroup;
}

void RowPlan::placePrivately(const ReductionTerms& terms) {
    constexpr std::uint64_t mostSlots = 16;
    constexpr std::uint64_t mostBytes = 192;       // a part of a work-item's registers
    constexpr std::uint64_t cachedBytes = 8 << 10; // a part of a core's first cache
    const std::uint64_t mostSlotBytes = std::min<std::uint64_t>(64, terms.localBytes / 2 / Reducing::mostGroupItems);
    std::uint64_t bytes = 0;
    for (std::size_t i = 0; i < objects.size(); ++i) {
        ObjectPlan& object = objects[i];
        const std::uint64_t slots = terms.objects[i].slots;
        if (slots > mostSlots || object.slotBytes > mostSlotBytes || bytes + (slots * object.slotBytes) > mostBytes)
            continue;
        object.home = Home::Private;
        bytes += slots * object.slotBytes;
        treeBytes = std::max(treeBytes, object.slotBytes * Reducing::mostGroupItems);
    }
    lanes = std::min<std::uint64_t>(std::bit_floor(cachedBytes / std::max<std::uint64_t>(bytes, 1)), 256);
    if (std::ranges::count(objects, Home::Private, &ObjectPlan::home) == std::ssize(objects))
        unrolled = 8;
}

void RowPlan::placeLocally(const ReductionTerms& terms) {
    constexpr std::uint64_t driversBytes = 1024; // some keep a kernel's arguments there
    constexpr std::uint64_t mostBytes = 48 << 10;
    constexpr std::uint64_t spareBytes = 16 << 10; // that a work-group can take without keeping others out
    if (std::ranges::any_of(objects, [](const auto& one) { return one.atomic == byLock && one.home != Home::Private; }))
        locks = Reducing::mostGroupItems;
    constexpr std::uint64_t digitBytes = 44; // see kernels/digits.cl
    const std::uint64_t room = std::min(terms.localBytes, mostBytes);
    std::uint64_t fixed = driversBytes + treeBytes + aligned(4 * locks);
    std::uint64_t cached = 0;
    for (const std::uint64_t size : terms.cachedBytes)
        cached += aligned(std::min(size, room));
    caches =
        cached > 0 && cached <= spareBytes && fixed + cached <= room && std::ranges::count(terms.cachedBytes, 0) == 0;
    fixed += caches ? cached : 0;

    // First as many objects as fit, then the faster form for as many of those.
    std::uint64_t bytes = 0;
    for (const Home home : {Home::Local, Home::LocalDigits}) {
        for (std::size_t i = 0; i < objects.size(); ++i) {
            ObjectPlan& object = objects[i];
            const std::uint64_t plain = aligned(terms.objects[i].slots * object.slotBytes);
            const std::uint64_t more =
                home == Home::Local ? plain : aligned(terms.objects[i].slots * digitBytes) - plain;
            const bool suits =
                home == Home::Local ? object.home == Home::Row : object.home == Home::Local && object.sumsFloats;
            if (suits && fixed + bytes + more <= room) {
                object.home = home;
                bytes += more;
            }
        }
    }
    if (bytes > 0)
        copies = std::bit_floor(std::clamp<std::uint64_t>(std::min(spareBytes, room - fixed) / bytes, 1, 32));
}

} // namespace jcl::source
