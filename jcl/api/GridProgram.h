#pragma once

#include <jcl/api/Internals.h>
#include <jcl/api/ProgramReader.h>
#include <jcl/source/Generator.h>

#include <future>

namespace jcl::detail {

/// A program as preprocessed for the devices of one grid, and what has been derived from it.
struct GridProgram {
    std::string name;
    std::shared_ptr<const protocol::ProgramSource> source; ///< Without the functions that only a reduction can run.
    source::LineMap lines;
    std::vector<std::string> written = {}; ///< The full text of each reading that has not failed. Empty if generated.

    std::mutex mutex = {}; ///< Guards the members below.
    std::map<source::ReductionSpec, std::shared_ptr<const GridProgram>> generated = {};
    std::map<std::string, source::FunctionNeeds> needs = {}; ///< By function.
    std::shared_future<std::shared_ptr<const access::Analysis>> analysis = {};
};

/// A cache of the programs that one grid has recently preprocessed. Thread-safe.
class GridPrograms {
public:
    /// Preprocesses the program, unless it is cached and no device has joined since.
    std::shared_ptr<GridProgram> find(const Program& program, const Internals::GridState& grid);

    /// The program with the kernels of a reduction. `own` is what `find` gave for it. Throws ArgumentError.
    std::shared_ptr<const GridProgram> generate(const Program& program, const GridProgram& own,
                                                const source::ReductionSpec& spec, const source::RowPlan& plan,
                                                const Internals::GridState& grid);

    [[nodiscard]] ProgramReader& reader() { return _reader; }

private:
    struct Entry {
        std::shared_ptr<GridProgram> program;
        std::size_t devices = 0;
        std::uint64_t lastUsed = 0;
    };

    ProgramReader _reader;
    std::mutex _mutex;
    std::map<std::uint64_t, Entry> _entries; // by the hash of the files
    std::uint64_t _uses = 0;
};

} // namespace jcl::detail
