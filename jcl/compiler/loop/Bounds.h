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

    /// C for the loop's first value, bound and step, with commas between.
    std::string of(const Nest::Level& level);

    /// Whether any bound written so far may read the device's memory.
    [[nodiscard]] bool readDevice() const { return _readDevice; }

private:
    std::string valueOf(const AstNode& expression);
    void checkCalls(const AstNode& expression) const;
    [[nodiscard]] bool mayBeMapped(const AstNode& lvalue) const;
    /// The expression with its reads of mapped data redirected to the device's. Unless `isRead`, only its address
    /// is used.
    std::string rewritten(const AstNode& node, bool isRead);
    std::string viewOf(const std::string& pointer, const std::string& size);

    const Pragma& _pragma;
    const FileScope& _file;
    const std::string _where;
    bool _readDevice = false;
};

} // namespace jcl::compiler
