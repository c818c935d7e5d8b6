#include <jcl/compiler/loop/Captures.h>

#include <fmt/format.h>

#include <algorithm>

namespace jcl::compiler {
namespace {

using offload::Combiner;
using offload::Item;

std::string parameterFor(std::size_t item) {
    return "item" + std::to_string(item);
}

/// C for the places of a pointer's value, of all of an object, or of the start of one.
std::string placesOfPointee(const std::string& name, bool points, bool sized) {
    return fmt::format(fmt::runtime(points  ? "{0}, {0}, {0}"
                                    : sized ? "&{0}, &{0}, &{0} + 1"
                                            : "&{0}, &{0}, &{0}"),
                       name);
}

} // namespace

void Captures::addPrivate(const Syntax& variable) {
    bindings[variable.declaration()] = {deviceName(variable.name())};
    _privates.push_back(variable);
}

void Captures::addAll() {
    for (const Syntax& use : _uses.all()) {
        if (!addMember(use) && !bindings.contains(use.declaration()))
            add(use);
    }
}

/// A pointer in a struct, or a member that may be mapped apart from its struct, is taken as if it were a variable.
bool Captures::addMember(const Syntax& use) {
    const bool isRecord = !isPointer(use.declaration());
    const bool copied = isRecord && (_pragma.firstPrivates.contains(use.name()) || _uses.isCopy(use));
    std::vector<Syntax> members = _uses.membersOf(use);
    while (!members.empty() && members.back().type().kind != CXType_Pointer &&
           (copied || !_file.mapsMember(members.back().name())))
        members.pop_back();
    if (members.empty() || _pragma.privates.contains(use.name()) || (!isRecord && _uses.isCopy(use)))
        return false;
    const Syntax member = members.back();
    const bool points = member.type().kind == CXType_Pointer;
    const std::optional<Syntax> change = _uses.changeOf(use.declaration());
    if (change && change->op() != "&" && (points || !isRecord))
        return false;
    std::string reachable = isRecord ? "1" : use.name();
    for (const Syntax& step : members) {
        const bool followed = step.type().kind == CXType_Pointer;
        if (const std::optional<Syntax> own =
                followed || (points && !(step == member)) ? _uses.changeOfMember(step) : std::nullopt)
            own->reject(fmt::format("a device cannot change a pointer in a struct, as this does to '{}'",
                                    spellingOfMember(step)));
        reachable += followed && !(step == member) ? " && " + spellingOfMember(step) : "";
    }
    const std::string spelling = spellingOfMember(member);
    if (!_members.contains(spelling)) {
        const std::string name = fmt::format("member{}", _members.size());
        const bool sized = reachable == "1" && _pragma.find(spelling, Item::Role::Map) == nullptr &&
                           member.type().kind != CXType_IncompleteArray;
        for (Item& item : _outlined.directive.items) { // a map of the pointer itself is no section for it
            if (points && item.name == spelling &&
                _outlined.places[&item - _outlined.directive.items.data()] == placesOfPointee(spelling, false, true))
                item.name = "&" + spelling;
        }
        addBuffer({.name = spelling, .role = Item::Role::Pointer},
                  placesOfPointee(points ? fmt::format("({} ? {} : 0)", reachable, spelling) : spelling, points, sized),
                  name);
        _members[spelling] = typed(member, member.type(), points, name);
    }
    _library.members[{member.begin(), member.end()}] = _members.at(spelling).text;
    return true;
}

/// `use` is the first place at which the body names a variable from outside it.
void Captures::add(const Syntax& use) {
    const Syntax variable = use.declaration();
    const std::string name = use.name();
    const bool isNumber = scalarOf(variable.type()) != Scalar::Opaque;
    const bool mapped = isNumber && _file.isMapped(variable, _pragma);
    const bool copied = isPointer(variable) || (isNumber && (!mapped || _pragma.firstPrivates.contains(name)));
    if (const Pragma::Entry* reduced = _pragma.find(name, Item::Role::Reduction))
        return addReduction(use, *reduced);
    if (_pragma.privates.contains(name) || (copied && _uses.isTemporary(use)))
        return addPrivate(use);
    if (copied && !_library.alone)
        checkCarried(use);
    if (isNumber && !mapped)
        return addValue(use);
    if (clang_Cursor_getStorageClass(variable.cursor()) == CX_SC_Register && !isPointer(variable))
        use.reject(fmt::format("jclc needs the address of '{}'; declare it without 'register'", name));
    addPointer(use);
    if (isNumber && copied) { // of the device's value
        prologue += fmt::format("{} = {};\n", _library.types.declare(variable.type(), deviceName(name) + "own", use),
                                bindings.at(variable).text);
        bindings[variable] = {deviceName(name) + "own"};
    }
}

/// Each work-item has its own copy, which begins with the program's value. That is no thread's if the clauses say which
/// iterations a thread runs.
void Captures::checkCarried(const Syntax& use) const {
    std::optional<Syntax> change = _uses.carrying(use);
    if (!change && _pragma.threads.areAssigned() && clang_isConstQualifiedType(use.declaration().type()) == 0)
        change = _uses.changeOf(use.declaration());
    if (change)
        change->reject(fmt::format(
            "'{}' carries a value from one iteration to another; name it in a reduction, or declare it in the loop",
            use.name()));
}

void Captures::addValue(const Syntax& use) {
    const Syntax variable = use.declaration();
    const std::string name = deviceName(use.name());
    const Item item{.name = use.name(),
                    .role = Item::Role::Value,
                    .scalar = scalarOf(variable.type()),
                    .fixable = _uses.steers(variable) && !isFloating(variable.type())};
    // Of a copy: GCC 12 can crash on the host's version of a region if the variable's own address is taken.
    const std::size_t index = _outlined.add(item, fmt::format("0, &(__typeof__({0})){{{0}}}, 0", use.name()));
    parameters.push_back(storedAs(variable.type(), parameterFor(index), use));
    bindings[variable] = {.text = name, .macro = item.fixable ? offload::macroFor(index) : ""};
    prologue += fmt::format("{} = {};\n{}", _library.types.declare(variable.type(), name, use), parameterFor(index),
                            bindings[variable].fixing());
}

/// A kernel takes no bool.
std::string Captures::storedAs(CXType type, const std::string& name, const Syntax& use) {
    return type.kind == CXType_Bool ? "uchar " + name : _library.types.declare(type, name, use);
}

/// Declares `name` with "base" after it, a pointer to bytes.
void Captures::addBuffer(const Item& item, const std::string& places, const std::string& name) {
    const std::size_t index = _outlined.add(item, places);
    _outlined.directive.items[index].fixable = true;
    _buffers[name + "data"] = index;
    parameters.push_back(fmt::format("global uchar* {0}data, long {0}shift", name));
    // The mask changes nothing. It shows a GPU's compiler which loads may be joined.
    prologue += fmt::format("global uchar* {0}base = {0}data + {0}shift;\n#if defined({1}) && !defined(JCL_CPU)\n"
                            "{0}base = (global uchar*)((ulong){0}base & -{2}UL) + {1};\n#endif\n",
                            name, offload::macroFor(index), Item::vectorBytes);
}

/// Declares `name` for that buffer. Unless it `points`, the buffer holds the variable itself.
Binding Captures::typed(const Syntax& use, CXType type, bool points, const std::string& name) {
    const CXType pointee = isAddress(type) ? elementOf(type) : type;
    prologue += fmt::format("{} = ({}){}base;\n", _library.types.declarePointer(pointee, name, use, Region::Global),
                            _library.types.declarePointer(pointee, {}, use, Region::Global), name);
    return {isAddress(type) ? name : "(*" + name + ")", points ? Region::Private : Region::Global,
            points ? std::optional(Region::Global) : std::nullopt};
}

void Captures::addPointer(const Syntax& use) {
    const Syntax variable = use.declaration();
    const Pragma::Entry* mapped = _pragma.find(use.name(), Item::Role::Map);
    const bool points = isPointer(variable);
    if (points && mapped != nullptr && !mapped->isSection)
        use.reject(fmt::format("'{0}' is a pointer, so its map needs a section, such as {0}[0:COUNT]", use.name()));
    const bool fromHost = !points && _pragma.fromHost.contains(use.name());
    if (!points && _pragma.firstPrivates.contains(use.name()) && !(fromHost && _library.alone))
        _readOnly.emplace(use.name(), use);
    const bool sized = mapped == nullptr && variable.type().kind != CXType_IncompleteArray;
    addBuffer({.name = use.name(), .role = fromHost ? Item::Role::Copy : Item::Role::Pointer},
              placesOfPointee(use.name(), points, sized), deviceName(use.name()));
    if (isAddress(variable.type()) && isOfVaryingSize(elementOf(variable.type())))
        return addRows(use);
    bindings[variable] = typed(use, variable.type(), points, deviceName(use.name()));
}

/// An array of arrays whose lengths are known only as the program runs.
void Captures::addRows(const Syntax& use) {
    Binding binding{deviceName(use.name()) + "base", Region::Global, Region::Global};
    std::string rows = use.name();
    for (CXType row = elementOf(use.declaration().type()); isOfVaryingSize(row); row = elementOf(row), rows += "[0]") {
        binding.rowSizes.push_back(parameterFor(
            _outlined.add({.name = use.name(), .role = Item::Role::Size}, fmt::format("{0}, {0}, {0} + 1", rows))));
        parameters.push_back("long " + binding.rowSizes.back());
    }
    bindings[use.declaration()] = binding;
}

void Captures::addReduction(const Syntax& use, const Pragma::Entry& entry) {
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
    if (_pragma.privates.contains(use.name()) || _pragma.firstPrivates.contains(use.name()))
        use.reject(fmt::format("'{}' is both private and reduced, so its result would be lost", use.name()));
    if (!entry.onTarget && !isAddress(variable.type()) && !_file.isMapped(variable, _pragma))
        use.reject(fmt::format("the result of '{0}' would stay on the device; add map({0}) to the target directive",
                               use.name()));
    const std::size_t index = _outlined.add(item, entry.places);
    const std::string slot = storedAs(type, {}, use);
    parameters.push_back(fmt::format("jcl_object({0}) {1}object, long {1}first", slot, name));
    reduces = true;
    if (constexpr std::array signs{"&", "|", "^", "&&", "||"}; item.combiner >= Combiner::BitAnd)
        _library.text += fmt::format("{0}{1}({0}a, {0}b) {{ return a {2} b; }}\n", slot, offload::combinerFor(index),
                                     signs.at(static_cast<int>(item.combiner) - static_cast<int>(Combiner::BitAnd)));
    if (isAddress(variable.type())) {
        prologue += Binding{.text = name + "first", .macro = offload::macroFor(index)}.fixing();
        if (item.combiner == Combiner::Sum && item.scalar == Scalar::Double)
            _arraySums.emplace(name + "object", parameters.size() - 1);
        bindings[variable] = {name + "object", Region::Private, Region::Private, item.combiner, name + "first"};
        return;
    }
    bindings[variable] = {name};
    prologue +=
        fmt::format("{} = {};\n", _library.types.declare(type, name, use), identityOf(item.combiner, item.scalar));
    epilogue += fmt::format("jcl_fold({0}object, 0, {0});\n", name);
}

void Captures::declarePrivates(Writer& writer) {
    for (const Syntax& use : _privates) {
        const Syntax variable = use.declaration();
        const std::string name = deviceName(use.name());
        prologue += (isPointer(variable) ? _library.types.declarePointer(elementOf(variable.type()), name, use,
                                                                         writer.targetOf(variable))
                                         : _library.types.declare(variable.type(), name, use)) +
                    ";\n";
    }
}

void Captures::narrowSums() {
    for (const auto& [object, parameter] : _arraySums) {
        if (!_library.wideObjects.contains(object)) // a GPU adds floats faster, and exactly
            parameters[parameter].replace(0, parameters[parameter].find(')'), "jcl_object(float");
    }
}

void Captures::noteWrites(access::KernelSummary& kernel) const {
    for (std::size_t parameter = 0; parameter < kernel.parameters.size(); ++parameter) {
        const auto buffer = _buffers.find(kernel.parameters[parameter].name);
        if (buffer == _buffers.end())
            continue;
        Item& item = _outlined.directive.items[buffer->second];
        kernel.parameters[parameter].name = item.name;
        item.written = !kernel.whyUnknown.reason.empty() ||
                       std::ranges::any_of(kernel.accesses, [&](const access::Access& access) {
                           return access.parameter == parameter && access.kind != access::Access::Kind::Read;
                       });
        if (item.written && _readOnly.contains(item.name))
            _readOnly.at(item.name).reject(fmt::format(
                "'{}' is a firstprivate array or struct that the loop changes; declare a copy in the loop", item.name));
    }
}

} // namespace jcl::compiler
