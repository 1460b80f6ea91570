#include "sql/naming.h"

#include <span>
#include <unordered_map>

#include "core/ascii.h"
#include "sql/syntax/cursor.h"

namespace tammar::internal::sql {
namespace {

std::string InQuotes(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

std::string QuotedIfNeeded(std::string_view name) {
  const bool is_plain = !name.empty() && (name[0] < '0' || name[0] > '9') &&
                        AsciiLower(name).find_first_not_of(
                            "abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos &&
                        kKeywords[kKeywords.Find(name)].category == Category::kPlain;
  return is_plain ? std::string(name) : InQuotes(name, '"');
}

using Spellings = std::unordered_map<std::string_view, std::string_view>;

std::string_view Respelled(const Spellings& spellings, std::string_view text) {
  const auto found = spellings.find(text);
  return found == spellings.end() ? text : found->second;
}

/// Writes a tree as DuckDB does. A query, and the clauses of a star, stay much as they were
/// written.
class NameWriter {
 public:
  using Kind = ast::Expr::Kind;

  explicit NameWriter(const Source& source) : source_(source) {}

  /// Arrow's C interface ends a name at the character 0, so that is written as an escape.
  std::string Finish() const {
    std::string name;
    for (const char c : out_) {
      if (c == '\0') {
        name += "\\0";
      } else {
        name += c;
      }
    }
    return name;
  }

  void Write(const ast::Expr& expr) {
    const ast::Exprs& args = expr.args;
    switch (expr.kind) {
      case Kind::kNull:
        return Put("NULL");
      case Kind::kDefault:
        return Put("DEFAULT");
      case Kind::kBool:
      case Kind::kNumber:
        return Put(expr.text);
      case Kind::kString:
        return Put(InQuotes(expr.text, '\''));
      case Kind::kParameter:
        return Put("$", expr.text);
      case Kind::kPosition:
        return Put("#", expr.text);
      case Kind::kName:
        return Separated(expr.path, ".");
      case Kind::kStar:
        return Put(source_.TextOf(expr.span));
      case Kind::kColumns:
        return Put("COLUMNS(", args[0], ")");
      case Kind::kUnpack:
        return Put("UNPACK(", args[0], ")");
      case Kind::kOperator:
        return WriteOperator(expr);
      case Kind::kBetween:
        return Put("(", args[0], " BETWEEN ", args[1], " AND ", args[2], ")");
      case Kind::kIn:
        Put("(", args[0], " IN (");
        Separated(std::span(args).subspan(1));
        return Put("))");
      case Kind::kInList:
        return Put("contains(", args[1], ", ", args[0], ")");
      case Kind::kCase:
        Put("CASE ");
        for (size_t i = 0; i + 1 < args.size(); i += 2) {
          Put(" WHEN (", args[i], ") THEN (", args[i + 1], ")");
        }
        return Put(" ELSE ", args.back(), " END");
      case Kind::kCast:
      case Kind::kTryCast:
        return Put(expr.is(Kind::kCast) ? "CAST(" : "TRY_CAST(", args[0], " AS ", *expr.type, ")");
      case Kind::kCollate:
        return Put(args[0], " COLLATE ", QuotedIfNeeded(expr.text));
      case Kind::kField:
        return Put("(", args[0], ").", QuotedIfNeeded(expr.text));
      case Kind::kSubscript:
        return Put(args[0], "[", args[1], "]");
      case Kind::kSlice:
        Put(args[0], "[", args[1], ":", args[2]);
        if (args[3]) Put(args[2] ? ":" : "-:", args[3]);
        return Put("]");
      case Kind::kLambda:
        Put("(lambda ");
        Separated(expr.path);
        return Put(": ", args[0], ")");
      case Kind::kNamed:
        return Put(QuotedIfNeeded(expr.text), " := ", args[0]);
      case Kind::kCall:
        return WriteCall(expr);
      case Kind::kSubquery:
        return Put("(", *expr.query, ")");
      case Kind::kExists:
        return Put("EXISTS(", *expr.query, ")");
      case Kind::kArrayQuery:
        return Put("ARRAY(", *expr.query, ")");
      case Kind::kAny:
      case Kind::kAll:
        Put("(", args[0], " ", Symbol(expr.text), expr.is(Kind::kAny) ? " ANY(" : " ALL(");
        if (expr.query) return Put(*expr.query, "))");
        return Put("SELECT unnest(", args[1], ")))");
    }
  }

 private:
  static std::string_view Symbol(std::string_view name) {
    static const Spellings kSymbols = {{"<>", "!="},
                                       {"like", "~~"},
                                       {"ilike", "~~*"},
                                       {"glob", "~~~"},
                                       {"and", "AND"},
                                       {"or", "OR"},
                                       {"neg", "-"},
                                       {"pos", "+"},
                                       {"is_null", "IS NULL"},
                                       {"is_not_null", "IS NOT NULL"},
                                       {"is_distinct_from", "IS DISTINCT FROM"},
                                       {"is_not_distinct_from", "IS NOT DISTINCT FROM"}};
    return Respelled(kSymbols, name);
  }

  template <class... Args>
  void Put(const Args&... items) {
    (Write(items), ...);
  }

  template <class Range>
  void Separated(const Range& items, std::string_view separator = ", ") {
    std::string_view before;
    for (const auto& item : items) {
      Put(before, item);
      before = separator;
    }
  }

  void Write(std::string_view text) { out_ += text; }
  void Write(int64_t number) { out_ += std::to_string(number); }
  void Write(const ast::Name& name) { out_ += QuotedIfNeeded(name.text); }
  void Write(const ast::ExprPtr& expr) {
    if (expr) Write(*expr);
  }

  /// Writes a query's tokens, with reserved words in upper case and one space for any blanks.
  void Write(const ast::Query& query) {
    const Source text{std::string(source_.TextOf(query.span))};
    uint32_t end = 0;
    for (const Token& token : Tokenize(text)) {
      const std::string_view word = text.TextOf(token.span);
      const bool is_reserved = token.category() == Category::kReserved || token.is("by");
      Put(token.span.begin > end ? " " : "", is_reserved ? AsciiUpper(word) : std::string(word));
      end = token.span.end;
    }
  }

  void Write(const ast::OrderKey& key) {
    Put(key.value ? "" : "ALL", key.value);
    if (key.descending.has_value()) Put(*key.descending ? " DESC" : " ASC");
    if (key.nulls_first.has_value()) Put(*key.nulls_first ? " NULLS FIRST" : " NULLS LAST");
  }

  void Write(const ast::TypeName& type) {
    static const Spellings kStandardNames = {{"int", "integer"},
                                             {"real", "float"},
                                             {"numeric", "decimal"},
                                             {"dec", "decimal"},
                                             {"double precision", "double"},
                                             {"char", "varchar"},
                                             {"character", "varchar"},
                                             {"character varying", "varchar"},
                                             {"row", "struct"}};
    if (!type.members.empty() && (type.name == "list" || type.name == "array")) {
      Put(type.members[0], "[");
      Separated(type.parameters);
      return Put("]");
    }
    const std::string_view name = Respelled(kStandardNames, type.name);
    const std::string_view written = source_.TextOf(type.span).substr(0, name.size());
    const bool is_keyword = kKeywords[kKeywords.Find(name)].category == Category::kType ||
                            type.name.find(' ') != std::string::npos || !type.members.empty();
    const bool keeps_spelling = !is_keyword && AsciiLower(written) == name;
    const std::string spelling = name == "json" ? InQuotes(written, '"') : std::string(written);
    Put(keeps_spelling ? spelling : AsciiUpper(name));
    if (type.parameters.empty() && type.members.empty() && type.labels.empty()) return;
    Put("(");
    Separated(type.parameters);
    for (size_t i = 0; i < std::max(type.members.size(), type.labels.size()); ++i) {
      Put(i > 0 ? ", " : "");
      if (type.members.empty()) {
        Put(InQuotes(type.labels[i], '\''));
      } else {
        Put(type.labels.empty() ? "" : QuotedIfNeeded(type.labels[i]) + " ", type.members[i]);
      }
    }
    Put(")");
  }

  void WriteOperator(const ast::Expr& expr) {
    const ast::Exprs& args = expr.args;
    const std::string& name = expr.text;
    if (name == "regexp_full_match" || name.ends_with("_escape")) return WriteCall(expr);
    if (name == "!") return Put("factorial(", args[0], ")");
    if (name == "not" && (args[0]->is_operator("like") || args[0]->is_operator("ilike")) &&
        args[0]->span.begin == expr.span.begin) {
      return Put("(", args[0]->args[0], " !", Symbol(args[0]->text), " ", args[0]->args[1], ")");
    }
    if (name == "**" && source_.TextOf({args[0]->span.end, args[1]->span.begin}).find('^') !=
                            std::string_view::npos) {
      return Put("(", args[0], " ^ ", args[1], ")");
    }
    if (name == "not") return Put("(NOT ", args[0], ")");
    if (name.ends_with("_null")) return Put("(", args[0], " ", Symbol(name), ")");
    if (args.size() == 1) return Put("(", Symbol(name), "(", args[0], "))");
    Put("(");
    Separated(args, Cat(" ", Symbol(name), " "));
    Put(")");
  }

  void WriteCall(const ast::Expr& call) {
    static const Spellings kOperators = {{"coalesce", "COALESCE"},
                                         {"ifnull", "COALESCE"},
                                         {"try", "TRY"},
                                         {"grouping", "GROUPING"},
                                         {"grouping_id", "GROUPING"}};
    static const ast::CallClauses kNoClauses;
    const ast::CallClauses& clauses = call.clauses ? *call.clauses : kNoClauses;
    for (const ast::Name& part : call.path) Put(part, ".");
    if (call.text == "count" && call.args.empty() && call.path.empty() && !clauses.window) {
      Put("count_star");
    } else if (call.is_syntax && call.text == "list_transform") {
      Put("list_apply");
    } else {
      Put(kOperators.contains(call.text) ? std::string(kOperators.at(call.text))
                                         : QuotedIfNeeded(call.text));
    }
    Put(clauses.distinct ? "(DISTINCT " : "(");
    Separated(call.args);
    Put(clauses.order.empty() ? "" : " ORDER BY ");
    Separated(clauses.order);
    Put(clauses.ignore_nulls.value_or(false) ? " IGNORE NULLS)" : ")");
    if (clauses.filter) Put(" FILTER (WHERE ", clauses.filter, ")");
    if (clauses.window) WriteWindow(*clauses.window);
  }

  void WriteWindow(const ast::Window& window) {
    Put(" OVER (");
    const size_t begin = out_.size();
    const auto start = [&](std::string_view clause) {
      Put(out_.size() > begin ? " " : "", clause);
    };
    if (window.base) Put(window.base);
    if (!window.partition.empty()) start("PARTITION BY ");
    Separated(window.partition);
    if (!window.order.empty()) start("ORDER BY ");
    Separated(window.order);
    if (const std::optional<ast::Frame>& frame = window.frame) {
      constexpr const char* kUnits[] = {"ROWS", "RANGE", "GROUPS"};
      constexpr const char* kExclusions[] = {"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP",
                                             " EXCLUDE TIES"};
      start(kUnits[static_cast<int>(frame->unit)]);
      WriteBound(" BETWEEN ", frame->start, "UNBOUNDED PRECEDING");
      WriteBound(" AND ", frame->end, "UNBOUNDED FOLLOWING");
      Put(kExclusions[static_cast<int>(frame->exclusion)]);
    }
    Put(")");
  }

  void WriteBound(const char* before, const ast::Frame::Bound& bound, const char* unbounded) {
    const char* words[] = {unbounded, " PRECEDING", "CURRENT ROW", " FOLLOWING"};
    Put(before, bound.offset, words[static_cast<int>(bound.kind)]);
  }

  const Source& source_;
  std::string out_;
};

}  // namespace

std::string DefaultName(const ast::Expr& expr, const Source& source) {
  NameWriter writer(source);
  writer.Write(expr);
  return writer.Finish();
}

std::vector<std::string> UniqueNames(const std::vector<std::string>& names) {
  std::unordered_map<std::string, int> repeats;
  std::vector<std::string> unique_names;
  for (const std::string& name : names) {
    std::string unique = name;
    while (repeats.contains(unique)) {
      const int number = ++repeats[name];
      unique = Cat(name, "_", number);
    }
    repeats.emplace(unique, 0);
    unique_names.push_back(std::move(unique));
  }
  return unique_names;
}

}  // namespace tammar::internal::sql
