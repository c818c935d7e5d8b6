#pragma once

#include <jcl/Job.h>

#include <cstddef>
#include <string>
#include <vector>

namespace jcl {

/// A job that calls an OpenCL C function for each element. The function folds values into reduction objects' slots.
/// JCL makes the kernel for each kind of device.
///
/// \code
/// void count(size_t i, global const uchar* pixels, jcl_object(ulong) bins) { jcl_fold(bins, pixels[i], 1); }
/// \endcode
///
/// The first parameter is the element's index. The others take the arguments, as a kernel's do, and each `jcl_object`
/// takes one made by `reduce`. A cheap handle, like the `Job` that it converts to.
class JCL_API Reduction {
public:
    /// An empty handle, to load from an archive.
    Reduction() = default;

    /// A reduction with no range and no arguments yet. `Grid::submit` reports a function that the program lacks.
    Reduction(const Program& program, const std::string& function);

    /// The number of elements. With 0, every slot gets its identity.
    Reduction& range(std::size_t count);

    /// The index of the first element.
    Reduction& offset(std::size_t first);

    /// Replaces all the arguments. In patterns, the element's index takes the place of the global id.
    template <class... Values> Reduction& args(const Values&... values) {
        _job.args(values...);
        return *this;
    }

    /// Sets one argument. Argument 0 is for the parameter after the index.
    Reduction& arg(std::size_t index, const Argument& value);

    /// Runs on these devices only. An archive does not keep this choice.
    Reduction& on(const std::vector<Device>& devices);

    /// Runs on this device only.
    Reduction& on(const Device& device);

    /// How to share the work. The default is `adaptive()`.
    Reduction& balance(const Policy& policy);

    /// Cancels the reduction once it has run for `limit`, as `Job::timeLimit` does.
    Reduction& timeLimit(std::chrono::duration<double> limit);

    /// Gives the same bits in every run on the same devices, at some cost in speed. Shares then cannot follow measured
    /// speeds: they come from `even()` or `proportional(speeds)`, or by default from the devices' compute units.
    Reduction& repeatable(bool wanted = true);

    /// The job that runs the reduction, for `Grid::submit`, `Job::check` and `Job::buffer`.
    [[nodiscard]] const Job& job() const { return _job; }
    operator const Job&() const { return _job; } ///< \copydoc job()

    /// Saves to, or loads from, any Boost archive, with its program and the current contents of its buffers.
    template <class Boost> void serialize(Boost& archive, unsigned version) { _job.serialize(archive, version); }

private:
    Job _job;
};

} // namespace jcl
