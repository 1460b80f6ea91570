// SQL's keywords and symbols. Each has a number, which the parser compares in place of its text.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tammar::internal::sql {

/// Where a word can be a name without quotes. The categories are DuckDB's, except that `at` and
/// `by` can name columns.
enum class Category : uint8_t {
  kPlain,       ///< Anywhere. DuckDB does not list it as a keyword.
  kUnreserved,  ///< Anywhere.
  kNoLabel,     ///< Anywhere but as a column's alias without AS.
  kColumn,      ///< As a column or table, but not as a function or type.
  kType,        ///< Like kColumn, and it begins a built-in type.
  kFunction,    ///< Only as a function or type.
  kReserved,    ///< Only after a dot or a column's AS.
  kSymbol,
};

struct KeywordGroup {
  Category category;
  /// The keywords, each followed by a space.
  std::string_view words;
};

inline constexpr KeywordGroup kKeywordGroups[] = {
    {Category::kReserved,
     "all analyse analyze and any array as asc asymmetric both case cast check collate column "
     "constraint create default deferrable desc describe distinct do else end except false "
     "fetch for foreign from group having in initially intersect into lambda lateral leading "
     "limit not null offset on only or order pivot pivot_longer pivot_wider placing primary "
     "qualify references returning select show some summarize symmetric table then to trailing "
     "true union unique unpivot using variadic when where window with "},
    {Category::kFunction,
     "anti asof authorization binary collation concurrently cross freeze full glob ilike "
     "inner is isnull join left like natural notnull outer overlaps positional right semi "
     "similar tablesample unpack verbose "},
    {Category::kColumn,
     "between coalesce exists extract grouping grouping_id inout national none nullif out "
     "overlay position setof substring treat trim values xmlattributes xmlconcat xmlelement "
     "xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable "},
    {Category::kType,
     "bigint bit boolean char character dec decimal float int integer interval nchar numeric "
     "real row smallint time timestamp varchar "},
    {Category::kNoLabel,
     "at by centuries century day days decade decades escape exclude export_state filter hour "
     "hours "
     "ignore microsecond microseconds millennia millennium millisecond milliseconds minute "
     "minutes month months over precision quarter quarters rename replace respect second "
     "seconds varying week weeks within without year years "},
    {Category::kUnreserved,
     "abort absolute access action add admin after aggregate also alter always approx "
     "assertion assignment attach attribute backward before begin cache call called cascade "
     "cascaded catalog chain characteristics checkpoint class close cluster columns comment "
     "comments commit committed compression configuration conflict connect connection "
     "constraints content continue conversion copy cost csv cube current cursor cycle data "
     "database deallocate declare defaults deferred definer delete delimiter delimiters "
     "depends destroy detach dictionary disable discard disconnect distance document domain "
     "double drop each enable encoding encrypted enum error event exact excluding exclusive "
     "execute explain export extension extensions external family first following force "
     "forward function functions generated global grant granted groups handler header hold "
     "identity if immediate immutable implicit import include including increment index "
     "indexes inherit inherits inline input insensitive insert install instead invoker "
     "isolation json key label language large last leakproof level listen load local location "
     "lock locked logged macro map mapping match matched materialized maxvalue merge method "
     "minvalue mode move name names nearest new next no nothing notify nowait nulls object of "
     "off oids old operator option options ordinality others overriding owned owner parallel "
     "parser partial partition partitioned passing password percent persistent plans policy "
     "pragma preceding prepare prepared preserve prior privileges procedural procedure program "
     "publication quote range read reassign recheck recursive ref referencing refresh register "
     "reindex relative release repeatable replica reset resource resources restart restrict "
     "returns revoke role rollback rollup rows rule sample savepoint schema schemas scope "
     "scroll search secret secure security sequence sequences serializable server session set "
     "sets share similarity simple skip snapshot sorted source sql stable standalone start "
     "statement statistics stdin stdout storage stored strict strip struct subscription sysid "
     "system tables tablespace target temp template temporary text ties transaction transform "
     "trigger truncate trusted try_cast tuple type types unbounded uncommitted unencrypted "
     "unknown unlisten unlogged until update use user vacuum valid validate validator value "
     "variable version view views virtual volatile whitespace work wrapper write xml yes zone "},
    {Category::kPlain,
     "ascending descending define empty final initial matches match_recognize measures omit "
     "one past pattern per regexp running seek subset unmatched variables databases history "
     "optimize retain "},
    {Category::kSymbol,
     "( ) [ ] { } , ; . : :: := => ? # $ + - * / // % ** ^ || & | << >> = == <> != < <= > >= "
     "-> ->> ^@ @> <@ && <-> <=> ~ ~* ~~ ~~* ~~~ !~ !~* !~~ !~~* @ ! "},
};

constexpr char LowerCase(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

/// A hash table that the compiler fills. A keyword's number is its slot.
class KeywordTable {
 public:
  struct Entry {
    std::string_view text;
    Category category = Category::kPlain;
  };
  /// The number of every other word. Its slot stays empty.
  static constexpr uint16_t kNone = 0;

  consteval KeywordTable() {
    for (const KeywordGroup& group : kKeywordGroups) {
      const char* begin = group.words.data();
      for (const char& c : group.words) {
        if (c != ' ') continue;
        const std::string_view word(begin, &c - begin);
        entries_[SlotOf(word)] = {word, group.category};
        begin = &c + 1;
      }
    }
  }

  /// Returns the number of `word`, in any letter case, or kNone.
  constexpr uint16_t Find(std::string_view word) const {
    const uint16_t slot = SlotOf(word);
    return entries_[slot].text.empty() ? kNone : slot;
  }
  constexpr const Entry& operator[](uint16_t number) const { return entries_[number]; }

 private:
  static constexpr uint16_t kSlots = 2048;

  static constexpr bool Spells(std::string_view word, std::string_view keyword) {
    if (word.size() != keyword.size()) return false;
    for (size_t i = 0; i < word.size(); ++i) {
      if (LowerCase(word[i]) != keyword[i]) return false;
    }
    return true;
  }

  constexpr uint16_t SlotOf(std::string_view word) const {
    uint32_t hash = 0;
    for (const char c : word) hash = hash * 131 + static_cast<uint8_t>(LowerCase(c));
    uint16_t slot = hash % kSlots;
    while (slot == kNone || !(entries_[slot].text.empty() || Spells(word, entries_[slot].text))) {
      slot = (slot + 1) % kSlots;
    }
    return slot;
  }

  std::array<Entry, kSlots> entries_{};
};

inline constexpr KeywordTable kKeywords;

/// A keyword or symbol that the grammar names. One that is not in the table does not compile.
class Keyword {
 public:
  consteval Keyword(const char* text)  // NOLINT(google-explicit-constructor)
      : number_(kKeywords.Find(text)) {
    if (number_ == KeywordTable::kNone) NotInTheTable();
  }

  uint16_t number() const { return number_; }
  std::string_view text() const { return kKeywords[number_].text; }

 private:
  static void NotInTheTable();

  uint16_t number_;
};

}  // namespace tammar::internal::sql
