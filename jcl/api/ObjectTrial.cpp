#include <jcl/api/ObjectTrial.h>

#include <jcl/api/BufferState.h>
#include <jcl/api/Values.h>

namespace jcl::detail {

ObjectTrial::ObjectTrial(const Job& job, protocol::KernelCall& call, const Access::GridState& grid) {
    for (protocol::Reducing::Object& object : call.reducing.objects) {
        const std::optional<Argument>& given = Access::state(job).arguments[object.argument];
        if (!given)
            continue;
        const Access::ArgumentState& argument = Access::state(*given);
        const ElementType type = argument.buffer.elementType();
        const bool exact = (call.reducing.repeatable && type.scalar != Scalar::Opaque) ||
                           protocol::isInteger(type.scalar) ||
                           (argument.function.empty() && argument.op >= Operator::Min);
        _objects.push_back({object.argument, AnyBuffer(type, argument.buffer.size()), exact});
        object.buffer = Access::state(_objects.back().buffer).bind(grid);
    }
}

void ObjectTrial::record() {
    for (Object& object : _objects)
        object.parts.push_back(contentsOf(object.buffer));
}

std::optional<ObjectTrial::Difference> ObjectTrial::compare(std::size_t part) const {
    for (const Object& object : _objects) {
        const ElementType type = object.buffer.elementType();
        const std::vector<std::byte>& whole = object.parts[part];
        const std::vector<std::byte> declared = contentsOf(object.buffer);
        for (std::size_t at = 0; at < whole.size(); at += type.size) {
            if (std::equal(&whole[at], &whole[at] + type.size, &declared[at]))
                continue;
            Difference found{object.argument, at, textOf(type, &whole[at]), textOf(type, &declared[at])};
            const bool zeros =
                (found.whole == "-0" && found.declared == "0") || (found.whole == "0" && found.declared == "-0");
            if (found.whole.ends_with("nan") != found.declared.ends_with("nan") || (object.exact && !zeros))
                return found;
        }
    }
    return std::nullopt;
}

} // namespace jcl::detail
