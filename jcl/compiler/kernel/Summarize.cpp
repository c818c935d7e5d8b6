#include <jcl/compiler/kernel/Summarize.h>

#include <jcl/Error.h>
#include <jcl/compiler/Clang.h>
#include <jcl/compiler/kernel/Accesses.h>
#include <jcl/compiler/kernel/AtomicResults.h>
#include <jcl/source/Options.h>
#include <jcl/system/ChildProcess.h>
#include <kernels/Embedded.h>

#include <Poco/String.h>
#include <fmt/format.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>

#include <algorithm>
#include <iostream>
#include <sstream>

namespace jcl::compiler {
namespace {

std::vector<std::string> argumentsFor(const std::string& options, std::initializer_list<std::string> more) {
    std::vector<std::string> arguments{"-x", "cl", "--target=spir64", "-cl-std=CL1.2", "-D__OPENCL_VERSION__=120",
                                       "-w"};
    arguments.insert(arguments.end(), lenientFlags.begin(), lenientFlags.end());
    for (const std::string& option : source::Options(options).forCompiler) {
        if (option.starts_with("-cl-std=CL") || option == "-cl-single-precision-constant")
            arguments.push_back(option);
    }
    arguments.insert(arguments.end(), more);
    arguments.insert(arguments.end(), {"-o", "-", "-"});
    return arguments;
}

/// Marks the function and its callees `alwaysinline`, except those that are recursive or would grow too large. Returns
/// its number of instructions after inlining.
std::uint64_t markForInlining(Value function, std::map<Value, std::uint64_t>& sizes) {
    constexpr std::uint64_t maxInstructions = 100000;
    if (const auto [known, isNew] = sizes.try_emplace(function, maxInstructions); !isNew)
        return known->second;
    std::uint64_t size = 0;
    for (Block block : listOf(function, LLVMGetFirstBasicBlock, LLVMGetNextBasicBlock)) {
        for (Value instruction : instructionsOf(block)) {
            Value called =
                opcodeOf(instruction) == LLVMCall ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : nullptr;
            size = std::min(size + 1 + (called != nullptr ? markForInlining(called, sizes) : 0), maxInstructions);
        }
    }
    const auto kindOf = [](std::string_view name) { return LLVMGetEnumAttributeKindForName(name.data(), name.size()); };
    if (size == maxInstructions) { // it stays a call, whose offsets are unknown
        LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kindOf("alwaysinline"));
    } else if (size > 0) {
        LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kindOf("noinline"));
        LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kindOf("optnone"));
        LLVMAddAttributeAtIndex(
            function, LLVMAttributeFunctionIndex,
            LLVMCreateEnumAttribute(LLVMGetTypeContext(LLVMTypeOf(function)), kindOf("alwaysinline"), 0));
    }
    return sizes[function] = size;
}

bool isReductionFunction(Value function) {
    const std::vector<Value> parameters = listOf(function, LLVMGetFirstParam, LLVMGetNextParam);
    return std::ranges::any_of(parameters,
                               [](Value one) { return isPointer(one) && spaceOf(one) == ReductionObjectSpace; }) &&
           bitsOf(LLVMTypeOf(parameters.front())) != 0;
}

access::Summary summarizeBitcode(const std::string& bitcode) {
    const auto context = owned(LLVMContextCreate(), LLVMContextDispose);
    const auto buffer =
        owned(LLVMCreateMemoryBufferWithMemoryRange(bitcode.data(), bitcode.size(), "", 0), LLVMDisposeMemoryBuffer);
    LLVMModuleRef module = nullptr;
    if (LLVMParseBitcodeInContext2(context.get(), buffer.get(), &module) != 0)
        throw Error("LLVM cannot read what Clang has made");

    access::Summary summary;
    std::vector<Value> entries;
    std::map<Value, std::uint64_t> sizes;
    for (Value function : listOf(module, LLVMGetFirstFunction, LLVMGetNextFunction)) {
        if (LLVMCountBasicBlocks(function) == 0 ||
            (LLVMGetFunctionCallConv(function) != LLVMSPIRKERNELCallConv && !isReductionFunction(function)))
            continue;
        LLVMSetLinkage(function, LLVMExternalLinkage);
        markForInlining(function, sizes);
        entries.push_back(function);
    }
    const auto options = owned(LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
    if (LLVMRunPasses(module, "function(sroa),always-inline,function(sroa)", nullptr, options.get()) != nullptr)
        throw Error("LLVM lacks a pass");
    summary.kernels.reserve(entries.size());
    for (Value function : entries) {
        summary.kernels.push_back(summarizeKernel(function, isReductionFunction(function)));
        if (!isReductionFunction(function))
            std::ranges::copy(resultUsesOf(function), std::back_inserter(summary.resultUses));
    }
    return summary;
}

} // namespace

protocol::Macros clangMacros(const std::string& options) {
    protocol::Macros macros;
    std::istringstream lines(runClang(argumentsFor(options, {"-E", "-dM"})).value_or(""));
    for (std::string directive, name, body; lines >> directive >> name && std::getline(lines, body);) {
        const std::string word = name.substr(0, name.find('('));
        macros[word] = word == name ? Poco::trim(body) : word;
    }
    return macros;
}

access::Summary summarize(const std::string& text, const std::string& options, const source::LineMap& lines) {
    if (options.find("-cl-opt-disable") != std::string::npos)
        return {{}, {0, "its program is built with -cl-opt-disable, and may then load what it does not use"}};

    // No optimization passes: they assume that undefined behaviour, such as signed overflow, never happens.
    auto arguments = argumentsFor(options, {"-c", "-emit-llvm", "-O1", "-gline-tables-only", "-fno-discard-value-names",
                                            "-femit-all-decls", "-Xclang", "-disable-llvm-passes", "-Xclang",
                                            "-disable-lifetime-markers"});
    if (LLVM_VERSION_MAJOR == 15) // where the default is the distribution's choice
        arguments.insert(arguments.begin(), {"-Xclang", "-opaque-pointers"});
    if (LLVM_VERSION_MAJOR >= 17) // they would be those of the preprocessed text
        arguments.insert(arguments.begin(), "-fno-diagnostics-show-line-numbers");
    // With opaque pointers, only its address space can tell a reduction object from another pointer.
    const std::string prelude =
        fmt::format("{}\n#define jcl_object(TYPE) __attribute__((address_space({}))) struct jcl_slots*",
                    kernels::source("summary"), unsigned{ReductionObjectSpace});
    const system::CapturedErrors errors;
    const auto bitcode =
        runClang(arguments, fmt::format("{}\n#line 1 \"program\"\n{}", prelude, text), errors.descriptor());
    std::cerr << lines.translate(errors.text());
    return bitcode ? summarizeBitcode(*bitcode) : access::Summary{{}, {0, "Clang does not compile its program"}};
}

} // namespace jcl::compiler
