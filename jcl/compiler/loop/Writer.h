#pragma once

#include <jcl/compiler/loop/Inner.h>
#include <jcl/compiler/loop/Types.h>
#include <jcl/offload/Directive.h>

#include <set>

namespace jcl::compiler {

/// What the generated program has before its kernel: types, functions and constants. A region's writers share it.
struct Preamble {
    struct Function {
        std::string name;
        std::optional<AddressSpace> result; ///< The address space of a pointer result. None while it is being written.
    };

    bool singleThreaded = false; ///< One thread runs the whole region.
    Types types = {};
    std::string text = {};
    /// A copy of a function for each combination of its pointers' address spaces and its arguments' Binding::macro.
    std::map<std::tuple<AstNode, std::vector<AddressSpace>, std::vector<std::string>>, Function> functions = {};
    std::map<AstNode, std::string> tables = {}; ///< Constant variables.
    std::set<std::string> wideObjects = {};     ///< The reduction objects that get values other than floats.
    /// The OpenCL C for each use of a struct member that has a buffer of its own, by the use's begin and end.
    std::map<std::pair<std::size_t, std::size_t>, std::string> members = {};
    std::size_t copies = 0; ///< Counts the private copies that inner directives make, to name them.
    bool usesLongAtomics = false;
};

/// How a variable is written in the body.
struct Binding {
    std::string text;
    AddressSpace space = AddressSpace::Private;     ///< The address space of the variable itself.
    std::optional<AddressSpace> target = {};        ///< The one that a pointer points into, if known.
    std::optional<offload::Combiner> combiner = {}; ///< Set if it is a reduced array.
    std::string firstSlot = {};
    std::vector<std::string> rowSizes = {}; ///< Set for variable-length rows. `text` is then a byte pointer.
    std::string macro = {};                 ///< If the build defines it, it is the variable's value.

    /// Assigns the macro's value within the function. A device's compiler decides on unrolling too early to see a
    /// constant that comes as an argument.
    [[nodiscard]] std::string specialization() const {
        return macro.empty() ? "" : "#ifdef " + macro + "\n" + text + " = " + macro + ";\n#endif\n";
    }
};

/// Writes the body of a loop or a function in OpenCL C, and rejects what would not mean the same there. Each statement
/// has a `#line`.
class Writer {
public:
    Writer(Preamble& preamble, AstNode body, std::map<AstNode, Binding> bindings,
           std::vector<InnerDirective> directives);

    std::string statement(const AstNode& node);
    std::string expression(const AstNode& node);

    /// The address space that a pointer variable points into, inferred from all assignments to it.
    AddressSpace targetOf(const AstNode& variable);

private:
    std::string block(const AstNode& node);
    std::string declaration(const AstNode& variable);
    [[nodiscard]] bool changesOwnElements(const AstNode& body, const AstNode& step) const;
    std::string forLoop(const AstNode& node);
    std::string branching(const AstNode& node);
    std::string operation(const AstNode& node);
    std::string subscript(const AstNode& node);
    std::string variable(const AstNode& node);
    std::string cast(const AstNode& node);

    // In Inner.cpp.
    std::string innerDirective(const InnerDirective& directive);
    std::string privateCopy(const AstNode& use, bool hasValue);
    void checkUpdates(const InnerDirective& directive, const AstNode& array, offload::Combiner combiner);

    // In Atomics.cpp.
    struct Atomic;
    std::string atomic(const InnerDirective& directive);
    Atomic atomicUpdate(const AstNode& node);
    Atomic atomicCapture(const AstNode& node);
    std::string exchange(const Atomic& update);

    // In AddressSpaces.cpp.
    AddressSpace addressSpaceOf(const AstNode& lvalue);
    AddressSpace pointsInto(const AstNode& pointer);
    AddressSpace commonSpaceOf(const std::vector<AstNode>& pointers);

    // In Calls.cpp.
    std::string call(const AstNode& node);
    std::string mathCall(const AstNode& node, std::string name);
    const Preamble::Function& function(const AstNode& node, const AstNode& definition);
    std::string table(const AstNode& variable, const AstNode& user);

    // In Folds.cpp.
    struct Update;
    std::optional<std::string> fold(const AstNode& node);
    [[nodiscard]] const Binding* objectOf(const AstNode& element) const;
    std::optional<Update> updateIn(const AstNode& node);
    std::optional<Update> assignment(const AstNode& slot, const AstNode& value);
    std::optional<Update> minOrMax(const AstNode& slot, const AstNode& condition, const AstNode& value, bool ifTrue);
    bool isSame(const AstNode& one, const AstNode& other);

    Preamble& _preamble;
    const AstNode _body;
    std::map<AstNode, Binding> _bindings;
    std::vector<InnerDirective> _directives; // those not yet written
    std::set<AstNode> _tracing;              // the pointers that targetOf is working on, to end cycles
};

/// The operator's identity element, in OpenCL C.
std::string identityOf(offload::Combiner combiner, Scalar scalar);

/// Whether it is an OpenMP routine that queries threads or teams. Only a region of one thread may call those.
bool asksForThreads(const std::string& function);

/// Whether it may have side effects.
bool hasEffects(const AstNode& expression);

} // namespace jcl::compiler
