#pragma once

#include <jcl/Policy.h>
#include <jcl/cli/job/Node.h>
#include <jcl/cli/job/SavePath.h>

#include <map>
#include <optional>

namespace jcl::cli {

/// What flags replace in a job file. The maps are keyed by the name of a buffer or parameter.
struct Overrides {
    std::map<std::string, std::string> load = {};
    std::map<std::string, std::string> save = {};
    std::map<std::string, std::string> set = {};
    Policy balance = {};
    /// In a batch, a buffer and its file. That file's stem takes the place of "{stem}" in the other paths.
    std::optional<std::pair<std::string, std::string>> each = {};
};

/// A path as a job file or a flag gives it.
struct GivenPath {
    Node place; ///< Holds the text.
    std::string folder = {};
    std::optional<std::string> stem = {};

    [[nodiscard]] bool hasStem() const;

    /// From the working folder.
    [[nodiscard]] std::string path() const;
    [[nodiscard]] SavePath series(std::size_t mostRounds) const;
};

/// The files that a job file's buffers load and save, by the buffers' names. Mistakes throw JobFileError.
struct BufferPaths {
    BufferPaths(const Node& root, const std::string& folder, const Overrides& overrides);

    std::map<std::string, GivenPath> loads;
    std::map<std::string, GivenPath> saves;
};

} // namespace jcl::cli
