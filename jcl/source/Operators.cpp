#include <jcl/source/Operators.h>

#include <jcl/protocol/Signature.h>
#include <jcl/source/TypeNames.h>

#include <Poco/String.h>

namespace jcl::source {

std::string_view macroFor(Operator op, Scalar scalar) {
    switch (op) {
    case Operator::Sum:
        return protocol::isInteger(scalar) ? "JCL_WRAPPING_SUM" : "JCL_SUM";
    case Operator::Product:
        return protocol::isInteger(scalar) ? "JCL_WRAPPING_PRODUCT" : "JCL_PRODUCT";
    case Operator::Min:
        return "JCL_MIN";
    case Operator::Max:
        return "JCL_MAX";
    default:
        return op == Operator::ArgMin ? "<" : ">";
    }
}

std::string identityOf(Operator op, Scalar scalar) {
    if (op == Operator::Sum || op == Operator::Product)
        return op == Operator::Sum ? "0" : "1";
    if (!protocol::isInteger(scalar))
        return op == Operator::Min ? "INFINITY" : "-INFINITY";
    const std::string type = Poco::replace(Poco::toUpper(BuiltinType{scalar}.name()), "SHORT", "SHRT");
    if (op == Operator::Min)
        return type + "_MAX";
    return type.starts_with('U') ? "0" : type + "_MIN";
}

} // namespace jcl::source
