#include <jcl/compiler/kernel/Ir.h>

#include <charconv>

namespace jcl::compiler {

Builtin::Builtin(Value call) {
    Value function = opcodeOf(call) == LLVMCall ? LLVMIsAFunction(LLVMGetCalledValue(call)) : nullptr;
    if (function == nullptr || LLVMCountBasicBlocks(function) != 0)
        return;
    name = nameOf(function);
    isOverloaded = name.starts_with("_Z");
    if (!isOverloaded)
        return;
    std::size_t length = 0;
    std::string_view rest(std::from_chars(name.data() + 2, name.data() + name.size(), length).ptr,
                          name.data() + name.size());
    name = rest.substr(0, length);
    rest.remove_prefix(name.size());
    if (rest.starts_with("Dv"))
        rest.remove_prefix(rest.find('_') + 1);
    isSigned = !rest.empty() && std::string_view("casil").find(rest.front()) != std::string_view::npos;
}

} // namespace jcl::compiler
