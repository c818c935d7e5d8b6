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

/// C for an item's base, begin and end: an empty range at a pointer's value, a whole object, or the start of one.
std::string addressesOfPointee(const std::string& name, bool points, bool sized) {
    return fmt::format(fmt::runtime(points  ? "{0}, {0}, {0}"
                                    : sized ? "&{0}, &{0}, &{0} + 1"
                                            : "&{0}, &{0}, &{0}"),
                       name);
}

} // namespace

void Captures::addPrivate(const AstNode& variable) {
    bindings[variable.declaration()] = {deviceName(variable.name())};
    _privates.push_back(variable);
}

void Captures::addAll() {
    for (const AstNode& use : _uses.all()) {
        if (!addMember(use) && !bindings.contains(use.declaration()))
            add(use);
    }
}

/// Captures a member as if it were a variable, if it is a pointer or may be mapped apart from its struct. Returns
/// whether it did.
bool Captures::addMember(const AstNode& use) {
    const bool isRecord = !isPointer(use.declaration());
    const bool copied = isRecord && (_pragma.firstPrivates.contains(use.name()) || _uses.isCopy(use));
    std::vector<AstNode> members = _uses.membersOf(use);
    while (!members.empty() && members.back().type().kind != CXType_Pointer &&
           (copied || !_file.mapsMember(members.back().name())))
        members.pop_back();
    if (members.empty() || _pragma.privates.contains(use.name()) || (!isRecord && _uses.isCopy(use)))
        return false;
    const AstNode member = members.back();
    const bool points = member.type().kind == CXType_Pointer;
    const std::optional<AstNode> change = _uses.changeOf(use.declaration());
    if (change && change->op() != "&" && (points || !isRecord))
        return false;
    std::string reachable = isRecord ? "1" : use.name();
    for (const AstNode& step : members) {
        const bool followed = step.type().kind == CXType_Pointer;
        if (const std::optional<AstNode> own =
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
                _outlined.addresses[&item - _outlined.directive.items.data()] ==
                    addressesOfPointee(spelling, false, true))
                item.name = "&" + spelling;
        }
        addBuffer(
            {.name = spelling, .role = Item::Role::Pointer},
            addressesOfPointee(points ? fmt::format("({} ? {} : 0)", reachable, spelling) : spelling, points, sized),
            name);
        _members[spelling] = typed(member, member.type(), points, name);
    }
    _preamble.members[{member.begin(), member.end()}] = _members.at(spelling).text;
    return true;
}

/// `use` is the body's first reference to a variable from outside it.
void Captures::add(const AstNode& use) {
    const AstNode variable = use.declaration();
    const std::string name = use.name();
    const bool isScalar = scalarOf(variable.type()) != Scalar::Opaque;
    const bool mapped = isScalar && _file.isMapped(variable, _pragma);
    const bool copied = isPointer(variable) || (isScalar && (!mapped || _pragma.firstPrivates.contains(name)));
    if (const Pragma::Entry* reduced = _pragma.find(name, Item::Role::Reduction))
        return addReduction(use, *reduced);
    if (_pragma.privates.contains(name) || (copied && _uses.isTemporary(use)))
        return addPrivate(use);
    if (copied && !_preamble.singleThreaded)
        checkCarried(use);
    if (isScalar && !mapped)
        return addValue(use);
    if (clang_Cursor_getStorageClass(variable.cursor()) == CX_SC_Register && !isPointer(variable))
        use.reject(fmt::format("jclc needs the address of '{}'; declare it without 'register'", name));
    addPointer(use);
    if (isScalar && copied) { // a private copy of the mapped value
        prologue += fmt::format("{} = {};\n", _preamble.types.declare(variable.type(), deviceName(name) + "own", use),
                                bindings.at(variable).text);
        bindings[variable] = {deviceName(name) + "own"};
    }
}

/// Rejects a loop-carried variable, since each work-item's copy starts from the host's value. If the clauses assign
/// iterations to threads, any change may be meant for the thread's next iteration, and is rejected.
void Captures::checkCarried(const AstNode& use) const {
    std::optional<AstNode> change = _uses.loopCarriedChange(use);
    if (!change && _pragma.threads.areAssigned() && clang_isConstQualifiedType(use.declaration().type()) == 0)
        change = _uses.changeOf(use.declaration());
    if (change)
        change->reject(fmt::format(
            "'{}' carries a value from one iteration to another; name it in a reduction, or declare it in the loop",
            use.name()));
}

void Captures::addValue(const AstNode& use) {
    const AstNode variable = use.declaration();
    const std::string name = deviceName(use.name());
    const Item item{.name = use.name(),
                    .role = Item::Role::Value,
                    .scalar = scalarOf(variable.type()),
                    .fixable = _uses.isWorthSpecializing(variable) && !isFloating(variable.type())};
    // The address of a copy: GCC 12 can crash on the host's version of a region if the variable's own address is taken.
    const std::size_t index = _outlined.add(item, fmt::format("0, &(__typeof__({0})){{{0}}}, 0", use.name()));
    parameters.push_back(storedAs(variable.type(), parameterFor(index), use));
    bindings[variable] = {.text = name, .macro = item.fixable ? offload::macroFor(index) : ""};
    prologue += fmt::format("{} = {};\n{}", _preamble.types.declare(variable.type(), name, use), parameterFor(index),
                            bindings[variable].specialization());
}

/// A kernel takes no bool.
std::string Captures::storedAs(CXType type, const std::string& name, const AstNode& use) {
    return type.kind == CXType_Bool ? "uchar " + name : _preamble.types.declare(type, name, use);
}

/// Adds a buffer parameter, and declares the byte pointer `<name>base` for it.
void Captures::addBuffer(const Item& item, const std::string& addresses, const std::string& name) {
    const std::size_t index = _outlined.add(item, addresses);
    _outlined.directive.items[index].fixable = true;
    _buffers[name + "data"] = index;
    parameters.push_back(fmt::format("global uchar* {0}data, long {0}shift", name));
    // The mask changes nothing. It shows a GPU's compiler the alignment, so that it can merge loads.
    prologue += fmt::format("global uchar* {0}base = {0}data + {0}shift;\n#if defined({1}) && !defined(JCL_CPU)\n"
                            "{0}base = (global uchar*)((ulong){0}base & -{2}UL) + {1};\n#endif\n",
                            name, offload::macroFor(index), Item::vectorBytes);
}

/// Declares the typed pointer `name` for that buffer. The buffer holds the pointee if `points`, else the variable.
Binding Captures::typed(const AstNode& use, CXType type, bool points, const std::string& name) {
    const CXType pointee = isAddress(type) ? elementOf(type) : type;
    prologue +=
        fmt::format("{} = ({}){}base;\n", _preamble.types.declarePointer(pointee, name, use, AddressSpace::Global),
                    _preamble.types.declarePointer(pointee, {}, use, AddressSpace::Global), name);
    return {isAddress(type) ? name : "(*" + name + ")", points ? AddressSpace::Private : AddressSpace::Global,
            points ? std::optional(AddressSpace::Global) : std::nullopt};
}

void Captures::addPointer(const AstNode& use) {
    const AstNode variable = use.declaration();
    const Pragma::Entry* mapped = _pragma.find(use.name(), Item::Role::Map);
    const bool points = isPointer(variable);
    if (points && mapped != nullptr && !mapped->isSection)
        use.reject(fmt::format("'{0}' is a pointer, so its map needs a section, such as {0}[0:COUNT]", use.name()));
    const bool fromHost = !points && _pragma.fromHost.contains(use.name());
    if (!points && _pragma.firstPrivates.contains(use.name()) && !(fromHost && _preamble.singleThreaded))
        _readOnly.emplace(use.name(), use);
    const bool sized = mapped == nullptr && variable.type().kind != CXType_IncompleteArray;
    addBuffer({.name = use.name(), .role = fromHost ? Item::Role::Copy : Item::Role::Pointer},
              addressesOfPointee(use.name(), points, sized), deviceName(use.name()));
    if (isAddress(variable.type()) && isOfVaryingSize(elementOf(variable.type())))
        return addRows(use);
    bindings[variable] = typed(use, variable.type(), points, deviceName(use.name()));
}

/// An array of arrays whose lengths are known only as the program runs.
void Captures::addRows(const AstNode& use) {
    Binding binding{deviceName(use.name()) + "base", AddressSpace::Global, AddressSpace::Global};
    std::string rows = use.name();
    for (CXType row = elementOf(use.declaration().type()); isOfVaryingSize(row); row = elementOf(row), rows += "[0]") {
        binding.rowSizes.push_back(parameterFor(
            _outlined.add({.name = use.name(), .role = Item::Role::Size}, fmt::format("{0}, {0}, {0} + 1", rows))));
        parameters.push_back("long " + binding.rowSizes.back());
    }
    bindings[use.declaration()] = binding;
}

void Captures::addReduction(const AstNode& use, const Pragma::Entry& entry) {
    const AstNode variable = use.declaration();
    const std::string name = deviceName(use.name());
    CXType type = variable.type();
    for (bool outermost = true; outermost ? isAddress(type) : type.kind == CXType_ConstantArray; outermost = false)
        type = elementOf(type);
    Item item = entry.item;
    item.scalar = scalarOf(type);
    item.fixable = isAddress(variable.type());
    if (item.scalar == Scalar::Opaque || (type.kind == CXType_Bool && item.combiner <= Combiner::Product))
        use.reject(
            fmt::format("jclc cannot reduce '{}', which holds {}", use.name(), toString(clang_getTypeSpelling(type))));
    if (_pragma.privates.contains(use.name()) || _pragma.firstPrivates.contains(use.name()))
        use.reject(fmt::format("'{}' is both private and reduced, so its result would be lost", use.name()));
    if (!entry.onTarget && !isAddress(variable.type()) && !_file.isMapped(variable, _pragma))
        use.reject(fmt::format("the result of '{0}' would stay on the device; add map({0}) to the target directive",
                               use.name()));
    const std::size_t index = _outlined.add(item, entry.addresses);
    const std::string slot = storedAs(type, {}, use);
    parameters.push_back(fmt::format("jcl_object({0}) {1}object, long {1}first", slot, name));
    reduces = true;
    if (constexpr std::array signs{"&", "|", "^", "&&", "||"}; item.combiner >= Combiner::BitAnd)
        _preamble.text += fmt::format("{0}{1}({0}a, {0}b) {{ return a {2} b; }}\n", slot, offload::combinerFor(index),
                                      signs.at(static_cast<int>(item.combiner) - static_cast<int>(Combiner::BitAnd)));
    if (isAddress(variable.type())) {
        prologue += Binding{.text = name + "first", .macro = offload::macroFor(index)}.specialization();
        if (item.combiner == Combiner::Sum && item.scalar == Scalar::Double)
            _arraySums.emplace(name + "object", parameters.size() - 1);
        bindings[variable] = {name + "object", AddressSpace::Private, AddressSpace::Private, item.combiner,
                              name + "first"};
        return;
    }
    bindings[variable] = {name};
    prologue +=
        fmt::format("{} = {};\n", _preamble.types.declare(type, name, use), identityOf(item.combiner, item.scalar));
    epilogue += fmt::format("jcl_fold({0}object, 0, {0});\n", name);
}

void Captures::declarePrivates(Writer& writer) {
    for (const AstNode& use : _privates) {
        const AstNode variable = use.declaration();
        const std::string name = deviceName(use.name());
        prologue += (isPointer(variable) ? _preamble.types.declarePointer(elementOf(variable.type()), name, use,
                                                                          writer.targetOf(variable))
                                         : _preamble.types.declare(variable.type(), name, use)) +
                    ";\n";
    }
}

void Captures::narrowSums() {
    for (const auto& [object, parameter] : _arraySums) {
        if (!_preamble.wideObjects.contains(object)) // a GPU adds floats faster, and exactly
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
