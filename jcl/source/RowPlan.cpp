#include <jcl/source/RowPlan.h>

#include <jcl/protocol/Signature.h>
#include <jcl/source/TypeNames.h>

#include <algorithm>
#include <bit>

namespace jcl::source {
namespace {

using protocol::Reducing;
using Tier = ObjectPlan::Tier;
using Kind = ObjectPlan::Kind;

constexpr std::string_view byLock = "JCL_BY_LOCK";

/// The alignment of the widest vector. It also keeps two cores' rows out of each other's cache lines.
constexpr std::uint64_t alignment = 128;

std::uint64_t aligned(std::uint64_t bytes) {
    return (bytes + alignment - 1) / alignment * alignment;
}

std::string_view swapFor(std::uint64_t bytes, const ReductionSpec& spec) {
    if (bytes == 4)
        return "JCL_BY_SWAP32";
    return bytes == 8 && spec.longAtomics ? "JCL_BY_SWAP64" : byLock;
}

ObjectPlan integerPlan(const ObjectSpec& object, const ReductionSpec& spec) {
    Scalar kept = object.scalar;
    if (object.resultBytes < 4 && !spec.function.empty()) // no atomic is narrower than 32 bits
        kept = Scalar::Int32;
    const std::uint64_t bytes = BuiltinType{kept}.size();
    std::string_view atomic = swapFor(bytes, spec);
    if (object.op == Operator::Sum)
        atomic = bytes == 4 ? "JCL_BY_ADD" : "JCL_BY_HALVES";
    else if (bytes == 4 && object.op != Operator::Product)
        atomic = object.op == Operator::Min ? "JCL_BY_MIN" : "JCL_BY_MAX";
    return {Kind::Number, kept, bytes, true, atomic};
}

ObjectPlan planOf(const ObjectSpec& object, const ReductionSpec& spec) {
    if (!object.function.empty())
        return {Kind::Custom, Scalar::Opaque, object.resultBytes, false, swapFor(object.resultBytes, spec)};
    if (object.op == Operator::ArgMin || object.op == Operator::ArgMax)
        return {Kind::Indexed, Scalar::Opaque, 16, true, byLock};
    if (protocol::isInteger(object.scalar))
        return integerPlan(object, spec);
    if ((object.scalar == Scalar::Float || object.widens) && object.op == Operator::Sum && !spec.function.empty())
        return {spec.doubles || object.widens ? Kind::Number : Kind::Pair,
                Scalar::Double,
                8,
                false,
                swapFor(8, spec),
                true};
    return {Kind::Number, object.scalar, object.resultBytes, false, swapFor(object.resultBytes, spec)};
}

} // namespace

RowPlan::RowPlan(const ReductionSpec& spec) {
    for (const ObjectSpec& object : spec.objects) {
        objects.push_back(planOf(object, spec));
        reducing.objects.push_back({object.argument, reducing.rowBytes, object.slots * object.resultBytes});
        reducing.rowBytes += aligned(object.slots * objects.back().slotBytes);
        reducing.mostSlots = std::max(reducing.mostSlots, object.slots);
    }
    if (spec.function.empty())
        return;

    const auto any = [this](auto property) { return std::ranges::any_of(objects, property); };
    reducing.repeatable = spec.repeatable;
    placePrivately(spec);
    placeLocally(spec);
    const auto depends = [](const ObjectPlan& one) {
        return !one.exact && (one.tier == Tier::Local || one.tier == Tier::Row);
    };
    if (spec.repeatable && any(depends)) { // the result would depend on the order of the atomics
        for (ObjectPlan& object : objects)
            object.tier = object.tier == Tier::Private ? Tier::Private : Tier::Row;
        reducing.rows = Reducing::Rows::PerItem;
        return;
    }
    // A row for each work-group needs less locking, but large rows would fill the cache and the memory.
    const bool shared =
        any([](const ObjectPlan& one) { return one.tier == Tier::Row; }) &&
        !any([&](const ObjectPlan& one) { return one.atomic == byLock || (spec.repeatable && !one.exact); });
    reducing.rows = shared ? Reducing::Rows::Shared : Reducing::Rows::PerGroup;
}

void RowPlan::placePrivately(const ReductionSpec& spec) {
    constexpr std::uint64_t mostSlots = 16;
    constexpr std::uint64_t mostBytes = 192;       // a part of a work-item's registers
    constexpr std::uint64_t cachedBytes = 8 << 10; // a part of a core's L1 cache
    const std::uint64_t mostSlotBytes = std::min<std::uint64_t>(64, spec.localBytes / 2 / Reducing::mostGroupItems);
    std::uint64_t bytes = 0;
    for (std::size_t i = 0; i < objects.size(); ++i) {
        ObjectPlan& object = objects[i];
        const std::uint64_t slots = spec.objects[i].slots;
        if (slots > mostSlots || object.slotBytes > mostSlotBytes || bytes + (slots * object.slotBytes) > mostBytes)
            continue;
        object.tier = Tier::Private;
        bytes += slots * object.slotBytes;
        treeBytes = std::max(treeBytes, object.slotBytes * Reducing::mostGroupItems);
    }
    lanes = std::min<std::uint64_t>(std::bit_floor(cachedBytes / std::max<std::uint64_t>(bytes, 1)), 256);
    if (std::ranges::count(objects, Tier::Private, &ObjectPlan::tier) == std::ssize(objects))
        unrolled = 8;
}

void RowPlan::placeLocally(const ReductionSpec& spec) {
    constexpr std::uint64_t driversBytes = 1024; // some drivers keep a kernel's arguments in local memory
    constexpr std::uint64_t mostBytes = 48 << 10;
    constexpr std::uint64_t spareBytes = 16 << 10; // what a work-group can take without lowering occupancy
    if (std::ranges::any_of(objects, [](const auto& one) { return one.atomic == byLock && one.tier != Tier::Private; }))
        locks = Reducing::mostGroupItems;
    constexpr std::uint64_t digitBytes = 44; // see kernels/digits.cl
    const std::uint64_t room = std::min(spec.localBytes, mostBytes);
    std::uint64_t fixed = driversBytes + treeBytes + aligned(4 * locks);
    std::uint64_t cached = 0;
    for (const std::uint64_t size : spec.cachedBytes)
        cached += aligned(std::min(size, room));
    caches =
        cached > 0 && cached <= spareBytes && fixed + cached <= room && std::ranges::count(spec.cachedBytes, 0) == 0;
    fixed += caches ? cached : 0;

    // First as many objects as fit, then the faster form for as many of those.
    std::uint64_t bytes = 0;
    for (const Tier tier : {Tier::Local, Tier::LocalDigits}) {
        for (std::size_t i = 0; i < objects.size(); ++i) {
            ObjectPlan& object = objects[i];
            const std::uint64_t plain = aligned(spec.objects[i].slots * object.slotBytes);
            const std::uint64_t more =
                tier == Tier::Local ? plain : aligned(spec.objects[i].slots * digitBytes) - plain;
            const bool suits =
                tier == Tier::Local ? object.tier == Tier::Row : object.tier == Tier::Local && object.sumsFloats;
            if (suits && fixed + bytes + more <= room) {
                object.tier = tier;
                bytes += more;
            }
        }
    }
    if (bytes > 0)
        copies = std::bit_floor(std::clamp<std::uint64_t>(std::min(spareBytes, room - fixed) / bytes, 1, 32));
}

} // namespace jcl::source
