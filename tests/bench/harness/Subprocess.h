#pragma once

#include <memory>
#include <string>
#include <vector>

namespace jcl::benchmarks {

/// This program, started again. It lives no longer than this object.
class Subprocess {
public:
    /// Its standard output is this process's, or else is kept for `readLine`.
    enum class Output { Shared, Captured };

    Subprocess(const std::vector<std::string>& arguments, Output output);
    Subprocess(const Subprocess&) = delete;
    Subprocess& operator=(const Subprocess&) = delete;
    ~Subprocess();

    /// The next line of captured output. Throws at its end.
    std::string readLine();

    /// Waits for its end, and returns 0 if it succeeded. Call it at most once.
    int wait();

    /// For the started process to call first: it then ends with its parent, and after `seconds` at the latest.
    static void limitLife(unsigned seconds);

private:
    struct State;
    std::unique_ptr<State> _state;
};

} // namespace jcl::benchmarks
