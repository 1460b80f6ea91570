// SQL that is nearly right, for the tests of what reads it.
#pragma once

#include <random>
#include <sstream>
#include <string>
#include <vector>

namespace tammar::internal {

/// Together they use most of the grammar. A space follows every token. The table is `t(a, b, s,
/// l)`.
inline constexpr const char* kSoundSql[] = {
    "select a + 1 * - b as x , s || 'é' y , z : a :: bigint from t where a between 1 and 2 or not "
    "b is null",
    "select case a when 1 then 'x' when 2 then s else null end , a in ( 1 , 2 ) , s not like 'a%' "
    "escape '$' from t",
    "select distinct on ( a ) a , b from t order by a desc nulls first , 2 limit 3 offset 1",
    "select a , count ( * ) filter ( where b > 0 ) , list ( distinct s order by s ) from t group "
    "by rollup ( a , b ) having sum ( b ) > 1",
    "select a , grouping ( a ) from t group by grouping sets ( ( a , b ) , ( ) , cube ( a ) ) "
    "order by all",
    "select sum ( a ) over ( w rows between 1 preceding and current row ) , rank ( ) over w from t "
    "window w as ( partition by b order by a ) qualify a > 0",
    "with recursive r ( n ) as ( select 1 union all select n + 1 from r where n < 3 ) from r "
    "select n",
    "( select a from t limit 1 ) union select b from t intersect all ( values ( 1 ) , ( 2 ) ) "
    "except select 3",
    "from t join t u using ( a ) left join ( select 1 k ) v on v . k = u . b , lateral ( select t "
    ". a ) w",
    "from t asof join t u on t . a >= u . a positional join range ( 3 ) r ( i ) using sample 10 % "
    "( system , 1 )",
    "select ( select max ( b ) from t u where u . a = t . a ) , exists ( from t ) , a = any ( "
    "select b from t ) from t",
    "select [ x + 1 for x in l if x > 1 ] , list_transform ( l , lambda x , i : x * i ) , l . "
    "list_filter ( x -> x > a ) from t",
    "select l [ 1 ] , l [ 1 : 2 ] , { k : a , 'm' : [ s ] } . k , map { 1 : 2 } , ( a , b ) from t",
    "select * exclude ( a ) replace ( b + 1 as b ) rename ( s as v ) , columns ( 'a|b' ) + 1 , t . "
    "* from t",
    "select interval 3 day + date '2024-02-29' , extract ( year from timestamp '2024-01-01' ) , "
    "1.50 , 1e3 , $$a$$ , e'\\n'",
    "select trim ( leading 'x' from s ) , substring ( s from 1 for 2 ) , position ( 'a' in s ) , s "
    "collate nocase from t",
    "select cast ( null as struct ( a int , b decimal ( 9 , 2 ) [ ] ) ) , try_cast ( s as map ( "
    "text , int [ 2 ] ) ) from t",
    "from t pivot ( sum ( a ) as total for b in ( 1 , 2 as two ) group by s )",
    "unpivot t on a , b into name k value v",
    "from t match_recognize ( order by a measures final last ( u . a ) as z all rows per match "
    "after match skip to next row pattern ( d + u * ) define d as b < prev ( b ) )",
    "create or replace table u ( a int not null default 1 , s text ) ; insert into u by name "
    "select 2 as a ; describe u",
    "create macro m ( x , y := 2 ) as x + y ; create view v ( c ) as select m ( a ) from t ; from "
    "v",
    "create type e as enum ( 'a' , 'b' ) ; set variable v = 'a' :: e ; select getvariable ( 'v' ) "
    "; drop type if exists e",
};

/// One of kSoundSql, with up to three runs of tokens dropped, or taken from another.
inline std::string DamagedSql(std::mt19937_64& random) {
  const auto any_tokens = [&] {
    std::istringstream text(kSoundSql[random() % std::size(kSoundSql)]);
    std::vector<std::string> tokens;
    for (std::string token; text >> token;) tokens.push_back(token);
    return tokens;
  };
  std::vector<std::string> tokens = any_tokens();
  for (size_t changes = random() % 4; changes > 0; --changes) {
    const std::vector<std::string> other = any_tokens();
    const size_t at = random() % (tokens.size() + 1);
    const size_t dropped = std::min<size_t>(random() % 3, tokens.size() - at);
    const size_t from = random() % other.size();
    const size_t added = std::min<size_t>(random() % 3, other.size() - from);
    tokens.erase(tokens.begin() + at, tokens.begin() + at + dropped);
    tokens.insert(tokens.begin() + at, other.begin() + from, other.begin() + from + added);
  }
  std::string text;
  for (const std::string& token : tokens) text += token + " ";
  return text;
}

}  // namespace tammar::internal
