#pragma once

#include <llvm-c/Core.h>

#include <memory>
#include <string>
#include <vector>

// Conveniences for LLVM's C interface, which compiles many times faster than its C++ classes.
// Pointers are opaque: only the instruction or built-in function that uses one tells what it points to.

namespace jcl::compiler {

using Value = LLVMValueRef;
using Block = LLVMBasicBlockRef;
using Type = LLVMTypeRef;

/// SPIR's address spaces, and one that marks the pointers that are declared with `jcl_object`.
enum SpirAddressSpace : unsigned {
    PrivateSpace,
    GlobalSpace,
    ConstantSpace,
    LocalSpace,
    GenericSpace,
    ReductionObjectSpace = 100
};

template <class Handle> auto owned(Handle handle, void (*dispose)(Handle)) {
    return std::unique_ptr<std::remove_pointer_t<Handle>, void (*)(Handle)>(handle, dispose);
}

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

/// Whether the value is an image, a sampler or a pipe. Up to LLVM 16 these have the same type as a buffer.
bool isOpenClObject(Value value);

/// The opcode of an instruction or a constant expression; LLVMUserOp1 for any other value.
inline LLVMOpcode opcodeOf(Value value) {
    if (LLVMIsAConstantExpr(value) != nullptr)
        return LLVMGetConstOpcode(value);
    return LLVMIsAInstruction(value) != nullptr ? LLVMGetInstructionOpcode(value) : LLVMUserOp1;
}

/// The width of an integer type, or of an integer vector's elements. 0 for other types, and for widths over 64.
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
    unsigned pointeeSize = 0; ///< In bytes, if its first parameter points to a number or a vector. Otherwise 0.
    char pointee = 0;         ///< The mangled letter of that number's type, such as 'j' for `uint`.
};

inline bool isGepOrCast(Value value) {
    const LLVMOpcode opcode = opcodeOf(value);
    return opcode == LLVMGetElementPtr || opcode == LLVMBitCast || opcode == LLVMAddrSpaceCast;
}

std::vector<Value> usersOf(Value value);

/// Whether the instruction may do more than compute a value: write, branch or synchronize.
bool hasEffect(Value instruction);

} // namespace jcl::compiler
