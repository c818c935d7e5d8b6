#pragma once

#include <jcl/compiler/loop/Inner.h>
#include <jcl/compiler/loop/Types.h>
#include <jcl/offload/Directive.h>

#include <set>

namespace jcl::compiler {

/// All that a loop needs before its own function.
struct Library {
    struct Function {
        std::string name;
        std::optional<Region> result; ///< Where its result points. None while it is being written.
    };

    bool alone = false; ///< One thread runs the whole region.
    Types types = {};
    std::string text = {};
    /// One for each way that its pointers point, and that macros give its numbers.
    std::map<std::tuple<Syntax, std::vector<Region>, std::vector<std::string>>, Function> functions = {};
    std::map<Syntax, std::string> tables = {}; ///< Constant variables.
    std::set<std::string> wideObjects = {};    ///< Those into which something other than a float is folded.
    /// How the members are written that have buffers of their own, by the begin and the end of each use.
    std::map<std::pair<std::size_t, std::size_t>, std::string> members = {};
    std::size_t copies = 0; ///< That inner directives have made of variables.
    bool usesLongAtomics = false;
};

/// How a variable is written in the body.
struct Binding {
    std::string text;
    Region region = Region::Private;                ///< Of the variable itself.
    std::optional<Region> target = {};              ///< Where a pointer points, if that is given.
    std::optional<offload::Combiner> combiner = {}; ///< Of an array that is a reduction's object.
    std::string firstSlot = {};
    std::vector<std::string> rowSizes = {}; ///< Of an array whose rows vary in size. `text` then points to bytes.
    std::string macro = {};                 ///< Has the variable's value, if it is defined.

    /// Lets a device's compiler know that value in the function itself, or it would give up on unrolling too early.
    [[nodiscard]] std::string fixing() const {
        return macro.empty() ? "" : "#ifdef " + macro + "\n" + text + " = " + macro + ";\n#endif\n";
    }
};

/// Writes the body of a loop or a function in OpenCL C, and rejects what would not mean the same there. Each statement
/// has a `#line`.
class Writer {
public:
    Writer(Library& library, Syntax body, std::map<Syntax, Binding> bindings, std::vector<InnerDirective> directives);

    std::string statement(const Syntax& node);
    std::string expression(const Syntax& node);

    /// Where a pointer variable points, from all that is assigned to it.
    Region targetOf(const Syntax& variable);

private:
    std::string block(const Syntax& node);
    std::string declaration(const Syntax& variable);
    [[nodiscard]] bool changesOwnElements(const Syntax& body, const Syntax& step) const;
    std::string forLoop(const Syntax& node);
    std::string branching(const Syntax& node);
    std::string operation(const Syntax& node);
    std::string subscript(const Syntax& node);
    std::string variable(const Syntax& node);
    std::string cast(const Syntax& node);

    // In Inner.cpp.
    std::string directed(const InnerDirective& directive);
    std::string ownCopy(const Syntax& use, bool hasValue);
    void checkUpdates(const InnerDirective& directive, const Syntax& array, offload::Combiner combiner);

    // In Atomics.cpp.
    struct Atomic;
    std::string atomic(const InnerDirective& directive);
    Atomic atomicUpdate(const Syntax& node);
    Atomic atomicCapture(const Syntax& node);
    std::string exchange(const Atomic& update);

    // In Regions.cpp.
    Region regionOf(const Syntax& lvalue);
    Region pointsInto(const Syntax& pointer);
    Region common(const std::vector<Syntax>& pointers);

    // In Calls.cpp.
    std::string call(const Syntax& node);
    std::string mathCall(const Syntax& node, std::string name);
    const Library::Function& function(const Syntax& node, const Syntax& definition);
    std::string table(const Syntax& variable, const Syntax& user);

    // In Folds.cpp.
    struct Update;
    std::optional<std::string> fold(const Syntax& node);
    [[nodiscard]] const Binding* objectOf(const Syntax& element) const;
    std::optional<Update> updateIn(const Syntax& node);
    std::optional<Update> assignment(const Syntax& slot, const Syntax& value);
    std::optional<Update> extreme(const Syntax& slot, const Syntax& condition, const Syntax& value, bool ifTrue);
    bool isSame(const Syntax& one, const Syntax& other);

    Library& _library;
    const Syntax _body;
    std::map<Syntax, Binding> _bindings;
    std::vector<InnerDirective> _directives; // those not yet written
    std::set<Syntax> _tracing;               // pointers whose targets are being sought
};

/// In OpenCL C.
std::string identityOf(offload::Combiner combiner, Scalar scalar);

/// Whether it is a routine of OpenMP that tells of threads or teams. Only a region of one thread may call those.
bool asksForThreads(const std::string& function);

/// Whether it may change anything.
bool hasEffects(const Syntax& expression);

} // namespace jcl::compiler
