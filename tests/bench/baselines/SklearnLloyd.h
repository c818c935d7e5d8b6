#pragma once

#include <tests/bench/harness/Subprocess.h>
#include <tests/bench/workloads/Blobs.h>
#include <tests/support/TempFolder.h>

#include <optional>

namespace jcl::benchmarks {

/// scikit-learn's k-means in a process of its own, which waits between iterations.
class SklearnLloyd {
public:
    /// The first of python3 on PATH and /usr/bin/python3 that has scikit-learn.
    static std::optional<std::string> findPython();

    /// Starts a fit of so many iterations, from the points' first centres.
    SklearnLloyd(const std::string& python, const Blobs& points, std::size_t iterations, std::size_t threads);

    [[nodiscard]] const std::string& version() const { return _version; }

    /// Runs the next iteration, and returns its seconds.
    double iterate();

    /// The result. Call it once, after the last iteration.
    Blobs::Centres centres();

private:
    /// Throws unless the next line has so many.
    std::vector<double> readNumbers(std::size_t count);

    test::TempFolder _folder;
    std::optional<Subprocess> _script;
    std::string _version;
};

} // namespace jcl::benchmarks
