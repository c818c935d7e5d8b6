#pragma once

#include <jcl/Program.h>

#include <string>
#include <utility>

namespace jcl {

/// One kernel function of a program. An immutable, cheap handle.
class JCL_API Kernel {
public:
    /// An empty handle, to load from an archive.
    Kernel() = default;

    /// The same as `program.kernel(name)`.
    Kernel(Program program, std::string name) : _program(std::move(program)), _name(std::move(name)) {}

    /// The program that defines it.
    [[nodiscard]] const Program& program() const { return _program; }

    /// The function's name.
    [[nodiscard]] const std::string& name() const { return _name; }

    /// Saves to, or loads from, any Boost archive.
    template <class Boost> void serialize(Boost& archive, unsigned /*version*/) {
        detail::BoostArchive<Boost> adapted(archive);
        transfer(adapted);
    }

private:
    friend detail::Internals;
    void transfer(detail::Archive& archive);

    Program _program;
    std::string _name;
};

} // namespace jcl
