#include <jcl/cli/job/Node.h>

#include <jcl/cli/job/Number.h>
#include <jcl/data/InputFile.h>

#include <Poco/JSON/Parser.h>
#include <Poco/UTF8String.h>
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

namespace jcl::cli {

/// Makes nodes from the parser's events. POCO's own tree would hide repeated keys and forget places.
class NodeBuilder : public Poco::JSON::Handler {
public:
    explicit NodeBuilder(std::string file) : _file(std::move(file)) {}

    Node take() { return std::move(*_root); }

    /// The parser's current place in the tree.
    [[nodiscard]] const std::string& position() const { return _position; }

    /// The line of `json` at which the parser has stopped. POCO counts no lines, so this skips as many tokens as
    /// it has reported.
    [[nodiscard]] std::size_t lineIn(std::string_view json) const {
        constexpr std::string_view blanks = " \t\r\n";
        json = json.substr(0, json.find_last_not_of(blanks) + 1);
        std::size_t at = 0;
        for (std::size_t i = 0; i < _tokens && at < json.size(); ++i)
            at = endOfToken(json, json.find_first_not_of(" \t\r\n,:", at));
        at = json.find_first_not_of(blanks, at);
        if (at < json.size() && json[at] == _separator)
            at = json.find_first_not_of(blanks, at + 1);
        return 1 + std::ranges::count(json.substr(0, at), '\n');
    }

    void reset() override {}
    void startObject() override { open(Node::Kind::Object); }
    void endObject() override { close(); }
    void startArray() override { open(Node::Kind::List); }
    void endArray() override { close(); }
    void null() override { add(Node::Kind::Null, {}); }
    void value(bool value) override { add(Node::Kind::Boolean, value ? "true" : "false"); }
    void value(int value) override { addNumber(value); }
    void value(unsigned value) override { addNumber(value); }
    void value(Poco::Int64 value) override { addNumber(value); }
    void value(Poco::UInt64 value) override { addNumber(value); }
    void value(double value) override { add(Node::Kind::Number, Number::real(value).literal()); }

    void value(const std::string& value) override {
        add(Node::Kind::String, value);
        if (value.find('\0') != std::string::npos)
            _open.back()->fail("a string holds a null character");
    }

    void key(const std::string& key) override {
        if (!_keys.back().insert(key).second)
            _open.back()->fail(fmt::format("the key \"{}\" appears twice", key));
        _key = key;
        passToken(':');
        const std::string path = pathOf(nextPlace());
        constexpr std::size_t longest = 512; // every nested value stores a copy of this text
        if (path.size() > longest)
            _open.back()->fail(fmt::format("a key is too long: with those above it, it has over {} bytes", longest));
        _position = " at " + path;
    }

private:
    static std::size_t endOfToken(std::string_view json, std::size_t at) {
        if (at >= json.size())
            return at;
        if (json[at] != '"')
            return std::max(json.find_first_of(" \t\r\n,:[]{}", at), at + 1);
        for (++at; at < json.size() && json[at] != '"';)
            at += json[at] == '\\' ? 2 : 1;
        return at + 1;
    }

    void passToken(char separator) {
        ++_tokens;
        _separator = separator;
    }

    [[nodiscard]] std::string nextPlace() const {
        const Node& parent = *_open.back();
        const bool top = _open.size() == 1;
        if (parent._kind == Node::Kind::List)
            return fmt::format("{}{}[{}]", parent._place, top ? ": " : "", parent._children.size());
        return parent._place + (top ? ": " : ".") + _key;
    }

    [[nodiscard]] std::string pathOf(const std::string& place) const {
        return place == _file ? "the outermost object" : place.substr(_file.size() + 2);
    }

    Node& add(Node::Kind kind, const std::string& text) {
        passToken(kind == Node::Kind::List || kind == Node::Kind::Object ? '\0' : ',');
        if (_open.empty()) {
            _root.emplace(_file, kind, text).expect(Node::Kind::Object);
            return *_root;
        }
        Node& node = _open.back()->_children.emplace_back(nextPlace(), kind, text);
        node._key = std::exchange(_key, {});
        _position = " after " + pathOf(node._place);
        return node;
    }

    template <class Integer> void addNumber(Integer value) { add(Node::Kind::Number, std::to_string(value)); }

    void open(Node::Kind kind) {
        constexpr std::size_t deepest = 32;
        if (_open.size() == deepest)
            _root->fail("lists and objects are nested too deeply");
        _open.push_back(&add(kind, {}));
        _keys.emplace_back();
        _position = " at the start of " + pathOf(_open.back()->_place);
    }

    void close() {
        _position = " after " + pathOf(_open.back()->_place);
        _open.pop_back();
        _keys.pop_back();
        passToken(_open.empty() ? '\0' : ',');
    }

    std::string _file;
    std::optional<Node> _root;
    std::vector<Node*> _open;                 ///< Only the last gains children, so the others stay where they are.
    std::vector<std::set<std::string>> _keys; ///< Of each open node.
    std::string _key;
    std::string _position;
    std::size_t _tokens = 0; ///< Keys, values and brackets.
    char _separator = '\0';  ///< What may follow the last of them.
};

namespace {

/// POCO rounds negative integers to doubles and wraps those beyond 64 bits around. As strings they stay intact.
std::string quoteLongIntegers(std::string_view json) {
    constexpr std::size_t safeDigits = 15;
    std::string result;
    bool inString = false;
    while (!json.empty()) {
        std::size_t length = inString && json[0] == '\\' ? 2 : 1;
        if (json[0] == '"')
            inString = !inString;
        else if (!inString)
            length = std::max<std::size_t>(json.find_first_not_of("+-.0123456789eE"), 1);
        const std::string_view token = json.substr(0, length);
        const bool isLong = token.size() > safeDigits && token.find_first_of(".eE") == std::string_view::npos;
        result += isLong ? fmt::format("\"{}\"", token) : token;
        json.remove_prefix(token.size());
    }
    return result;
}

/// The parser's message, or a likelier cause if the byte at which it stopped suggests one.
std::string explain(const std::string& complaint) {
    constexpr std::string_view prefix = "unexpected byte '";
    if (complaint.starts_with("invalid UTF-8"))
        return "the text is not UTF-8; save the file as UTF-8";
    if (!complaint.starts_with(prefix) || complaint.size() == prefix.size())
        return complaint;
    const auto byte = static_cast<unsigned char>(complaint[prefix.size()]);
    if (byte == '/' || byte == '#')
        return "comments are not allowed";
    if (byte == 'I') // Python writes Infinity
        return complaint + R"(; an infinity is "inf" or "-inf", in quotes)";
    if (byte == '}' || byte == ']')
        return fmt::format("a comma too many, or a missing value, before '{:c}'", static_cast<char>(byte));
    if (byte == '\'' || byte > 127)
        return "only plain double quotes (\") and plain spaces are allowed here";
    return complaint;
}

} // namespace

Node Node::read(const std::string& path) {
    const data::InputFile file(path);
    if (file.size() > std::size_t{1} << 20)
        file.fail("is too large for a job file, which has at most 1 MiB");
    std::string json = file.text(0, file.size());
    Poco::UTF8::removeBOM(json);
    if (json.find('\0') != std::string::npos)
        file.fail("holds null bytes, as UTF-16 does; save it as UTF-8");

    Poco::SharedPtr<NodeBuilder> builder = Poco::makeShared<NodeBuilder>(path);
    try {
        Poco::JSON::Parser(builder).parse(quoteLongIntegers(json));
    } catch (const Poco::Exception& error) {
        throw JobFileError(fmt::format("{}:{}: not valid JSON{}: {}", path, builder->lineIn(json), builder->position(),
                                       explain(error.message())));
    }
    return builder->take();
}

} // namespace jcl::cli
