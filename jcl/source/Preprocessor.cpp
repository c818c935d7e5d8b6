#include <jcl/source/Preprocessor.h>

#include <jcl/source/MacroQuery.h>
#include <jcl/source/Options.h>

#include <fmt/core.h>

#include <algorithm>

namespace jcl::source {
namespace {

using protocol::MacroNames;

/// Runs cpp repeatedly, until it has been given every device macro that affects the result.
class Preprocessor {
public:
    Preprocessor(const SourceFiles& sources, const MacroUses& uses, const MacroLookup& lookUp)
        : _sources(&sources), _lookUp(lookUp) {
        MacroNames names = uses.all;
        if (sources.options.find("\\\"") != std::string::npos)
            names.insert(escapedQuotesName);
        ask(names, uses.tested);
    }

    Preprocessed run() {
        constexpr int mostRuns = 32; // a run may reveal a macro that matters only because of the previous run
        for (int runs = 1;; ++runs) {
            const std::string preamble = this->preamble();
            const CppResult result = runCpp(*_sources, preamble);
            if (result.hitLimit || (!learnFrom(result) && !(result.failed && findsFiles(preamble))))
                return finishOutput(result, *_sources, _standIns);
            if (runs == mostRuns)
                return {{}, {}, _sources->name + ": error: too many of its conditions hide one another\n", true};
        }
    }

private:
    /// Looks up the names that are not known yet. Returns whether any of them is defined.
    bool ask(MacroNames names, const MacroNames& tested) {
        std::erase_if(names, [this](const std::string& name) { return _macros.contains(name); });
        bool found = false;
        for (auto& [name, expansion] : names.empty() ? protocol::Macros() : _lookUp(names)) {
            const bool isNumber = expansion && expansion->find_first_not_of("0123456789") == std::string::npos;
            if (expansion && !(isNumber && (tested.contains(name) || name.starts_with("__"))) && !isFeatureTest(name))
                _standIns.insert(name);
            found = found || expansion;
            _macros.emplace(name, std::move(expansion));
        }
        return found;
    }

    /// Returns whether another run would differ.
    bool learnFrom(const CppResult& result) {
        MacroNeeds needs(result);
        std::erase_if(needs.evaluated, [](const std::string& name) { return !isDeviceMacro(name); });
        bool learnt = ask(needs.evaluated, needs.evaluated);
        for (const std::string& name : needs.expanded)
            learnt = _standIns.erase(name) != 0 || learnt;
        return learnt;
    }

    bool findsFiles(const std::string& preamble) {
        if (!_sources->mayLackFiles)
            return false;
        _sources = &_more.emplace(SourceFiles(*_sources));
        if (!collectIncluded(*_more, preamble))
            return false;
        const MacroUses uses(*_more);
        ask(uses.all, uses.tested);
        return true;
    }

    [[nodiscard]] std::string preamble() const {
        std::string text = lineDirective("<device>", 1);
        // The real values of these macros would make each build a different program.
        for (const char* name : {"__DATE__", "__TIME__", "__TIMESTAMP__", "__BASE_FILE__", "__FILE_NAME__"})
            text += fmt::format("#undef {0}\n#define {0} {0}\n", name);
        text += "#define __builtin_LINE() __LINE__\n"; // the device's compiler counts other lines
        for (const auto& [name, expansion] : _macros) {
            text += fmt::format("#undef {}\n", name);
            if (expansion && name == "__has_warning") // whose operand is no word
                text += "#define __has_warning(x) 0\n";
            else if (expansion && isFeatureTest(name))
                text += fmt::format("#define {}(x) {}##x\n", name, featureName(name, ""));
            else if (expansion)
                text += fmt::format("#define {} {}\n", name, _standIns.contains(name) ? standInFor(name) : *expansion);
        }
        const auto quotes = _macros.find(escapedQuotesName);
        return text + lineDirective("<options>", 1) +
               Options(_sources->options, quotes != _macros.end() && quotes->second).definitions;
    }

    const SourceFiles* _sources;
    std::optional<SourceFiles> _more; // with the files that this device's macros have led to
    const MacroLookup& _lookUp;
    protocol::Macros _macros;
    MacroNames _standIns;
};

/// Whether the preprocessor would only remove comments.
bool isPlain(const SourceFiles& sources) {
    const auto has = [&](const char* text) { return sources.text.find(text) != std::string::npos; };
    return Options(sources.options).definitions.empty() &&
           std::ranges::none_of(std::array{"#", "%:", "??", "\\", "_Pragma", "_LINE", "__COUNTER__"}, has);
}

} // namespace

Preprocessed preprocess(const SourceFiles& sources, const MacroLookup& lookUp) {
    const MacroUses uses(sources);
    if (uses.all.empty() && isPlain(sources))
        return {sources.text, {{{1, sources.name, 1}}}};
    return Preprocessor(sources, uses, lookUp).run();
}

Preprocessed preprocessGenerated(const Preprocessed& generated, const std::string& options, const MacroLookup& lookUp) {
    const SourceFiles sources =
        withLines("<generated>", generated.text, Options(options).compilerText(), generated.lines);
    return Preprocessor(sources, MacroUses(sources, false), lookUp).run();
}

} // namespace jcl::source
