#include <tests/cli/JclCommand.h>

#include <regex>

namespace jcl::test {
namespace {

using testing::HasSubstr;

/// Runs `jcl` in a terminal of 80 columns, which script(1) provides.
class Terminal : public JclCommand {
protected:
    /// `typing` is a shell command whose output is typed.
    [[nodiscard]] std::string shownBy(const std::string& command, const std::string& typing) const {
        folder.write("command", "stty cols 80; exec " + std::string(program) + " " + command);
        return shell(R"(cd "$1" && { )" + typing + R"(; } | script --quiet --flush --command 'exec sh command' shown)")
            .out;
    }

    static std::string until(const std::string& text) {
        return "for _ in $(seq 1000); do grep -qs '" + text + "' shown && break; sleep 0.05; done";
    }

    static void expectToFit(const std::string& shown) {
        std::istringstream lines(std::regex_replace(shown, std::regex("\033\\[K|\r"), "\n"));
        for (std::string line; std::getline(lines, line) && !line.starts_with("Moved");)
            EXPECT_LE(line.size(), 80U) << line;
    }
};

TEST_F(Terminal, TablesFit) {
    writeJob("twice");
    for (const auto& [command, heading] : {std::pair("run job.json --balance=even", "Chunks"), {"devices", "Memory"}}) {
        const std::string shown =
            shownBy("launch --local 2 -- " + std::string(program) + " " + command, until("Script done"));
        EXPECT_THAT(shown, testing::AllOf(HasSubstr(heading), HasSubstr("127.0.0.1:")));
        expectToFit(shown);
    }
}

TEST_F(Terminal, CtrlCLeavesLaunchedWorkersRunningUntilTheCheckpoint) {
    writeJob("twice");
    const std::string shown = shownBy("launch --local 2 -- " + std::string(program) +
                                          " run job.json --set rounds=1e9 --checkpoint state --checkpoint-every 1000",
                                      until(" left ") + R"(; printf '\003'; )" + until("Script done"));
    EXPECT_THAT(shown, HasSubstr("--resume goes on from the checkpoint"));
    EXPECT_THAT(shown, testing::Not(HasSubstr("lost")));
}

TEST_F(Terminal, ShowsTheTimeLeftAndAtCtrlCTheRound) {
    writeJob("twice");
    const std::string shown =
        shownBy("run job.json --set rounds=1e9",
                until(" left .*/1000000000 rounds") + R"(; printf '\003'; )" + until("Script done"));
    EXPECT_THAT(shown,
                testing::ContainsRegex("running \\[ +\\] +0%  [0-9]+ (h|min) .* left  [0-9]+/1000000000 rounds"));
    EXPECT_THAT(shown, testing::ContainsRegex("interrupted after [0-9]+ of 1000000000 rounds"));
    expectToFit(shown);
}

} // namespace
} // namespace jcl::test
