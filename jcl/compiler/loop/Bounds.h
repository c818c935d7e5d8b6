#pragma once

#include <jcl/compiler/loop/FileScope.h>
#include <jcl/compiler/loop/Nest.h>

namespace jcl::compiler {

/// Writes a loop's bounds in C for the host, which needs them to size the job. They read the device's values of what is
/// mapped, and leave the host's as they are.
class Bounds {
public:
    /// `where` is a C string with the directive's file and line. The arguments must outlive this object.
    Bounds(const Pragma& pragma, const FileScope& file, std::string where)
        : _pragma(pragma), _file(file), _where(std::move(where)) {}

    /// Its first value, its bound and its step.
    std::string of(const Nest::Level& level);

    /// Whether any so far may read the device's memory.
    [[nodiscard]] bool readDevice() const { return _readDevice; }

private:
    std::string valueOf(const Syntax& expression);
    void checkCalls(const Syntax& expression) const;
    [[nodiscard]] bool mayBeMapped(const Syntax& lvalue) const;
    /// Unless it `isRead`, only the expression's place matters.
    std::string rewritten(const Syntax& node, bool isRead);
    std::string viewOf(const std::string& pointer, const std::string& size);

    const Pragma& _pragma;
    const FileScope& _file;
    const std::string _where;
    bool _readDevice = false;
};

} // namespace jcl::compiler
