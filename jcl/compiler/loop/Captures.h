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
    Captures(const Pragma& pragma, const FileScope& file, const Uses& uses, Library& library, Outlined& outlined)
        : _pragma(pragma), _file(file), _uses(uses), _library(library), _outlined(outlined) {}

    /// Takes the variable as if a clause named it.
    void addMapped(const Syntax& variable) { addPointer(variable); }
    void addPrivate(const Syntax& variable);
    /// Takes all that has no binding yet.
    void addAll();
    /// For the writer of the body, before it writes.
    void declarePrivates(Writer& writer);
    /// After it has written.
    void narrowSums();
    /// Notes which pointers are written through, and gives the summary's buffers the user's names. Rejects a write
    /// where each thread should have its own copy.
    void noteWrites(access::KernelSummary& kernel) const;

    std::map<Syntax, Binding> bindings;
    std::vector<std::string> parameters;
    std::string prologue;
    std::string epilogue;
    bool reduces = false;

private:
    bool addMember(const Syntax& use);
    void add(const Syntax& use);
    void checkCarried(const Syntax& use) const;
    void addValue(const Syntax& use);
    std::string storedAs(CXType type, const std::string& name, const Syntax& use);
    void addBuffer(const offload::Item& item, const std::string& places, const std::string& name);
    Binding typed(const Syntax& use, CXType type, bool points, const std::string& name);
    void addPointer(const Syntax& use);
    void addRows(const Syntax& use);
    void addReduction(const Syntax& use, const Pragma::Entry& entry);

    const Pragma& _pragma;
    const FileScope& _file;
    const Uses& _uses;
    Library& _library;
    Outlined& _outlined;
    std::vector<Syntax> _privates;
    std::map<std::string, Binding> _members;       // by their spellings
    std::map<std::string, std::size_t> _buffers;   // the items, by their parameters' names
    std::map<std::string, Syntax> _readOnly;       // the firstprivate arrays and structs that threads share, by name
    std::map<std::string, std::size_t> _arraySums; // the objects that sum doubles, with their parameters
};

} // namespace jcl::compiler
