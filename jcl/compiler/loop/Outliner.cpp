#include <jcl/compiler/loop/Outliner.h>

#include <jcl/compiler/kernel/Summarize.h>
#include <jcl/compiler/loop/Bounds.h>
#include <jcl/compiler/loop/Captures.h>

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace jcl::compiler {
namespace {

using offload::Item;

std::string withoutLineMarks(const std::string& text) {
    std::istringstream lines(text);
    std::string kept;
    for (std::string line; std::getline(lines, line);)
        kept += line.starts_with("#line ") ? "" : line + "\n";
    return kept;
}

/// The first routine by which the region asks for its threads or teams. Empty if it does not.
std::string threadQueryIn(const AstNode& statement) {
    for (const AstNode& node : statement.subtreeWithCallees()) {
        if (node.is(CXCursor_CallExpr) && asksForThreads(node.name()))
            return node.name();
    }
    return {};
}

/// Writes a region in one of three ways: a work-item for each iteration, one for each chunk of iterations, or one for
/// the whole statement. The last is a team of one thread, which OpenMP always allows.
class Outliner {
public:
    Outliner(const AstNode& statement, const Pragma& pragma, const FileScope& file, Outlined& outlined)
        : _statement(statement), _pragma(pragma), _file(file), _outlined(outlined), _query(threadQueryIn(statement)),
          _chunk(_query.empty() ? pragma.threads.chunk(pragma.words) : "0"),
          _nest(statement, _chunk == "0" ? 0 : pragma.collapse), _preamble{.singleThreaded = _chunk == "0"},
          _uses(_nest.body, directivesIn(_nest.body, pragma.end, _preamble.singleThreaded)),
          _captures(pragma, file, _uses, _preamble, outlined) {}

    std::string write() {
        addLevels();
        _captures.addAll();
        Writer writer(_preamble, _nest.body, _captures.bindings, _uses.directives());
        _captures.declarePrivates(writer);
        const std::string body = "do {\n" + writer.statement(_nest.body) + "} while (0);\n";
        _captures.narrowSums();
        _outlined.warning = warning();
        const bool reduces = _captures.reduces;
        const std::string work = isChunked() ? _captures.prologue + chunkOf(body)
                                             : counters(reduces ? "index" : "") + _captures.prologue + body;
        std::vector<std::string> parameters = _captures.parameters;
        if (reduces)
            parameters.insert(parameters.begin(), "size_t index");
        return fmt::format("{}{}{}{}{}void {}({}) {{\n{}{}}}\n",
                           _preamble.types.usesDoubles() ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "",
                           _preamble.usesLongAtomics ? "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
                                                     : "",
                           _preamble.types.definitions(), _preamble.text, reduces ? "" : "kernel ",
                           _outlined.directive.kernel(), fmt::join(parameters, ", "), work, _captures.epilogue);
    }

    void noteWrites(access::KernelSummary& kernel) const { _captures.noteWrites(kernel); }

private:
    [[nodiscard]] bool isChunked() const { return _chunk != "0" && _chunk != "1"; }

    [[nodiscard]] std::string warning() const {
        if (!_query.empty() && _pragma.threads.chunk(_pragma.words) != "0")
            return fmt::format("one thread runs this loop, since it calls '{}'", _query);
        if (!_preamble.singleThreaded || _pragma.hasLoop())
            return {};
        const auto within = [this](const char* word) {
            return std::ranges::any_of(_uses.directives(),
                                       [&](const InnerDirective& inner) { return inner.line.has(word); });
        };
        if (within("for") || within("distribute") || within("loop"))
            return "one thread runs this region's loops; give each a 'target' of its own to run it in parallel";
        const bool forks = within("parallel") || within("teams") ||
                           (_pragma.words.contains("parallel") && _pragma.threads.count != "1") ||
                           (_pragma.words.contains("teams") && _pragma.threads.teams != "1");
        return forks ? "this region runs once, in one team of one thread, however many it asks for" : "";
    }

    void addLevels() {
        Bounds bounds(_pragma, _file, _outlined.where());
        for (const Nest::Level& level : _nest.levels) {
            _captures.parameters.push_back(
                fmt::format("long first{0}, long step{0}, ulong count{0}", _outlined.bounds.size()));
            _outlined.bounds.push_back(bounds.of(level));
            _outlined.directive.loops.push_back({level.test});
            _captures.bindings[level.variable] = {deviceName(level.variable.name())};
        }
        _outlined.boundsReadDevice = bounds.readDevice();
        if (isChunked()) {
            _outlined.add({.name = "chunk", .role = Item::Role::Chunk}, "0, 0, 0");
            _outlined.bounds.push_back(_chunk);
            _captures.parameters.emplace_back("ulong chunk");
        }
        if (!_pragma.hasLoop())
            return;
        const std::vector<AstNode> counters = countersOf(_statement, _pragma.collapse);
        for (std::size_t i = 0; i < counters.size(); ++i)
            addCounter(counters[i], i < _nest.levels.size());
    }

    /// Whether the program sees the value that the loop leaves in its variable.
    [[nodiscard]] bool isLiveOut(const AstNode& counter) const {
        const bool keeps = _pragma.words.contains("simd") || _pragma.words.contains("loop");
        return keeps && !_statement.contains(counter) && !_pragma.privates.contains(counter.name()) &&
               clang_Cursor_getStorageClass(counter.cursor()) != CX_SC_Register &&
               (_pragma.oneLine || _file.isMapped(counter, _pragma));
    }

    /// The runtime library computes the last value of a parallel loop's variable. Any other counter is the body's own.
    void addCounter(const AstNode& counter, bool isLevel) {
        if (isLevel) {
            _outlined.add({.name = counter.name(), .role = Item::Role::Counter},
                          isLiveOut(counter) ? fmt::format("&{0}, &{0}, &{0} + 1", counter.name()) : "0, 0, 0");
        } else if (isLiveOut(counter) && _preamble.singleThreaded) {
            _captures.addMapped(counter);
        } else if (isLiveOut(counter) && _pragma.words.contains("simd")) {
            _statement.reject(fmt::format("with simd, declare '{}' in its loop", counter.name()));
        } else if (!_statement.contains(counter)) {
            _captures.addPrivate(counter);
        }
    }

    /// Declares the loops' variables. They come from `ordinal`, a variable with the flattened iteration number, which
    /// the code overwrites. If that is empty, they come from the global ids.
    std::string counters(const std::string& ordinal) {
        std::string text;
        for (std::size_t i = _nest.levels.size(); i-- > 0;) {
            const Nest::Level& level = _nest.levels[i];
            const std::string iteration = ordinal.empty()
                                              ? fmt::format("get_global_id({})", _nest.levels.size() - 1 - i)
                                          : i == 0 ? ordinal
                                                   : fmt::format("({} % count{})", ordinal, i);
            const std::optional<std::string> step = level.step ? literalOf(*level.step) : "1";
            text += fmt::format(
                "{} = {} + {} * (long){};\n",
                _preamble.types.declare(level.variable.type(), deviceName(level.variable.name()), _statement),
                literalOf(level.first).value_or(fmt::format("first{}", i)),
                step ? (level.descends ? "-(long)" : "(long)") + *step : fmt::format("step{}", i), iteration);
            text += !ordinal.empty() && i > 0 ? fmt::format("{} /= count{};\n", ordinal, i) : "";
        }
        return text;
    }

    std::string chunkOf(const std::string& body) {
        std::string total = "count0";
        for (std::size_t i = 1; i < _nest.levels.size(); ++i)
            total += fmt::format(" * count{}", i);
        return fmt::format("for (ulong done = 0; done < chunk; ++done) {{\nulong ordinal = {} * chunk + done;\n"
                           "if (ordinal < {}) {{\n{}{}}}\n}}\n",
                           _captures.reduces ? "index" : "get_global_id(0)", total, counters("ordinal"), body);
    }

    const AstNode _statement;
    const Pragma& _pragma;
    const FileScope& _file;
    Outlined& _outlined;
    const std::string _query;
    const std::string _chunk;
    const Nest _nest;
    Preamble _preamble;
    const Uses _uses;
    Captures _captures;
};

} // namespace

std::size_t Outlined::add(const Item& item, const std::string& itsAddresses) {
    directive.items.push_back(item);
    addresses.push_back(itsAddresses);
    return addresses.size() - 1;
}

std::string Outlined::where() const {
    return stringLiteralOf(fmt::format("{}:{}", directive.file, directive.line));
}

void outline(const AstNode& statement, const Pragma& pragma, const FileScope& file, bool contracts,
             Outlined& outlined) {
    Outliner outliner(statement, pragma, file, outlined);
    const std::string text = (contracts ? "" : "#pragma OPENCL FP_CONTRACT OFF\n") + outliner.write();
    offload::Directive& directive = outlined.directive;

    access::Summary summary = summarize(text, "");
    if (summary.kernels.size() != 1)
        statement.reject("OpenCL C does not allow this loop, as said above");
    outliner.noteWrites(summary.kernels.front());
    directive.options = contracts ? "" : "-cl-fp32-correctly-rounded-divide-sqrt";
    directive.source = withoutLineMarks(text);
    directive.summary = access::encoded(summary);
}

} // namespace jcl::compiler
