#pragma once

#include <jcl/cli/job/JobFile.h>
#include <tests/cli/Checks.h>
#include <tests/support/TempFolder.h>

#include <map>

namespace jcl::test {

/// Pairs of an input and a part of what it should give.
using Cases = std::vector<std::pair<std::string, std::string>>;

/// Reads job files without a grid.
class JobFileReading : public testing::Test {
protected:
    JobFileReading() {
        folder.write("k.cl", "kernel void k() {}");
        folder.write("x.npy", readFile(fixture("version1.npy")));
    }

    std::string errorIn(const std::string& json, const cli::Overrides& overrides = {}) {
        return errorOf([&] { const cli::JobFile file(folder.write("job.json", json), overrides); });
    }

    /// A sound job in which `changes` replace or add top-level keys.
    static std::string jobWith(std::map<std::string, std::string> changes = {}) {
        changes.insert({{"version", "1"},
                        {"program", R"({"file": "k.cl"})"},
                        {"parameters", R"({"tile": 16})"},
                        {"buffers", R"({"x": {"load": "x.npy"}})"},
                        {"steps", R"([{"kernel": "k", "range": 4}])"}});
        std::string json;
        for (const auto& [key, value] : changes)
            json.append(json.empty() ? "{\"" : ", \"").append(key).append("\": ").append(value);
        return json + "}";
    }

    /// The text of a JSON number or expression, or its error.
    std::string valueOf(const std::string& json, std::string (cli::Number::*form)() const = &cli::Number::text) {
        std::string text;
        const std::string error = errorOf([&] {
            const cli::Node root = cli::Node::read(folder.write("job.json", jobWith({{"value", json}})));
            text = (cli::Workspace(root, folder.path(), {}).number(root.at("value")).*form)();
        });
        return text.empty() ? error : text;
    }

    TempFolder folder;
};

} // namespace jcl::test
