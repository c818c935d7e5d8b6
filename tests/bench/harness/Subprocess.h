#pragma once

#include <memory>
#include <string>
#include <vector>

namespace jcl::benchmarks {

/// Four times what a benchmark should need. One that takes longer has hung, and is ended.
constexpr unsigned lifeSeconds = 120;

/// A program that the benchmark starts. It lives no longer than this object.
class Subprocess {
public:
    /// Its standard output is this process's, or else is kept for `readLine`.
    enum class Output { Shared, Captured };

    /// Starts this program again.
    Subprocess(const std::vector<std::string>& arguments, Output output);

    /// Starts another, by its path or from PATH.
    Subprocess(const std::string& program, const std::vector<std::string>& arguments, Output output);
    Subprocess(const Subprocess&) = delete;
    Subprocess& operator=(const Subprocess&) = delete;
    ~Subprocess();

    /// The next line of captured output. Throws at its end.
    std::string readLine();

    /// Adds a line to its standard input.
    void writeLine(const std::string& line);

    /// Ends its input, waits for its end, and returns 0 if it succeeded. Call it at most once.
    int wait();

    /// For the started process to call first: it then ends with its parent, and after `seconds` at the latest.
    static void limitLife(unsigned seconds);

private:
    struct State;
    std::unique_ptr<State> _state;
};

} // namespace jcl::benchmarks
