#pragma once

#include <jcl/Job.h>

#include <cstddef>
#include <string>
#include <vector>

namespace jcl {

/// Calls an OpenCL C function for each element, which folds values into the slots of one or more reduction objects.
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

    /// The number of elements. With none, every slot gets its identity.
    Reduction& range(std::size_t count);

    /// The index of the first element.
    Reduction& offset(std::size_t first);

    /// Replaces all the arguments. Patterns count elements where a job's count global ids.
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

    /// Cancels it once it has run for so long, as `Job::timeLimit` does.
    Reduction& timeLimit(std::chrono::duration<double> limit);

    /// Gives the same bits from run to run on the same devices, at some cost in speed. Shares cannot follow measured
    /// speeds then: they are those of `even()` or `proportional(speeds)`, and by default go by the devices' sizes.
    Reduction& repeatable(bool wanted = true);

    /// The job that runs it, for `Grid::submit`, `Job::check` and `Job::buffer`.
    [[nodiscard]] const Job& job() const { return _job; }
    operator const Job&() const { return _job; } ///< \copydoc job()

    /// Saves to, or loads from, any Boost archive, with its program and the current contents of its buffers.
    template <class Boost> void serialize(Boost& archive, unsigned version) { _job.serialize(archive, version); }

private:
    Job _job;
};

} // namespace jcl
