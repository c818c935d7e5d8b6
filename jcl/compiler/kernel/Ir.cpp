#include <jcl/compiler/kernel/Ir.h>

#include <algorithm>
#include <charconv>
#include <tuple>

namespace jcl::compiler {
namespace {

// These remove what they read from the front of an Itanium-mangled name.

bool skipPrefix(std::string_view& mangled, std::string_view prefix) {
    const bool found = mangled.starts_with(prefix);
    mangled.remove_prefix(found ? prefix.size() : 0);
    return found;
}

unsigned readNumber(std::string_view& mangled) {
    unsigned number = 0;
    mangled.remove_prefix(std::from_chars(mangled.data(), mangled.data() + mangled.size(), number).ptr -
                          mangled.data());
    return number;
}

std::string_view readIdentifier(std::string_view& mangled) {
    const unsigned length = readNumber(mangled);
    const std::string_view identifier = mangled.substr(0, length);
    mangled.remove_prefix(identifier.size());
    return identifier;
}

/// 1 unless a vector type follows.
unsigned readLanes(std::string_view& mangled) {
    const unsigned lanes = skipPrefix(mangled, "Dv") ? readNumber(mangled) : 1;
    skipPrefix(mangled, "_");
    return lanes;
}

bool startsWithOneOf(std::string_view text, std::string_view letters) {
    return text.find_first_of(letters) == 0;
}

/// For example, "PU3AS1VU7_Atomici" is `global volatile _Atomic int*`, and gives 4 and 'i'.
std::pair<unsigned, char> pointeeOf(std::string_view mangled) {
    if (!skipPrefix(mangled, "P"))
        return {};
    while (startsWithOneOf(mangled, "UrVK")) { // qualifiers
        if (skipPrefix(mangled, "U"))
            readIdentifier(mangled);
        else
            mangled.remove_prefix(1);
    }
    const unsigned lanes = readLanes(mangled);
    const unsigned size = startsWithOneOf(mangled, "cah")                               ? 1
                          : startsWithOneOf(mangled, "st") || mangled.starts_with("Dh") ? 2
                          : startsWithOneOf(mangled, "ijf")                             ? 4
                          : startsWithOneOf(mangled, "lmd")                             ? 8
                                                                                        : 0;
    return {size * (lanes == 3 ? 4 : lanes), size == 0 ? '\0' : mangled.front()};
}

} // namespace

bool isOpenClObject(Value value) {
    if (LLVMIsAArgument(value) == nullptr)
        return Builtin(value).name == "__translate_sampler_initializer";
    Value function = LLVMGetParamParent(value);
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    const std::vector<Value> parameters = listOf(function, LLVMGetFirstParam, LLVMGetNextParam);
    const std::size_t index = std::ranges::find(parameters, value) - parameters.begin();
    std::size_t count = 0;
    const auto metadata = owned(LLVMGlobalCopyAllMetadata(function, &count), LLVMDisposeValueMetadataEntries);
    const auto describedBy = [&](std::string_view kind) -> std::string_view { // empty unless it is a kernel
        for (unsigned i = 0; i < count; ++i) {
            if (LLVMValueMetadataEntriesGetKind(metadata.get(), i) !=
                LLVMGetMDKindIDInContext(context, kind.data(), kind.size()))
                continue;
            Value list = LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(metadata.get(), i));
            unsigned length = 0;
            const char* text = LLVMGetMDString(LLVMGetOperand(list, index), &length);
            return {text, length};
        }
        return {};
    };
    const std::string_view type = describedBy("kernel_arg_base_type");
    return (type.starts_with("image") && type.ends_with("_t")) || type == "sampler_t" ||
           describedBy("kernel_arg_type_qual") == "pipe";
}

std::vector<Value> usersOf(Value value) {
    std::vector<Value> users;
    std::ranges::transform(listOf(value, LLVMGetFirstUse, LLVMGetNextUse), std::back_inserter(users), LLVMGetUser);
    return users;
}

bool hasEffect(Value instruction) {
    const LLVMOpcode opcode = opcodeOf(instruction);
    if (isA(LLVMTypeOf(instruction), LLVMVoidTypeKind) || opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg)
        return true;
    if (opcode != LLVMCall)
        return false;
    const std::string_view name = Builtin(instruction).name;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(instruction) && !name.starts_with("vload"); ++i) {
        if (isPointer(LLVMGetOperand(instruction, i)) && !isOpenClObject(LLVMGetOperand(instruction, i)))
            return true;
    }
    return name.empty() || (name.find("_group_") != std::string_view::npos && !name.starts_with("get_"));
}

Builtin::Builtin(Value call) {
    Value function = opcodeOf(call) == LLVMCall ? LLVMIsAFunction(LLVMGetCalledValue(call)) : nullptr;
    if (function == nullptr || LLVMCountBasicBlocks(function) != 0)
        return;
    name = nameOf(function);
    std::string_view rest = name;
    isOverloaded = skipPrefix(rest, "_Z");
    if (!isOverloaded)
        return;
    name = readIdentifier(rest);
    std::tie(pointeeSize, pointee) = pointeeOf(rest);
    readLanes(rest);
    isSigned = startsWithOneOf(rest, "casil");
}

} // namespace jcl::compiler
