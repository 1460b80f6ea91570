#include "expr/print.h"

#include "expr/scalar_code.h"

#include <cmath>

#include "expr/cast.h"

namespace tammar::internal {
namespace {

// From the lowest precedence to the highest.
enum class Precedence : uint8_t { kAny, kOr, kAnd, kNot, kTest, kOther, kSum, kProduct, kAtom };

struct Infix {
  std::string_view function;
  std::string_view sql;
  Precedence precedence;
};

constexpr Infix kInfixes[] = {
    {"or", "OR", Precedence::kOr},
    {"and", "AND", Precedence::kAnd},
    {"=", "=", Precedence::kTest},
    {"<>", "<>", Precedence::kTest},
    {"<", "<", Precedence::kTest},
    {"<=", "<=", Precedence::kTest},
    {">", ">", Precedence::kTest},
    {">=", ">=", Precedence::kTest},
    {"like", "LIKE", Precedence::kTest},
    {"ilike", "ILIKE", Precedence::kTest},
    {"is_distinct_from", "IS DISTINCT FROM", Precedence::kTest},
    {"is_not_distinct_from", "IS NOT DISTINCT FROM", Precedence::kTest},
    {"||", "||", Precedence::kOther},
    {"&", "&", Precedence::kOther},
    {"|", "|", Precedence::kOther},
    {"<<", "<<", Precedence::kOther},
    {">>", ">>", Precedence::kOther},
    {"+", "+", Precedence::kSum},
    {"-", "-", Precedence::kSum},
    {"*", "*", Precedence::kProduct},
    {"/", "/", Precedence::kProduct},
    {"//", "//", Precedence::kProduct},
    {"%", "%", Precedence::kProduct},
};

std::string Quote(std::string_view text, char quote) {
  std::string out(1, quote);
  for (const char c : text) out.append(c == quote ? 2 : 1, c);
  return out + quote;
}

std::string Identifier(std::string_view name) {
  constexpr std::string_view kReserved =
      " all and any array as asc between both by case cast check collate column create cross "
      "current_date default desc distinct else end except exists false fetch for from full group "
      "having ilike in inner intersect interval into is join lateral leading left like limit not "
      "null offset on or order outer qualify right select some table then to trailing true union "
      "unique using values when where window with ";
  std::string lower;
  bool is_plain = !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0;
  for (const unsigned char c : name) {
    is_plain &= std::isalnum(c) != 0 || c == '_';
    lower += static_cast<char>(std::tolower(c));
  }
  is_plain &= kReserved.find(Cat(' ', lower, ' ')) == std::string_view::npos;
  return is_plain ? std::string(name) : Quote(name, '"');
}

class Printer {
 public:
  std::string Finish() && { return std::move(out_); }

  void Print(const Expr& expr, Precedence context = Precedence::kAny) {
    // Shared subtrees can make the text exponentially longer than the tree.
    constexpr size_t kMaxBytes = 1 << 20;
    if (out_.size() > kMaxBytes) {
      out_ += "...";
      return;
    }
    switch (expr.kind) {
      case Expr::Kind::kOuterColumn:
        out_ += "outer.";
        [[fallthrough]];
      case Expr::Kind::kColumn:
      case Expr::Kind::kLambdaParameter:
        out_ += Identifier(expr.name);
        return;
      case Expr::Kind::kLiteral:
        out_ += ToSql(expr.value);
        return;
      case Expr::Kind::kAggregate:
        out_ += ToSql(*expr.aggregate);
        return;
      case Expr::Kind::kCall:
        PrintCall(expr, context);
        return;
      case Expr::Kind::kLambda:
        PrintLambda(expr.args);
        return;
      default:
        out_ += expr.is(Expr::Kind::kCast) ? "CAST(" : "TRY_CAST(";
        Print(*expr.args[0]);
        out_ += Cat(" AS ", expr.type, ')');
    }
  }

 private:
  void PrintList(std::span<const ExprPtr> items) {
    out_ += '(';
    for (const ExprPtr& item : items) {
      if (&item != items.data()) out_ += ", ";
      Print(*item);
    }
    out_ += ')';
  }

  void PrintLambda(const std::vector<ExprPtr>& args) {
    out_ += "lambda ";
    for (size_t i = 0; i < args.size(); ++i) {
      if (i > 0) out_ += i + 1 == args.size() ? ": " : ", ";
      Print(*args[i]);
    }
  }

  void PrintCase(const std::vector<ExprPtr>& args) {
    out_ += "CASE";
    for (size_t i = 0; i < args.size(); ++i) {
      out_ += i + 1 == args.size() ? " ELSE " : (i % 2 == 0 ? " WHEN " : " THEN ");
      Print(*args[i]);
    }
    out_ += " END";
  }

  void PrintCall(const Expr& call, Precedence context) {
    const std::string& name = call.name;
    const std::vector<ExprPtr>& args = call.args;
    const auto* infix = std::ranges::find(kInfixes, name, &Infix::function);
    const bool is_infix = infix != std::end(kInfixes) && args.size() >= 2;
    const bool is_unary = args.size() == 1;
    const bool is_null_test = is_unary && (name == "is_null" || name == "is_not_null");
    const bool is_in = name == "in" && args.size() >= 2;
    const bool is_sign = is_unary && (name == "neg" || name == "~");
    Precedence precedence = is_infix ? infix->precedence : Precedence::kAtom;
    if (is_null_test || is_in) precedence = Precedence::kTest;
    if (is_unary && name == "not") precedence = Precedence::kNot;
    if (is_sign) precedence = name == "neg" ? Precedence::kProduct : Precedence::kOther;

    if (precedence < context) out_ += '(';
    const auto tighter = static_cast<Precedence>(static_cast<int>(precedence) + 1);
    if (is_infix) {
      Print(*args[0], precedence == Precedence::kTest ? tighter : precedence);
      for (size_t i = 1; i < args.size(); ++i) {
        out_ += Cat(' ', infix->sql, ' ');
        Print(*args[i], tighter);
      }
    } else if (precedence == Precedence::kTest) {
      Print(*args[0], tighter);
      out_ += is_in ? " IN " : (name == "is_null" ? " IS NULL" : " IS NOT NULL");
      if (is_in) PrintList(std::span(args).subspan(1));
    } else if (precedence == Precedence::kNot) {
      out_ += "NOT ";
      Print(*args[0], precedence);
    } else if (is_sign) {
      out_ += name == "neg" ? '-' : '~';
      // Two minus signs in a row would open a comment.
      if (args[0]->is(Expr::Kind::kLiteral)) {
        PrintList(args);
      } else {
        Print(*args[0], Precedence::kAtom);
      }
    } else if (name == "case") {
      PrintCase(args);
    } else {
      out_ += call.code ? call.code->name : name;
      PrintList(args);
    }
    if (precedence < context) out_ += ')';
  }

  std::string out_;
};

}  // namespace

std::string ToSql(const ExprPtr& expr) {
  Printer printer;
  printer.Print(*expr);
  return std::move(printer).Finish();
}

std::string ToSql(const Value& value) {
  if (value.is_null()) return "NULL";
  const Type& type = value.type();
  if (type.is(TypeId::kBool)) return value.integer() != 0 ? "TRUE" : "FALSE";
  std::string text = Cast(value, TypeId::kString).text();
  if (type.is(TypeId::kString)) return Quote(text, '\'');
  if (type.is_float() && !std::isfinite(value.real()))
    return Cat("CAST('", text, "' AS ", type, ')');
  if (type.is_numeric()) return text;
  return Cat(type.is(TypeId::kDuration) ? TypeId::kInterval : type, ' ', Quote(text, '\''));
}

std::string ToSql(const AggregateCall& call) {
  return Cat(call.function, '(', call.distinct ? "DISTINCT " : "",
             call.args.empty() ? "*" : ToSql(call.args),
             call.order.empty() ? "" : " ORDER BY " + ToSql(call.order), ')',
             call.filter ? Cat(" FILTER (WHERE ", ToSql(call.filter), ')') : "");
}

std::string ToSql(const SortKey& key) {
  return Cat(ToSql(key.expr), key.descending ? " DESC" : "", key.nulls_first ? " NULLS FIRST" : "");
}

std::string ToSql(const NamedExpr& named) {
  const bool keeps_name = named.expr->is(Expr::Kind::kColumn) && named.expr->name == named.name;
  return Cat(keeps_name ? "" : ToSql(named.expr) + " AS ", Identifier(named.name));
}

std::string ToSql(const NamedAggregate& named) {
  return Cat(ToSql(named.call), " AS ", Identifier(named.name));
}

}  // namespace tammar::internal
