#pragma once

#include <jcl/system/ChildProcess.h>

namespace jcl::benchmarks {

/// A benchmark that takes longer has hung, and is ended.
constexpr unsigned lifeSeconds = 120;

/// A program that the benchmark starts. It lives no longer than this object.
class Subprocess {
public:
    /// Starts this program again.
    explicit Subprocess(const std::vector<std::string>& arguments) : Subprocess(system::ownProgram(), arguments) {}

    /// Starts another, by its path or from PATH.
    Subprocess(const std::string& program, const std::vector<std::string>& arguments);

    /// None at the end of its output.
    std::optional<std::string> nextLine() { return _process.readLine(std::chrono::hours(1)); }
    [[nodiscard]] int pid() const { return _process.pid(); }

    /// Throws at the end of its output.
    std::string readLine();

    void writeLine(const std::string& line) const { _process.write(line + '\n'); }

    /// Ends its input, waits for its end, and returns 0 if it succeeded.
    int wait();

    /// For the started process to call first: it then ends with its parent, and after `seconds` at the latest.
    static void limitLife(unsigned seconds);

private:
    system::ChildProcess _process;
};

} // namespace jcl::benchmarks
