#pragma once

#include <tests/support/Eventually.h>
#include <tests/support/Network.h>
#include <tests/support/RunCommand.h>
#include <tests/support/TempFolder.h>

#include <gmock/gmock.h>

namespace jcl::test {

using Words = std::vector<std::string>;

inline std::string built(const std::string& name) {
    return JCL_BIN_DIR "/" + name;
}

/// A test on the first of three hosts, since Slurm and MPI listen on every address.
class OnHosts : public testing::Test {
protected:
    void SetUp() override {
        if (const auto obstacle = Network::obstacle())
            GTEST_SKIP() << *obstacle;
        _visit.emplace(network.emplace(3).host(0));
        std::filesystem::create_directory(temporary());
    }

    [[nodiscard]] std::string temporary() const { return folder.path() / "tmp"; }

    [[nodiscard]] CommandResult launch(Words flags, const Words& command) const {
        flags.insert(flags.begin(), {built("jcl"), "launch"});
        flags.emplace_back("--");
        flags.insert(flags.end(), command.begin(), command.end());
        return runCommand(flags, environment);
    }

    TempFolder folder;
    std::optional<Network> network;
    std::map<std::string, std::string> environment{
        {"OMPI_ALLOW_RUN_AS_ROOT", "1"}, {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"}, {"TMPDIR", temporary()}};

private:
    std::optional<Namespace::Visit> _visit;
};

} // namespace jcl::test
