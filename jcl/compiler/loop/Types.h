#pragma once

#include <jcl/ElementType.h>
#include <jcl/compiler/loop/Ast.h>

#include <map>

namespace jcl::compiler {

/// Where something lies on a device. A null pointer points to `Any`.
enum class Region : std::uint8_t { Any, Private, Global, Constant };

/// As it stands before a type in OpenCL C.
const char* qualifierOf(Region region);

bool isArray(CXType type);
bool isOfVaryingSize(CXType type);
/// A pointer, or an array, which becomes one.
bool isAddress(CXType type);
/// Of a variable. A parameter that is written as an array is one.
bool isPointer(const Syntax& variable);
/// What it points to, or holds.
CXType elementOf(CXType type);
/// `Opaque` for what is no number that devices have. A _Bool is a byte.
Scalar scalarOf(CXType type);
bool isFloating(CXType type);

/// The user's name on a device, where it cannot meet a word of OpenCL's or of JCL's.
inline std::string deviceName(const std::string& name) {
    return name + "_";
}

/// The value of a constant number, as OpenCL C with its type. None if it is no constant.
std::optional<std::string> literalOf(const Syntax& expression);

/// Writes C's types in OpenCL C. What has no equal there is rejected at `user`.
class Types {
public:
    /// Declares the name, which may be empty. `region` is where a pointer points.
    std::string declare(CXType type, const std::string& name, const Syntax& user, Region region = Region::Private);
    /// Declares a pointer to the type.
    std::string declarePointer(CXType pointee, const std::string& name, const Syntax& user, Region region);

    /// Of the structs that have been named.
    [[nodiscard]] const std::string& definitions() const { return _definitions; }
    [[nodiscard]] bool usesDoubles() const { return _doubles; }
    void note(CXType type) { _doubles = _doubles || type.kind == CXType_Double; }

private:
    std::string plain(CXType type, const std::string& declarator, const Syntax& user);
    std::string record(CXType type, const Syntax& user);

    std::map<Syntax, std::string> _records;
    std::string _definitions;
    bool _doubles = false;
};

} // namespace jcl::compiler
