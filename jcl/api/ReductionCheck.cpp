#include <jcl/api/ReductionCheck.h>

#include <jcl/api/BufferState.h>
#include <jcl/api/Values.h>
#include <jcl/protocol/Scalars.h>

#include <cstring>

namespace jcl::detail {
namespace {

/// Folds the integers of `part` into those of `total`. Sums and products wrap around, as on a device.
template <class T> void foldIntegers(Operator op, std::vector<std::byte>& total, const std::vector<std::byte>& part) {
    for (std::size_t at = 0; at < total.size(); at += sizeof(T)) {
        T one = 0;
        T other = 0;
        std::memcpy(&one, &total[at], sizeof(T));
        std::memcpy(&other, &part[at], sizeof(T));
        if (op == Operator::Sum)
            __builtin_add_overflow(one, other, &one);
        else if (op == Operator::Product)
            __builtin_mul_overflow(one, other, &one);
        else
            one = op == Operator::Min ? std::min(one, other) : std::max(one, other);
        std::memcpy(&total[at], &one, sizeof(T));
    }
}

} // namespace

ReductionCheck::ReductionCheck(const Job& job, protocol::KernelCall& call, const Internals::GridState& grid) {
    for (protocol::Reducing::Object& object : call.reducing.objects) {
        const std::optional<Argument>& given = Internals::state(job).arguments[object.argument];
        if (!given)
            continue;
        const Internals::ArgumentState& argument = Internals::state(*given);
        const ElementType type = argument.buffer.elementType();
        const bool exact = (call.reducing.repeatable && type.scalar != Scalar::Opaque) ||
                           protocol::isInteger(type.scalar) ||
                           (argument.function.empty() && argument.op >= Operator::Min);
        const bool folds = !call.reducing.generated() && protocol::isInteger(type.scalar) && argument.function.empty();
        _objects.push_back({object.argument, AnyBuffer(type, argument.buffer.size()), exact,
                            folds ? std::optional(argument.op) : std::nullopt});
        object.buffer = Internals::state(_objects.back().buffer).bind(grid);
        object.accumulates = false; // each run of the check stands alone
    }
}

void ReductionCheck::recordUnsplit() {
    for (Object& object : _objects) {
        if (object.op)
            object.unsplit = contentsOf(object.buffer);
    }
}

void ReductionCheck::record() {
    for (Object& object : _objects)
        object.parts.push_back(contentsOf(object.buffer));
}

std::optional<ReductionCheck::Difference> ReductionCheck::compare(std::size_t part) const {
    for (const Object& object : _objects) {
        const ElementType type = object.buffer.elementType();
        const std::vector<std::byte>& whole = object.parts[part];
        const std::vector<std::byte> declared = contentsOf(object.buffer);
        for (std::size_t at = 0; at < whole.size(); at += type.size) {
            if (std::equal(&whole[at], &whole[at] + type.size, &declared[at]))
                continue;
            Difference found{object.argument, at, textOf(type, &whole[at]), textOf(type, &declared[at])};
            const bool zeros =
                (found.whole == "-0" && found.other == "0") || (found.whole == "0" && found.other == "-0");
            if (found.whole.ends_with("nan") != found.other.ends_with("nan") || (object.exact && !zeros))
                return found;
        }
    }
    return std::nullopt;
}

std::optional<ReductionCheck::Difference> ReductionCheck::compareCombined() const {
    for (const Object& object : _objects) {
        if (!object.op)
            continue;
        const ElementType type = object.buffer.elementType();
        std::vector<std::byte> combined = object.parts.front();
        protocol::withType(type.scalar, "the elements are not numbers", [&]<class T>(T /*zero*/) {
            if constexpr (std::is_integral_v<T>) {
                for (const std::vector<std::byte>& part : std::span(object.parts).subspan(1))
                    foldIntegers<T>(*object.op, combined, part);
            }
        });
        const std::size_t byte = std::ranges::mismatch(combined, object.unsplit).in1 - combined.begin();
        if (const std::size_t at = byte - (byte % type.size); byte != combined.size())
            return Difference{object.argument, at, textOf(type, &object.unsplit[at]), textOf(type, &combined[at])};
    }
    return std::nullopt;
}

} // namespace jcl::detail
