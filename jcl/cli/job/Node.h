#pragma once

#include <jcl/Error.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace jcl::cli {

/// A mistake in a job file. The message starts with the file and the place.
class JobFileError : public Error {
public:
    using Error::Error;

    /// The same mistake, found in that round.
    [[nodiscard]] JobFileError inRound(std::size_t round) const {
        return JobFileError{what() + (" (in round " + std::to_string(round) + ")")};
    }
};

/// A JSON value that knows its place, such as "job.json: steps[0].args[2]". A getter throws JobFileError there if the
/// value is of another kind.
class Node {
public:
    enum class Kind : std::uint8_t { Null, Boolean, Number, String, List, Object };

    /// A value from outside any file, such as a flag's.
    Node(std::string place, Kind kind, std::string text = {});

    /// Reads a JSON file, in which no object may repeat a key.
    static Node read(const std::string& path);

    [[nodiscard]] Kind kind() const { return _kind; }

    /// Its key in the object that holds it.
    [[nodiscard]] const std::string& key() const { return _key; }

    [[nodiscard]] bool boolean() const;

    /// A string.
    [[nodiscard]] const std::string& text() const;

    /// A number's digits, or a string.
    [[nodiscard]] const std::string& expression() const;

    /// Whether it is that JSON number, however it is written.
    [[nodiscard]] bool isNumber(double value) const {
        return kind() == Kind::Number && std::stold(expression()) == value;
    }

    [[nodiscard]] const std::vector<Node>& items() const;

    /// An object's values, in the file's order.
    [[nodiscard]] const std::vector<Node>& members() const;

    /// An object's value for `key`, or null.
    [[nodiscard]] const Node* find(std::string_view key) const;

    /// An object's value for `key`, which must be there.
    [[nodiscard]] const Node& at(std::string_view key) const;

    /// Throws if the object has any other key.
    void allowOnly(const std::vector<std::string_view>& keys) const;

    [[noreturn]] void fail(const std::string& cause) const;

    /// Returns `action()`. A jcl::Error that has no place yet gets this one.
    template <class Action> auto attempt(const Action& action) const -> decltype(action()) {
        try {
            return action();
        } catch (const JobFileError&) {
            throw;
        } catch (const Error& error) {
            fail(error.what());
        }
    }

private:
    friend class NodeBuilder;
    void expect(Kind kind) const;

    std::string _place;
    Kind _kind;
    std::string _text;
    std::string _key;
    std::vector<Node> _children;
};

} // namespace jcl::cli
