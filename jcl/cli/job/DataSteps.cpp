#include <jcl/cli/job/DataSteps.h>

#include <jcl/Region.h>
#include <jcl/cli/job/Element.h>

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace jcl::cli {
namespace {

void requireInside(const Node& step, const NamedBuffer& named, std::size_t offset, std::size_t count) {
    if (offset + count > named.layout.count())
        step.fail(fmt::format("{} elements from {} on reach past the end of {}, which has {}", count, offset,
                              named.name, named.layout.count()));
}

/// The elements that a step's "offset" and "count" choose.
Range readElements(const Node& step, const NamedBuffer& named, Workspace& workspace) {
    const Node* offset = step.find("offset");
    const Node* count = step.find("count");
    const std::size_t begin = offset ? workspace.size(*offset) : 0;
    const std::size_t size = count ? workspace.size(*count) : std::max(named.layout.count(), begin) - begin;
    requireInside(step, named, begin, size);
    return {begin, begin + size};
}

[[noreturn]] void refuseUnlike(const Node& step, std::string_view need, const NamedBuffer& first,
                               const NamedBuffer& second) {
    step.fail(fmt::format("{}, but {} is {} and {} is {}", need, first.name, first.layout.text(), second.name,
                          second.layout.text()));
}

} // namespace

FillStep::FillStep(const Node& node, Workspace& workspace) : Step(node), _workspace(workspace) {
    node.allowOnly({"fill", "value", "offset", "count", "every"});
    _target = &workspace.written(node.at("fill"));
}

void FillStep::prepare() {
    const Node& value = node().at("value");
    _element = value.attempt([&] { return encodeElement(_target->layout.type, _workspace.number(value)); });
    _elements = readElements(node(), *_target, _workspace);
}

std::optional<Future> FillStep::start(const Grid& /*grid*/) {
    node().attempt([&] { _target->buffer.fillBytes(_element, _elements.begin, _elements.end - _elements.begin); });
    return {};
}

CopyStep::CopyStep(const Node& node, Workspace& workspace) : Step(node), _workspace(workspace) {
    node.allowOnly({"copy", "to", "offset", "toOffset", "count", "every"});
    _source = &workspace.buffer(node.at("copy"));
    _target = &workspace.written(node.at("to"));
    if (_source->layout.type != _target->layout.type)
        refuseUnlike(node, "a copy needs one type", *_source, *_target);
    const bool isPartial = node.find("offset") || node.find("toOffset") || node.find("count");
    if (!isPartial && _source->layout.count() != _target->layout.count())
        refuseUnlike(node, R"(a copy needs equal sizes or a "count")", *_source, *_target);
}

void CopyStep::prepare() {
    _elements = readElements(node(), *_source, _workspace);
    const Node* toOffset = node().find("toOffset");
    _toOffset = toOffset ? _workspace.size(*toOffset) : 0;
    requireInside(node(), *_target, _toOffset, _elements.end - _elements.begin);
}

std::optional<Future> CopyStep::start(const Grid& /*grid*/) {
    const std::size_t count = _elements.end - _elements.begin;
    node().attempt([&] { copy({_source->buffer, _elements.begin, count}, {_target->buffer, _toOffset, count}); });
    return {};
}

SwapStep::SwapStep(const Node& node, Workspace& workspace) : Step(node) {
    node.allowOnly({"swap", "every"});
    const Node& names = node.at("swap");
    if (names.items().size() != 2 || names.items()[0].text() == names.items()[1].text())
        names.fail("expected the names of two different buffers");
    _first = &workspace.written(names.items()[0]);
    _second = &workspace.written(names.items()[1]);
    if (_first->layout != _second->layout)
        refuseUnlike(node, "a swap needs one type and shape", *_first, *_second);
}

std::optional<Future> SwapStep::start(const Grid& /*grid*/) {
    std::swap(_first->buffer, _second->buffer);
    return {};
}

} // namespace jcl::cli
