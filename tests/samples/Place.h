#pragma once

#include <tests/support/RunCommand.h>
#include <tests/support/TempFolder.h>

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

namespace jcl::test {

/// Where a sample's kernels run.
enum class Place : std::uint8_t { InProcess, OnTwoWorkers };

inline void PrintTo(Place place, std::ostream* stream) {
    *stream << (place == Place::InProcess ? "InProcess" : "OnTwoWorkers");
}

/// A test that runs once in each place, with a folder for its files.
class PlacedTest : public testing::TestWithParam<Place> {
protected:
    /// Runs the program of build/bin that the first word names.
    static auto run(std::vector<std::string> words) {
        words[0] = JCL_BIN_DIR "/" + words[0];
        if (GetParam() == Place::OnTwoWorkers)
            words.insert(words.begin(), {std::string(JCL_BIN_DIR "/jcl"), "launch", "--local", "2", "--"});
        return runCommand(words);
    }

    /// The path of a file in the test's folder.
    [[nodiscard]] std::string file(const std::string& name) const { return std::string(_folder.path()) + "/" + name; }

private:
    TempFolder _folder;
};

} // namespace jcl::test
