#pragma once

#include <jcl/AnyBuffer.h>
#include <jcl/cli/job/BufferPaths.h>
#include <jcl/cli/job/Expression.h>
#include <jcl/cli/job/Node.h>
#include <jcl/data/DataFile.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace jcl::cli {

/// One of a job file's buffers.
struct NamedBuffer {
    std::string name;
    data::Layout layout;
    AnyBuffer buffer;                       ///< Swap steps exchange it.
    std::optional<data::Array> loaded = {}; ///< The memory that `buffer` began with, if it came from a file.
    std::string loadPath = {};
    const GivenPath* save = nullptr;
    const Node* saveEvery = nullptr;
    data::RawEndings raw = {};
};

/// A job file's parameters and buffers, and the numbers that depend on them. Mistakes throw JobFileError.
class Workspace : private Names {
public:
    /// Evaluates every parameter and loads every buffer.
    Workspace(const Node& root, std::string folder, const Overrides& overrides);

    /// Sets what `round` means in expressions. With none, it is an error.
    void setRound(std::optional<std::size_t> round) { _round = round; }

    /// How often an expression has used `round`. An evaluation that does not raise this is the same in every round.
    [[nodiscard]] std::size_t roundUses() const { return _roundUses; }

    /// The value of a number or an expression.
    Number number(const Node& node);

    /// The same, which must be whole and in [least, most].
    Number::Integer integer(const Node& node, Number::Integer least, Number::Integer most);

    /// The same, for a count of something.
    std::size_t size(const Node& node, std::size_t least = 0);

    /// A list of sizes, or a single one.
    std::vector<std::size_t> sizes(const Node& node, std::size_t least = 0);

    /// The path that a string gives, relative to the job file.
    [[nodiscard]] std::string path(const Node& node) const;

    /// Whether `node` is exactly a buffer's name.
    [[nodiscard]] bool namesBuffer(const Node& node) const;

    /// The buffer that a string names.
    const NamedBuffer& buffer(const Node& node);

    /// The same, for a step that changes it.
    NamedBuffer& written(const Node& node);

    /// A buffer that can be changed: one that maps its file gets a copy.
    NamedBuffer& writable(const std::string& name);

    /// Whether any step may change the buffer.
    [[nodiscard]] bool isWritten(const std::string& name) const { return _writers.contains(name); }

    /// The loaded contents of the buffer that a string names, which no step may then change.
    const data::Array& constant(const Node& node);

    /// All the buffers, by name.
    [[nodiscard]] const std::map<std::string, NamedBuffer>& buffers() const { return _buffers; }

    [[nodiscard]] const std::map<std::string, Number>& parameters() const { return _parameters; }

private:
    using Definitions = std::map<std::string, Node>;
    class Visit;

    Number parameter(const std::string& name) override;
    const data::Layout& layout(const std::string& buffer) override;
    Number roundNumber();
    NamedBuffer& resolve(const std::string& name);
    NamedBuffer makeBuffer(const std::string& name, const Node& definition);

    std::string _folder;
    Definitions _parameterNodes;
    Definitions _bufferNodes;
    BufferPaths _paths;
    std::map<std::string, Number> _parameters;

    std::map<std::string, NamedBuffer> _buffers;
    std::map<std::string, const Node*> _writers; ///< The first place that changes each buffer.
    std::set<std::string> _constants;
    std::vector<std::string> _visiting; ///< The stack of names that are being resolved.

    std::optional<std::size_t> _round;
    std::size_t _roundUses = 0;
};

} // namespace jcl::cli
