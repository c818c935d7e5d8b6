#pragma once

#include <jcl/Archive.h>
#include <jcl/Export.h>

#include <memory>
#include <string>
#include <string_view>

namespace jcl {

class Kernel;

/// OpenCL C source with its build options and every file that it includes. An immutable, cheap handle.
///
/// The included files are copied when the program is created. When a job first needs the program, the grid preprocesses
/// it with each device's macros and builds it.
class JCL_API Program {
public:
    /// An empty handle, to load from an archive.
    Program() = default;

    /// Reads a source file. Includes are sought beside the including file, then in each `-I` folder of `options`.
    static Program fromFile(const std::string& path, const std::string& options = {});

    /// The same, but relative `-I` folders start from `folder`, and not from the working folder.
    static Program fromFile(const std::string& path, const std::string& options, const std::string& folder);

    /// Takes source text. Includes are sought in the working folder, then in each `-I` folder of `options`.
    static Program fromSource(std::string_view source, const std::string& options = {});

    /// The kernel of that name. `Grid::submit` reports a name that the program lacks.
    [[nodiscard]] Kernel kernel(const std::string& name) const;

    /// The path given to `fromFile`, or "<source>".
    [[nodiscard]] const std::string& name() const;

    /// A hash of the text, the options and the included files' contents, wherever the files lie.
    [[nodiscard]] std::uint64_t fingerprint() const;

    /// Saves to, or loads from, any Boost archive.
    template <class Boost> void serialize(Boost& archive, unsigned /*version*/) {
        detail::BoostArchive<Boost> adapted(archive);
        transfer(adapted);
    }

private:
    friend detail::Internals;
    struct State;
    void transfer(detail::Archive& archive);

    std::shared_ptr<const State> _state;
};

} // namespace jcl
