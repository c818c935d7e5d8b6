#pragma once

#include <jcl/access/Summary.h>
#include <jcl/compiler/loop/Outliner.h>
#include <jcl/compiler/loop/Uses.h>
#include <jcl/compiler/loop/Writer.h>

namespace jcl::compiler {

/// Brings the variables that a target region takes from outside into its kernel: as items of the directive, parameters,
/// and text before and after the body.
class Captures {
public:
    /// The arguments must outlive this object.
    Captures(const Pragma& pragma, const FileScope& file, const Uses& uses, Preamble& preamble, Outlined& outlined)
        : _pragma(pragma), _file(file), _uses(uses), _preamble(preamble), _outlined(outlined) {}

    /// These capture the variable as if a `map` or a `private` clause named it.
    void addMapped(const AstNode& variable) { addPointer(variable); }
    void addPrivate(const AstNode& variable);
    /// Captures every used variable that has no binding yet.
    void addAll();
    /// Call it before the body is written.
    void declarePrivates(Writer& writer);
    /// Call it after the body is written. A reduced array of doubles that only gets floats becomes an object of floats.
    void narrowSums();
    /// Notes which pointers are written through, and gives the summary's buffers the user's names. Rejects a write
    /// where each thread should have its own copy.
    void noteWrites(access::KernelSummary& kernel) const;

    std::map<AstNode, Binding> bindings;
    std::vector<std::string> parameters;
    std::string prologue;
    std::string epilogue;
    bool reduces = false;

private:
    bool addMember(const AstNode& use);
    void add(const AstNode& use);
    void checkCarried(const AstNode& use) const;
    void addValue(const AstNode& use);
    std::string storedAs(CXType type, const std::string& name, const AstNode& use);
    void addBuffer(const offload::Item& item, const std::string& addresses, const std::string& name);
    Binding typed(const AstNode& use, CXType type, bool points, const std::string& name);
    void addPointer(const AstNode& use);
    void addRows(const AstNode& use);
    void addReduction(const AstNode& use, const Pragma::Entry& entry);

    const Pragma& _pragma;
    const FileScope& _file;
    const Uses& _uses;
    Preamble& _preamble;
    Outlined& _outlined;
    std::vector<AstNode> _privates;
    std::map<std::string, Binding> _members;       // by their spellings
    std::map<std::string, std::size_t> _buffers;   // the items, by their parameters' names
    std::map<std::string, AstNode> _readOnly;      // the firstprivate arrays and structs that threads share, by name
    std::map<std::string, std::size_t> _arraySums; // the objects that sum doubles, with their parameters
};

} // namespace jcl::compiler
