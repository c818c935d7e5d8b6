#include <jcl/cli/job/Until.h>

#include <jcl/cli/job/Element.h>

#include <fmt/core.h>

#include <cmath>

namespace jcl::cli {

Until::Until(const Node& node, Workspace& workspace) : _node(node) {
    node.allowOnly({"buffer", "index", "below", "above", "every"});
    _named = &workspace.buffer(node.at("buffer"));
    if (const Node* index = node.find("index"))
        _index = workspace.size(*index);
    if (_index >= _named->layout.count())
        node.fail(fmt::format("{} is {}, so it has no element {}", _named->name, _named->layout.text(), _index));
    if (const Node* every = node.find("every"))
        _every = workspace.size(*every, 1);
    if (const Node* below = node.find("below"))
        _below = workspace.number(*below).toLongDouble();
    if (const Node* above = node.find("above"))
        _above = workspace.number(*above).toLongDouble();
    if (_below && _above)
        node.fail(R"(has both "below" and "above"; choose one)");
}

Until::Result Until::test() const {
    std::vector<std::byte> bytes(data::typeSize(_named->layout.type));
    _node.attempt([&] { _named->buffer.readBytes(bytes, _index * bytes.size()); });
    const long double value = decodeElement(_named->layout.type, bytes);
    if (std::isnan(value))
        _node.fail(fmt::format("{}[{}] is not a number (NaN)", _named->name, _index));
    const bool met = _below ? value < *_below : _above ? value > *_above : value != 0;
    const int digits = value == std::floor(value) && std::abs(value) < 0x1p64L ? 20 : 6;
    return {met, fmt::format("{}[{}] is {:.{}g}", _named->name, _index, value, digits)};
}

} // namespace jcl::cli
