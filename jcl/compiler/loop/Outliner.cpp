#include <jcl/compiler/loop/Outliner.h>

#include <jcl/compiler/kernel/Summarize.h>
#include <jcl/compiler/loop/Nest.h>
#include <jcl/compiler/loop/Writer.h>

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace jcl::compiler {
namespace {

using offload::Combiner;
using offload::Item;

std::string identityOf(Combiner combiner, Scalar scalar) {
    constexpr std::array least{"",  "CHAR_MIN", "0", "SHRT_MIN", "0",         "INT_MIN",
                               "0", "LONG_MIN", "0", "",         "-INFINITY", "-INFINITY"};
    constexpr std::array most{"",         "CHAR_MAX", "UCHAR_MAX", "SHRT_MAX", "USHRT_MAX", "INT_MAX",
                              "UINT_MAX", "LONG_MAX", "ULONG_MAX", "",         "INFINITY",  "INFINITY"};
    if (combiner == Combiner::Min || combiner == Combiner::Max)
        return (combiner == Combiner::Min ? most : least).at(static_cast<std::size_t>(scalar));
    return combiner == Combiner::BitAnd ? "-1" : combiner == Combiner::Product || combiner == Combiner::And ? "1" : "0";
}

std::string withoutLineMarks(const std::string& text) {
    std::istringstream lines(text);
    std::string kept;
    for (std::string line; std::getline(lines, line);)
        kept += line.starts_with("#line ") ? "" : line + "\n";
    return kept;
}

std::string parameterFor(std::size_t item) {
    return "item" + std::to_string(item);
}

class Outliner {
public:
    Outliner(const Syntax& loop, const Pragma& pragma, Outlined& outlined)
        : _loop(loop), _pragma(pragma), _outlined(outlined), _nest(loop, pragma.collapse), _nodes(_nest.body.all()) {}

    std::string write() {
        for (const Nest::Level& level : _nest.levels)
            addLevel(level);
        for (const Syntax& node : _nodes) {
            if (node.is(CXCursor_DeclRefExpr) &&
                (node.declaration().is(CXCursor_VarDecl) || node.declaration().is(CXCursor_ParmDecl)) &&
                !_nest.body.contains(node.declaration()) && !_bindings.contains(node.declaration()))
                capture(node);
        }
        Writer writer(_library, _nest.body, _bindings);
        for (const Syntax& use : _privates) {
            const Syntax variable = use.declaration();
            const bool points = isPointer(variable);
            _prologue += (points ? _library.types.declarePointer(elementOf(variable.type()), deviceName(use.name()),
                                                                 use, writer.targetOf(variable))
                                 : _library.types.declare(variable.type(), deviceName(use.name()), use)) +
                         ";\n";
        }
        const std::string body = writer.statement(_nest.body);
        for (const auto& [object, parameter] : _arraySums) {
            if (!_library.wideObjects.contains(object)) // a GPU adds floats faster, and exactly
                _parameters[parameter].replace(0, _parameters[parameter].find(')'), "jcl_object(float");
        }
        const std::string counters = this->counters();
        return fmt::format("{}{}{}{}void {}({}{}) {{\n{}{}do {{\n{}}} while (0);\n{}}}\n",
                           _library.types.usesDoubles() ? "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n" : "",
                           _library.types.definitions(), _library.text, _reduces ? "" : "kernel ",
                           _outlined.directive.kernel(), _reduces ? "size_t index, " : "", fmt::join(_parameters, ", "),
                           counters, _prologue, body, _epilogue);
    }

    /// Notes which pointers are written through, and rejects that where each thread should have its own copy.
    void noteWrites(const access::KernelSummary& kernel) const {
        for (Item& item : _outlined.directive.items) {
            const auto writes = [&](const access::Access& access) {
                return kernel.parameters[access.parameter].name == item.name + "_data" &&
                       access.kind != access::Access::Kind::Read;
            };
            item.written = item.role == Item::Role::Pointer &&
                           (!kernel.doubt.reason.empty() || std::ranges::any_of(kernel.accesses, writes));
            if (item.written && _copied.contains(item.name))
                _copied.at(item.name).reject(fmt::format(
                    "'{}' is a firstprivate array or struct that the loop changes; declare a copy in the loop",
                    item.name));
        }
    }

private:
    static bool isPointer(const Syntax& variable) {
        return variable.type().kind == CXType_Pointer || (isArray(variable.type()) && variable.is(CXCursor_ParmDecl));
    }

    void addLevel(const Nest::Level& level) {
        if (_pragma.simd && !_loop.contains(level.variable))
            _loop.reject("with simd, declare the loop's variable in the loop");
        _parameters.push_back(fmt::format("long first{0}, long step{0}, ulong count{0}", _outlined.bounds.size()));
        _outlined.bounds.push_back(level.bounds());
        std::ranges::copy(level.elementsRead(), std::back_inserter(_outlined.elementsRead));
        _outlined.directive.loops.push_back({level.test});
        _bindings[level.variable] = {deviceName(level.variable.name())};
    }

    std::string counters() {
        std::string text;
        for (std::size_t i = _nest.levels.size(); i-- > 0;) {
            const Nest::Level& level = _nest.levels[i];
            const std::string round = !_reduces ? fmt::format("get_global_id({})", _nest.levels.size() - 1 - i)
                                      : i == 0  ? "index"
                                                : fmt::format("(index % count{})", i);
            const std::optional<std::string> step = level.step ? literalOf(*level.step) : "1";
            text +=
                fmt::format("{} = {} + {} * (long){};\n",
                            _library.types.declare(level.variable.type(), deviceName(level.variable.name()), _loop),
                            literalOf(level.first).value_or(fmt::format("first{}", i)),
                            step ? (level.descends ? "-(long)" : "(long)") + *step : fmt::format("step{}", i), round);
            text += _reduces && i > 0 ? fmt::format("index /= count{};\n", i) : "";
        }
        return text;
    }

    std::size_t addItem(const Item& item, const std::string& places) {
        _outlined.directive.items.push_back(item);
        _outlined.places.push_back(places);
        return _outlined.places.size() - 1;
    }

    /// `use` is the first place at which the body names a variable from outside it.
    void capture(const Syntax& use) {
        const Syntax variable = use.declaration();
        const std::string name = use.name();
        const auto listed = [&](const std::vector<std::string>& names) { return std::ranges::count(names, name) != 0; };
        const Pragma::Entry* mapped = _pragma.find(name, Item::Role::Map);
        const bool isNumber = scalarOf(variable.type()) != Scalar::Opaque;
        const bool onDevice = clang_Cursor_hasVarDeclGlobalStorage(variable.cursor()) != 0 &&
                              _nest.body.changeOf(variable) &&
                              std::ranges::count(pragmasIn(use.unit().text()), "declare", &PragmaLine::first) != 0;
        const bool copied = isPointer(variable) || (isNumber && mapped == nullptr && !onDevice);
        if (const Pragma::Entry* reduced = _pragma.find(name, Item::Role::Reduction))
            return addReduction(use, *reduced);
        if (listed(_pragma.privates) || (copied && isTemporary(use))) {
            _bindings[variable] = {deviceName(name)};
            _privates.push_back(use);
        } else if (clang_Cursor_getStorageClass(variable.cursor()) == CX_SC_Register && !isPointer(variable)) {
            use.reject(fmt::format("jclc needs the address of '{}'; declare it without 'register'", name));
        } else if (isNumber && copied) {
            addValue(use);
        } else {
            if (!isPointer(variable) && listed(_pragma.firstPrivates))
                _copied.emplace(name, use);
            addPointer(use);
        }
    }

    /// Whether each iteration gives it a value before it reads it, as far as the text plainly shows. One that is only
    /// given a value first starts with the program's. Any other change would pass from one iteration to another.
    [[nodiscard]] bool isTemporary(const Syntax& use) const {
        const Syntax variable = use.declaration();
        const std::optional<Syntax> change = _nest.body.changeOf(variable);
        const auto namesIt = [&](const Syntax& part) { return part.is(CXCursor_DeclRefExpr) && part.names(variable); };
        if (!change || (change->op() == "&" && clang_isConstQualifiedType(variable.type()) != 0))
            return false;
        if (change->op() != "=" || !change->child(0).contains(use) ||
            std::ranges::any_of(change->child(1).all(), namesIt))
            change->reject(fmt::format("'{}' carries a value from one iteration to another; name it in a reduction, or "
                                       "declare it in the loop",
                                       use.name()));
        Syntax scope = _nest.body; // within which the assignment surely comes first
        for (const Syntax& node : _nodes) {
            const std::vector<Syntax> parts = node.contains(*change) ? node.children() : std::vector<Syntax>();
            const bool sequence = node.is(CXCursor_CompoundStmt) || node.op() == "," || node.op() == "=";
            if (node.is(CXCursor_SwitchStmt) && node.contains(*change))
                return false;
            for (std::size_t i = node.is(CXCursor_ForStmt) && !parts.empty() && !node.clauses()[0] ? 0 : 1;
                 i < parts.size() && !sequence; ++i)
                scope = parts[i].contains(*change) ? parts[i] : scope;
        }
        return std::ranges::all_of(_nodes, [&](const Syntax& node) { return !namesIt(node) || scope.contains(node); });
    }

    void addValue(const Syntax& use) {
        const Syntax variable = use.declaration();
        const std::string name = deviceName(use.name());
        const bool steers = !_nest.body.changeOf(variable) && std::ranges::any_of(_nodes, [&](const Syntax& node) {
            const bool calls = node.is(CXCursor_CallExpr) && node.declaration().definition();
            const std::optional<Syntax> part = node.is(CXCursor_ForStmt) ? node.clauses()[1]
                                               : calls                   ? std::optional(node)
                                                                         : std::nullopt;
            return part && std::ranges::any_of(part->all(), [&](const Syntax& one) { return one.names(variable); });
        });
        const Item item{.name = use.name(),
                        .role = Item::Role::Value,
                        .scalar = scalarOf(variable.type()),
                        .fixable = steers && !isFloating(variable.type())};
        const std::size_t index = addItem(item, fmt::format("&{0}, &{0}, &{0} + 1", use.name()));
        _parameters.push_back(storedAs(variable.type(), parameterFor(index), use));
        _bindings[variable] = {.text = name, .macro = item.fixable ? offload::macroFor(index) : ""};
        _prologue += fmt::format("{} = {};\n{}", _library.types.declare(variable.type(), name, use),
                                 parameterFor(index), _bindings[variable].fixing());
    }

    /// A kernel takes no bool.
    std::string storedAs(CXType type, const std::string& name, const Syntax& use) {
        return type.kind == CXType_Bool ? "uchar " + name : _library.types.declare(type, name, use);
    }

    void addPointer(const Syntax& use) {
        const Syntax variable = use.declaration();
        const std::string name = deviceName(use.name());
        const Pragma::Entry* mapped = _pragma.find(use.name(), Item::Role::Map);
        const bool points = isPointer(variable);
        const bool indexed = isAddress(variable.type());
        if (points && mapped != nullptr && !mapped->isSection)
            use.reject(fmt::format("'{0}' is a pointer, so its map needs a section, such as {0}[0:COUNT]", use.name()));
        const bool sized = !points && mapped == nullptr && variable.type().kind != CXType_IncompleteArray;
        const std::size_t index = addItem({.name = use.name(), .role = Item::Role::Pointer, .fixable = true},
                                          fmt::format(fmt::runtime(sized    ? "&{0}, &{0}, &{0} + 1"
                                                                   : points ? "{0}, {0}, {0}"
                                                                            : "&{0}, &{0}, &{0}"),
                                                      use.name()));
        const CXType pointee = indexed ? elementOf(variable.type()) : variable.type();
        _parameters.push_back(fmt::format("global uchar* {0}data, long {0}shift", name));
        // The mask changes nothing. It shows a GPU's compiler which loads may be joined.
        _prologue += fmt::format("global uchar* {0}base = {0}data + {0}shift;\n#if defined({1}) && !defined(JCL_CPU)\n"
                                 "{0}base = (global uchar*)((ulong){0}base & -{2}UL) + {1};\n#endif\n",
                                 name, offload::macroFor(index), Item::vectorBytes);
        if (isOfVaryingSize(pointee))
            return addRows(use);
        _prologue +=
            fmt::format("{} = ({}){}base;\n", _library.types.declarePointer(pointee, name, use, Region::Global),
                        _library.types.declarePointer(pointee, {}, use, Region::Global), name);
        _bindings[variable] = {indexed ? name : "(*" + name + ")", points ? Region::Private : Region::Global,
                               points ? std::optional(Region::Global) : std::nullopt};
    }

    /// An array of arrays whose lengths are known only as the program runs.
    void addRows(const Syntax& use) {
        Binding binding{deviceName(use.name()) + "base", Region::Global, Region::Global};
        std::string rows = use.name();
        for (CXType row = elementOf(use.declaration().type()); isOfVaryingSize(row);
             row = elementOf(row), rows += "[0]") {
            binding.rowSizes.push_back(parameterFor(
                addItem({.name = use.name(), .role = Item::Role::Size}, fmt::format("{0}, {0}, {0} + 1", rows))));
            _parameters.push_back("long " + binding.rowSizes.back());
        }
        _bindings[use.declaration()] = binding;
    }

    void addReduction(const Syntax& use, const Pragma::Entry& entry) {
        const Syntax variable = use.declaration();
        const std::string name = deviceName(use.name());
        CXType type = variable.type();
        for (bool outermost = true; outermost ? isAddress(type) : type.kind == CXType_ConstantArray; outermost = false)
            type = elementOf(type);
        Item item = entry.item;
        item.scalar = scalarOf(type);
        item.fixable = isAddress(variable.type());
        if (item.scalar == Scalar::Opaque || (type.kind == CXType_Bool && item.combiner <= Combiner::Product))
            use.reject(
                fmt::format("jclc cannot reduce '{}', which holds {}", use.name(), taken(clang_getTypeSpelling(type))));
        if (_pragma.nested && !isAddress(variable.type()) && _pragma.find(use.name(), Item::Role::Map) == nullptr)
            use.reject(fmt::format("the result of '{0}' would stay on the device; add map({0}) to the target directive",
                                   use.name()));
        const std::size_t index = addItem(item, entry.places);
        const std::string slot = storedAs(type, {}, use);
        _parameters.push_back(fmt::format("jcl_object({0}) {1}object, long {1}first", slot, name));
        _reduces = true;
        if (constexpr std::array signs{"&", "|", "^", "&&", "||"}; item.combiner >= Combiner::BitAnd)
            _library.text +=
                fmt::format("{0}{1}({0}a, {0}b) {{ return a {2} b; }}\n", slot, offload::combinerFor(index),
                            signs.at(static_cast<int>(item.combiner) - static_cast<int>(Combiner::BitAnd)));
        if (isAddress(variable.type())) {
            _prologue += Binding{.text = name + "first", .macro = offload::macroFor(index)}.fixing();
            if (item.combiner == Combiner::Sum && item.scalar == Scalar::Double)
                _arraySums.emplace(name + "object", _parameters.size() - 1);
            _bindings[variable] = {name + "object", Region::Private, Region::Private, item.combiner, name + "first"};
            return;
        }
        _bindings[variable] = {name};
        _prologue +=
            fmt::format("{} = {};\n", _library.types.declare(type, name, use), identityOf(item.combiner, item.scalar));
        _epilogue += fmt::format("jcl_fold({0}object, 0, {0});\n", name);
    }

    const Syntax _loop;
    const Pragma& _pragma;
    Outlined& _outlined;
    const Nest _nest;
    const std::vector<Syntax> _nodes; // of the body
    Library _library;
    std::map<Syntax, Binding> _bindings;
    std::vector<Syntax> _privates;
    std::map<std::string, Syntax> _copied; // by name
    std::vector<std::string> _parameters;
    std::map<std::string, std::size_t> _arraySums; // the objects that sum doubles, with their parameters
    std::string _prologue;
    std::string _epilogue;
    bool _reduces = false;
};

} // namespace

void outline(const Syntax& loop, const Pragma& pragma, bool contracts, Outlined& outlined) {
    Outliner outliner(loop, pragma, outlined);
    const std::string text = (contracts ? "" : "#pragma OPENCL FP_CONTRACT OFF\n") + outliner.write();
    offload::Directive& directive = outlined.directive;

    access::Summary summary = summarize(text, "");
    if (summary.kernels.size() != 1)
        loop.reject("OpenCL C does not allow this loop, as said above");
    outliner.noteWrites(summary.kernels.front());
    directive.options = contracts ? "" : "-cl-fp32-correctly-rounded-divide-sqrt";
    directive.source = withoutLineMarks(text);
    for (access::KernelSummary::Parameter& parameter : summary.kernels.front().parameters) // as the user knows them
        parameter.name =
            parameter.name.substr(0, parameter.isBuffer ? parameter.name.rfind("_data") : std::string::npos);
    directive.summary = access::encoded(summary);
}

} // namespace jcl::compiler
