#include <jcl/compiler/loop/Types.h>

#include <fmt/core.h>

#include <cmath>

namespace jcl::compiler {
namespace {

CXType withoutEnum(CXType type) {
    return type.kind == CXType_Enum
               ? clang_getCanonicalType(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)))
               : type;
}

std::string spellingOf(CXType type) {
    return toString(clang_getTypeSpelling(type));
}

const char* nameOf(Scalar scalar) {
    constexpr std::array names{"",     "char", "uchar", "short", "ushort", "int",
                               "uint", "long", "ulong", "half",  "float",  "double"};
    return names.at(static_cast<std::size_t>(scalar));
}

/// The alignment that OpenCL gives the type.
long long naturalAlignmentOf(CXType type) {
    while (isArray(type))
        type = elementOf(type);
    return type.kind == CXType_Record ? clang_Type_getAlignOf(type) : clang_Type_getSizeOf(type);
}

} // namespace

const char* qualifierOf(AddressSpace space) {
    constexpr std::array qualifiers{"", "", "global ", "constant "};
    return qualifiers.at(static_cast<std::size_t>(space));
}

bool isPointer(const AstNode& variable) {
    return variable.type().kind == CXType_Pointer || (isArray(variable.type()) && variable.is(CXCursor_ParmDecl));
}

bool isArray(CXType type) {
    return type.kind == CXType_ConstantArray || type.kind == CXType_IncompleteArray ||
           type.kind == CXType_VariableArray;
}

bool isOfVaryingSize(CXType type) {
    return type.kind == CXType_VariableArray || (isArray(type) && isOfVaryingSize(elementOf(type)));
}

bool isAddress(CXType type) {
    return isArray(type) || type.kind == CXType_Pointer;
}

CXType elementOf(CXType type) {
    return clang_getCanonicalType(isArray(type) ? clang_getArrayElementType(type) : clang_getPointeeType(type));
}

bool isFloating(CXType type) {
    return type.kind == CXType_Float || type.kind == CXType_Double;
}

Scalar scalarOf(CXType type) {
    static const std::map<CXTypeKind, Scalar> scalars{
        {CXType_Bool, Scalar::UInt8},     {CXType_Char_U, Scalar::UInt8}, {CXType_UChar, Scalar::UInt8},
        {CXType_Char_S, Scalar::Int8},    {CXType_SChar, Scalar::Int8},   {CXType_UShort, Scalar::UInt16},
        {CXType_Short, Scalar::Int16},    {CXType_UInt, Scalar::UInt32},  {CXType_Int, Scalar::Int32},
        {CXType_ULong, Scalar::UInt64},   {CXType_Long, Scalar::Int64},   {CXType_ULongLong, Scalar::UInt64},
        {CXType_LongLong, Scalar::Int64}, {CXType_Float, Scalar::Float},  {CXType_Double, Scalar::Double}};
    const auto found = scalars.find(withoutEnum(type).kind);
    return found == scalars.end() ? Scalar::Opaque : found->second;
}

std::optional<std::string> literalOf(const AstNode& expression) {
    const Scalar scalar = scalarOf(expression.type());
    const std::shared_ptr<void> result(clang_Cursor_Evaluate(expression.cursor()), clang_EvalResult_dispose);
    if (!result || scalar == Scalar::Opaque)
        return std::nullopt;
    if (clang_EvalResult_getKind(result.get()) == CXEval_Int) {
        const long long value = clang_EvalResult_getAsLongLong(result.get());
        if (scalar == Scalar::Int32 && value >= 0)
            return std::to_string(value);
        return fmt::format("(({}){}UL)", nameOf(scalar), static_cast<unsigned long long>(value));
    }
    if (clang_EvalResult_getKind(result.get()) != CXEval_Float)
        return std::nullopt;
    const double value = clang_EvalResult_getAsDouble(result.get());
    if (std::isfinite(value))
        return fmt::format("({:a}{})", value, scalar == Scalar::Float ? "f" : "");
    return fmt::format("(({}){})", nameOf(scalar), std::isnan(value) ? "NAN" : value < 0 ? "-INFINITY" : "INFINITY");
}

std::string Types::declare(CXType type, const std::string& name, const AstNode& user, AddressSpace space) {
    return type.kind == CXType_Pointer ? declarePointer(elementOf(type), name, user, space) : plain(type, name, user);
}

std::string Types::declarePointer(CXType pointee, const std::string& name, const AstNode& user, AddressSpace space) {
    return qualifierOf(space) + plain(pointee, isArray(pointee) ? "(*" + name + ")" : "*" + name, user);
}

std::string Types::plain(CXType type, const std::string& declarator, const AstNode& user) {
    note(type);
    if (type.kind == CXType_ConstantArray)
        return plain(elementOf(type), fmt::format("{}[{}]", declarator, clang_getArraySize(type)), user);
    if (type.kind == CXType_Record)
        return record(type, user) + " " + declarator;
    if (type.kind == CXType_Void || type.kind == CXType_Bool)
        return (type.kind == CXType_Void ? "void " : "bool ") + declarator;
    if (scalarOf(type) != Scalar::Opaque)
        return fmt::format("{} {}", nameOf(scalarOf(type)), declarator);
    if (type.kind == CXType_Pointer)
        user.reject(
            fmt::format("a device cannot follow a pointer ({}) that lies in an array or a struct, or behind another",
                        spellingOf(type)));
    if (isArray(type))
        user.reject(
            fmt::format("the array {} has no fixed length; give it one, or index a flat array", spellingOf(type)));
    user.reject("a device has no type " + spellingOf(type));
}

std::string Types::record(CXType type, const AstNode& user) {
    const AstNode declaration(user.unit(), clang_getTypeDeclaration(type));
    if (const auto known = _records.find(declaration); known != _records.end())
        return known->second;
    std::vector<CXCursor> fields;
    clang_Type_visitFields(
        type,
        [](CXCursor field, CXClientData list) {
            static_cast<std::vector<CXCursor>*>(list)->push_back(field);
            return CXVisit_Continue;
        },
        &fields);
    const bool isUnion = declaration.is(CXCursor_UnionDecl);
    const auto roundedUp = [](long long size, long long step) { return (size + step - 1) / step * step; };
    std::string body;
    long long size = 0;
    long long alignment = 1;
    bool natural = !fields.empty();
    for (const CXCursor& cursor : fields) {
        const AstNode field(user.unit(), cursor);
        if (clang_Cursor_isBitField(cursor) != 0 || field.name().empty())
            user.reject(spellingOf(type) + " has a bit-field or a member with no name");
        const std::string member = deviceName(field.name()); // a pointer only keeps the layout, and cannot be used
        body += "    " + (field.type().kind == CXType_Pointer ? "ulong " + member : plain(field.type(), member, user)) +
                ";\n";
        alignment = std::max(alignment, naturalAlignmentOf(field.type()));
        const long long offset = isUnion ? 0 : roundedUp(size, naturalAlignmentOf(field.type()));
        natural = natural && clang_Cursor_getOffsetOfField(cursor) == 8 * offset;
        size = std::max(size, offset + clang_Type_getSizeOf(field.type()));
    }
    if (!natural || clang_Type_getAlignOf(type) != alignment ||
        clang_Type_getSizeOf(type) != roundedUp(size, alignment))
        user.reject(spellingOf(type) + " is empty, packed or aligned, so a device would lay it out differently");
    const std::string name = fmt::format("{} record{}", isUnion ? "union" : "struct", _records.size());
    _definitions += fmt::format("{} {{\n{}}};\n", name, body);
    return _records[declaration] = name;
}

} // namespace jcl::compiler
