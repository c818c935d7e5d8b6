#include <jcl/cli/job/Patterns.h>

#include <jcl/cli/job/Element.h>

#include <fmt/core.h>

#include <algorithm>

namespace jcl::cli {
namespace {

Pattern withHalo(const Pattern& pattern, const Node& halo, Workspace& workspace) {
    if (halo.kind() != Node::Kind::List)
        return pattern.halo(workspace.size(halo));
    const std::vector<std::size_t> sides = workspace.sizes(halo);
    if (sides.size() != 2)
        halo.fail("expected one size, or [before, after]");
    return pattern.halo(sides[0], sides[1]);
}

Pattern withPlanes(const Pattern& pattern, const Node& planes, Workspace& workspace) {
    const std::vector<std::size_t> values = workspace.sizes(planes, 1);
    if (values.size() != 2)
        planes.fail("expected [count, stride]");
    return planes.attempt([&] { return pattern.planes(values[0], values[1]); });
}

Pattern readRows(const Node& node, const NamedBuffer& buffer, Workspace& workspace) {
    const data::Array& starts = workspace.constant(node);
    const Scalar type = starts.layout().type;
    const std::size_t count = starts.layout().count();
    if (type == Scalar::Half || type == Scalar::Float || type == Scalar::Double || count == 0)
        node.fail(fmt::format("row starts are integers, one more than there are rows, but {} is {}", node.text(),
                              starts.layout().text()));
    const auto startOf = [type, bytes = starts.bytes(), size = data::typeSize(type),
                          last = count - 1](std::size_t row) {
        return decodeElement(type, bytes.subspan(std::min(row, last) * size));
    };

    long double previous = 0;
    for (std::size_t row = 0; row < count; ++row) {
        const long double start = startOf(row);
        if (start < 0 || start > buffer.layout.count())
            node.fail(fmt::format("{}[{}] is {:.0f}, outside the {} elements of {}", node.text(), row, start,
                                  buffer.layout.count(), buffer.name));
        if (start < previous)
            node.fail(fmt::format("row starts must be sorted, but {}[{}] is {:.0f}, after {:.0f}", node.text(), row,
                                  start, previous));
        previous = start;
    }
    return ranges([startOf](Range ids) {
        const Range elements{static_cast<std::size_t>(startOf(ids.begin)), static_cast<std::size_t>(startOf(ids.end))};
        return elements.begin == elements.end ? std::vector<Range>() : std::vector{elements};
    });
}

} // namespace

Pattern readPattern(const Node& argument, const NamedBuffer& buffer, Workspace& workspace) {
    if (const Node* starts = argument.find("ranges")) {
        for (const std::string_view key : patternKeys)
            if (key != "ranges" && argument.find(key))
                argument.fail(fmt::format(R"("ranges" cannot go with "{}")", key));
        return readRows(*starts, buffer, workspace);
    }
    const Node* perItem = argument.find("slice");
    const Node* perWorkGroup = argument.find("perGroup");
    if (perItem && perWorkGroup)
        argument.fail(R"(has both "slice" and "perGroup"; choose one)");
    if (!perItem && !perWorkGroup) {
        for (const std::string_view key : patternKeys)
            if (argument.find(key))
                argument.fail(fmt::format(R"("{}" needs "slice" or "perGroup")", key));
        return whole();
    }

    Pattern pattern = perItem ? slice(workspace.size(*perItem)) : perGroup(workspace.size(*perWorkGroup));
    if (const Node* halo = argument.find("halo"))
        pattern = withHalo(pattern, *halo, workspace);
    if (const Node* offset = argument.find("offset"))
        pattern = pattern.offset(static_cast<std::ptrdiff_t>(workspace.integer(*offset, PTRDIFF_MIN, PTRDIFF_MAX)));
    if (const Node* planes = argument.find("planes"))
        pattern = withPlanes(pattern, *planes, workspace);
    if (const Node* wrap = argument.find("wrap"); wrap && wrap->boolean())
        pattern = pattern.wrap();
    if (const Node* clip = argument.find("clip"); clip && clip->boolean())
        pattern = pattern.clip();
    return pattern;
}

} // namespace jcl::cli
