#pragma once

#include <jcl/AnyBuffer.h>
#include <jcl/cli/data/Array.h>
#include <jcl/cli/job/Expression.h>
#include <jcl/cli/job/Node.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace jcl::cli {

/// What flags replace in a job file, by the name of a buffer or parameter.
struct Overrides {
    std::map<std::string, std::string> load = {};
    std::map<std::string, std::string> save = {};
    std::map<std::string, std::string> set = {};
};

/// One of a job file's buffers.
struct NamedBuffer {
    std::string name;
    data::Layout layout;
    std::optional<data::Array> loaded; ///< Lent to `buffer`, so it must outlive every copy of that handle.
    AnyBuffer buffer;
    std::string savePath; ///< Empty if it is not saved.
};

/// A job file's parameters and buffers, and the numbers that depend on them. Mistakes throw JobFileError.
class Workspace : private Names {
public:
    /// Evaluates every parameter, loads every buffer and tries every save path.
    Workspace(const Node& root, std::string folder, const Overrides& overrides);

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

    /// The buffers that have a save path.
    [[nodiscard]] std::vector<const NamedBuffer*> outputs() const;

private:
    using Definitions = std::map<std::string, Node>;
    class Visit;

    Number parameter(const std::string& name) override;
    const data::Layout& layout(const std::string& buffer) override;
    NamedBuffer& resolve(const std::string& name);
    NamedBuffer makeBuffer(const std::string& name, const Node& definition);
    void prepareSaves();

    std::string _folder;
    Definitions _parameterNodes;
    Definitions _bufferNodes;
    Definitions _loadFlags;
    Definitions _saveFlags;
    std::map<std::string, Number> _parameters;
    std::map<std::string, NamedBuffer> _buffers;
    std::vector<std::string> _visiting; ///< The names being resolved, each for the one before.
    std::size_t _totalBytes = 0;
};

} // namespace jcl::cli
