#pragma once

#include <jcl/Argument.h>
#include <jcl/Device.h>
#include <jcl/Kernel.h>
#include <jcl/Policy.h>

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace jcl {

class Grid;

/// One kernel over one range, with its arguments. It splits along the last dimension of its range, or along another
/// that suits its data if it has bare buffers and no slices.
///
/// A cheap handle. A copy shares the buffers, and is not affected by later changes to the original.
class JCL_API Job {
public:
    /// An empty handle, to load from an archive.
    Job() = default;

    /// A job with no range and no arguments yet.
    explicit Job(const Kernel& kernel);

    /// The work-items in each of one to three dimensions. Any size will do: JCL never pads a range.
    Job& range(std::size_t x);
    Job& range(std::size_t x, std::size_t y);                ///< \copydoc range(std::size_t)
    Job& range(std::size_t x, std::size_t y, std::size_t z); ///< \copydoc range(std::size_t)
    Job& range(std::span<const std::size_t> sizes);          ///< \copydoc range(std::size_t)

    /// The size of a work-group, which must divide the range. With none, JCL chooses.
    Job& group(std::size_t x);
    Job& group(std::size_t x, std::size_t y);                ///< \copydoc group(std::size_t)
    Job& group(std::size_t x, std::size_t y, std::size_t z); ///< \copydoc group(std::size_t)
    Job& group(std::span<const std::size_t> sizes);          ///< \copydoc group(std::size_t)

    /// The first global id in each dimension.
    Job& offset(std::size_t x);
    Job& offset(std::size_t x, std::size_t y);                ///< \copydoc offset(std::size_t)
    Job& offset(std::size_t x, std::size_t y, std::size_t z); ///< \copydoc offset(std::size_t)
    Job& offset(std::span<const std::size_t> sizes);          ///< \copydoc offset(std::size_t)

    /// Replaces all the arguments.
    template <class... Values> Job& args(const Values&... values) { return setArguments({Argument(values)...}); }

    /// Sets one argument, counting from 0.
    Job& arg(std::size_t index, const Argument& value);

    /// Runs on these devices only. An archive does not keep this choice.
    Job& on(const std::vector<Device>& devices);

    /// Runs on this device only.
    Job& on(const Device& device);

    /// How to share the work. The default is `adaptive()`.
    Job& balance(const Policy& policy);

    /// Cancels the job once it has run for `limit`, not counting its wait for earlier jobs. Zero is no limit.
    Job& timeLimit(std::chrono::duration<double> limit);

    /// Tests the arguments' declarations. Runs the job on copies of its buffers, on one device: unsplit, and then in
    /// parts that get only their declared elements. Throws CheckError if the results differ. It changes no buffer.
    void check(const Grid& grid) const;

    /// Runs the check on the grid that the job's buffers are bound to, or else on `Grid::open()`.
    void check() const;

    /// The job's kernel. For a `Reduction`, it holds the program and the name of the function.
    [[nodiscard]] const Kernel& kernel() const;

    /// The buffer of argument `index`. Use it to read the results of a job that was loaded from an archive.
    [[nodiscard]] AnyBuffer buffer(std::size_t index) const;

    /// Writes the job as one file, with its program and the current contents of its buffers, for `load` or `jcl run`.
    /// The file appears whole or not at all. It holds what an archive would.
    void save(const std::string& path) const;

    /// Reads a job that `save` wrote. Throws FileError if the file is damaged or of another kind.
    static Job load(const std::string& path);

    /// Saves to, or loads from, any Boost archive, with its program and the current contents of its buffers.
    template <class Boost> void serialize(Boost& archive, unsigned /*version*/) {
        detail::BoostArchive<Boost> adapted(archive);
        transfer(adapted);
    }

private:
    friend detail::Internals;
    friend class Reduction;
    struct State;
    Job& setArguments(const std::vector<Argument>& values);
    State& edit();
    void transfer(detail::Archive& archive);

    std::shared_ptr<State> _state;
};

} // namespace jcl
