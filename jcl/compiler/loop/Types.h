#pragma once

#include <jcl/ElementType.h>
#include <jcl/compiler/loop/Ast.h>

#include <map>

namespace jcl::compiler {

/// An OpenCL address space. `Any` is that of a null pointer, which fits each.
enum class AddressSpace : std::uint8_t { Any, Private, Global, Constant };

/// Its qualifier in OpenCL C, with a trailing space. Empty for private memory.
const char* qualifierOf(AddressSpace space);

bool isArray(CXType type);
bool isOfVaryingSize(CXType type);
/// Whether it is a pointer, or an array, which decays to one.
bool isAddress(CXType type);
/// Whether the variable is a pointer. That includes a parameter that is written as an array.
bool isPointer(const AstNode& variable);
/// A pointer's pointee, or an array's element.
CXType elementOf(CXType type);
/// `Opaque` unless it is a scalar type that devices have. A _Bool is a byte.
Scalar scalarOf(CXType type);
bool isFloating(CXType type);

/// An identifier of the user's as the kernel spells it, so that it cannot collide with OpenCL's or JCL's.
inline std::string deviceName(const std::string& name) {
    return name + "_";
}

/// The value of a constant number, as OpenCL C with its type. None if it is no constant.
std::optional<std::string> literalOf(const AstNode& expression);

/// Writes C's types in OpenCL C. A type with no equivalent is rejected, at the location of `user`.
class Types {
public:
    /// Declares the name, which may be empty. `space` is the address space that a pointer points into.
    std::string declare(CXType type, const std::string& name, const AstNode& user,
                        AddressSpace space = AddressSpace::Private);
    /// Declares a pointer to the type.
    std::string declarePointer(CXType pointee, const std::string& name, const AstNode& user, AddressSpace space);

    /// The definitions of the structs and unions that have been used so far.
    [[nodiscard]] const std::string& definitions() const { return _definitions; }
    [[nodiscard]] bool usesDoubles() const { return _doubles; }
    void note(CXType type) { _doubles = _doubles || type.kind == CXType_Double; }

private:
    std::string plain(CXType type, const std::string& declarator, const AstNode& user);
    std::string record(CXType type, const AstNode& user);

    std::map<AstNode, std::string> _records;
    std::string _definitions;
    bool _doubles = false;
};

} // namespace jcl::compiler
