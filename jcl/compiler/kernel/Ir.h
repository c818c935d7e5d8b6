#pragma once

#include <llvm-c/Core.h>

#include <string>
#include <vector>

// Conveniences for LLVM's C interface, which compiles many times faster than its classes. Pointers are typed.

namespace jcl::compiler {

using Value = LLVMValueRef;
using Block = LLVMBasicBlockRef;
using Type = LLVMTypeRef;

/// SPIR's address spaces.
enum Space : unsigned { PrivateSpace, GlobalSpace, ConstantSpace, LocalSpace, GenericSpace };

/// The elements of one of LLVM's lists.
template <class Element, class Owner>
std::vector<Element> listOf(Owner owner, Element (*first)(Owner), Element (*next)(Element)) {
    std::vector<Element> all;
    for (Element one = first(owner); one != nullptr; one = next(one))
        all.push_back(one);
    return all;
}

inline std::vector<Value> instructionsOf(Block block) {
    return listOf(block, LLVMGetFirstInstruction, LLVMGetNextInstruction);
}

inline std::string_view nameOf(Value value) {
    std::size_t length = 0;
    const char* name = LLVMGetValueName2(value, &length);
    return {name, length};
}

inline bool isA(Type type, LLVMTypeKind kind) {
    return LLVMGetTypeKind(type) == kind;
}

inline bool isPointer(Value value) {
    return isA(LLVMTypeOf(value), LLVMPointerTypeKind);
}

inline unsigned spaceOf(Value pointer) {
    return LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));
}

inline Type pointeeOf(Value pointer) {
    return LLVMGetElementType(LLVMTypeOf(pointer));
}

/// Whether it points to a struct whose name begins so.
inline bool pointsTo(Value value, std::string_view prefix) {
    const char* name =
        isPointer(value) && isA(pointeeOf(value), LLVMStructTypeKind) ? LLVMGetStructName(pointeeOf(value)) : nullptr;
    return name != nullptr && std::string_view(name).starts_with(prefix);
}

/// Of an instruction or a constant expression; LLVMUserOp1 for anything else.
inline LLVMOpcode opcodeOf(Value value) {
    if (LLVMIsAConstantExpr(value) != nullptr)
        return LLVMGetConstOpcode(value);
    return LLVMIsAInstruction(value) != nullptr ? LLVMGetInstructionOpcode(value) : LLVMUserOp1;
}

/// Of an integer, or of a vector's integers. 0 for any other type, and past 64.
inline unsigned bitsOf(Type type) {
    if (isA(type, LLVMVectorTypeKind))
        type = LLVMGetElementType(type);
    return isA(type, LLVMIntegerTypeKind) && LLVMGetIntTypeWidth(type) <= 64 ? LLVMGetIntTypeWidth(type) : 0;
}

inline unsigned lanesOf(Type type) {
    return isA(type, LLVMVectorTypeKind) ? LLVMGetVectorSize(type) : 1;
}

/// A call of a function that has no body.
struct Builtin {
    /// Its name is empty if the value is no such call.
    explicit Builtin(Value call);

    std::string_view name; ///< Without mangling.
    bool isSigned = false; ///< Its first parameter is a signed integer, or a vector of them.
    bool isOverloaded = false;
};

} // namespace jcl::compiler
