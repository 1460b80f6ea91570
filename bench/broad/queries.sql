-- Each query follows its name. Large results end in an aggregate, so that they compare.
-- $data is the folder of the tables, and $out an empty one.

-- name: count rows
select count(*) as n from events;
-- name: count, min, max
select count(country) as n, min(ts) as first, max(ts) as last, max(bytes) as most from events;
-- name: count a filter
select count(*) as n from events where status <> 200;
-- name: sum and means
select sum(bytes) as total, avg(width) as width, avg(latency) as latency from events;
-- name: 60 sums of one column
select $sums from events;
-- name: 12 conditional sums
select $cases from events;
-- name: distinct users
select count(distinct user_id) as n from events;
-- name: distinct phrases
select count(distinct phrase) as n from events;
-- name: distinct urls
select count(distinct url) as n from events;
-- name: few groups
select kind, count(*) as n, sum(price) as revenue from events group by kind order by kind;
-- name: users by country
select country, count(distinct user_id) as n from events group by country
order by n desc, country limit 10;
-- name: mixed with distinct
select shop, sum(bytes) as total, count(*) as n, avg(width) as width, count(distinct user_id) as u
from events group by shop order by n desc, shop limit 10;
-- name: two distincts
select kind, count(distinct user_id) as users, count(distinct shop) as shops from events
group by kind order by kind;
-- name: top phrases
select phrase, count(*) as n from events where phrase <> '' group by phrase
order by n desc, phrase limit 10;
-- name: phrases by users
select phrase, count(distinct user_id) as n from events where phrase <> '' group by phrase
order by n desc, phrase limit 10;
-- name: top users
select user_id, count(*) as n from events group by user_id order by n desc, user_id limit 10;
-- name: user and phrase
select user_id, phrase, count(*) as n from events group by user_id, phrase
order by n desc, user_id, phrase limit 10;
-- name: user and minute
select user_id, extract(minute from ts) as m, count(*) as n from events group by user_id, m
order by n desc, user_id, m limit 10;
-- name: nearly unique keys
select ip, shop, count(*) as n, sum(bytes) as total from events group by ip, shop
order by n desc, total desc, ip limit 10;
-- name: derived keys
select ip, ip - 1 as a, ip - 2 as b, count(*) as n from events group by ip, a, b
order by n desc, ip limit 10;
-- name: top urls
select url, count(*) as n from events group by url order by n desc, url limit 10;
-- name: a week of one shop
select url, count(*) as n from events
where shop = 0 and ts >= '2025-02-01' and ts < '2025-02-08' and not is_mobile
group by url order by n desc, url limit 10 offset 100;
-- name: having
select shop, avg(length(url)) as size, count(*) as n from events group by shop
having count(*) > 1000 order by n desc, shop limit 25;
-- name: one user
select event_id from events where user_id = (select max(user_id) from users) order by event_id;
-- name: one event
select event_id, url, kind, bytes from events where event_id = 777;
-- name: like
select count(*) as n from events where url like '%granite1%';
-- name: ilike, long text
select count(*) as n from events where review ilike '%Cedar Reef%';
-- name: like and group
select phrase, min(url) as url, count(*) as n from events
where url like '%jade%' and phrase <> '' group by phrase order by n desc, phrase limit 10;
-- name: in a list
select count(*) as n, sum(bytes) as total from events
where country in ('AA', 'BC', 'DA', 'KB') and status in (404, 500);

-- name: latest rows
select event_id, ts, url from events order by ts desc, event_id limit 10;
-- name: latest errors
select event_id, ts, url from events where status = 503 order by ts desc, event_id limit 10;
-- name: slowest, all columns
select * from events order by latency desc nulls last, event_id limit 10;
-- name: like, all columns
select * from events where url like '%granite1%' order by ts, event_id limit 10;
-- name: first phrases
select phrase, event_id from events where phrase <> '' order by phrase, event_id limit 10;
-- name: deep page
select event_id, bytes from events order by bytes desc, event_id limit 20 offset 50000;

-- name: by one text
select id1, sum(v1) as v1 from facts group by id1 order by id1;
-- name: by two texts
select id1, id2, sum(v1) as v1 from facts group by id1, id2 order by id1, id2;
-- name: by many texts
select count(*) as n, max(v1) as v1, max(v3) as v3
from (select id3, sum(v1) as v1, avg(v3) as v3 from facts group by id3) as g;
-- name: means by int
select id4, avg(v1) as v1, avg(v2) as v2, avg(v3) as v3 from facts group by id4 order by id4;
-- name: by many ints
select count(*) as n, max(v1) as v1, max(v2) as v2, max(v3) as v3
from (select id6, sum(v1) as v1, sum(v2) as v2, sum(v3) as v3 from facts group by id6) as g;
-- name: median and deviation
select sum(middle) as middle, sum(spread) as spread
from (select id4, id5, median(v3) as middle, stddev(v3) as spread from facts group by id4, id5) as g;
-- name: range by text
select sum(width) as width from (select id3, max(v1) - min(v2) as width from facts group by id3) as g;
-- name: top two a group
select count(*) as n, sum(v3) as v3
from (select v3, row_number() over (partition by id6 order by v3 desc) as place
      from facts where v3 is not null) as ranked
where place <= 2;
-- name: correlation
select sum(r * r) as r2 from (select id2, id4, corr(v1, v2) as r from facts group by id2, id4) as g;
-- name: by six keys
select count(*) as n, max(v3) as v3, max(c) as c
from (select id1, id2, id3, id4, id5, id6, sum(v3) as v3, count(*) as c from facts
      group by id1, id2, id3, id4, id5, id6) as g;
-- name: quantiles by kind
select kind, quantile_cont(latency, 0.5) as p50, quantile_cont(latency, 0.99) as p99 from events
group by kind order by kind;
-- name: mode by shop
select count(*) as n, sum(usual) as usual
from (select shop, mode(status) as usual from events where shop < 100 group by shop) as g;
-- name: rollup
select kind, country, count(*) as n, sum(bytes) as total from events group by rollup (kind, country)
order by kind, country, n;

-- name: join small
select count(*) as n, sum(v3 * weight) as total from facts join small on id4 = id;
-- name: join medium
select count(*) as n, sum(v3 * weight) as total from facts join medium on id6 = id;
-- name: left join medium
select count(name) as n, sum(v3 * weight) as total from facts left join medium on id6 = id;
-- name: join on text
select count(*) as n, sum(v3 * weight) as total from facts join medium on id3 = name;
-- name: join big
select count(*) as n, sum(v3 * weight) as total from facts join big on id7 = id;
-- name: join users
select plan, age, count(*) as n, sum(price) as revenue
from events join users on events.user_id = users.user_id group by plan, age order by plan, age;
-- name: full join
select count(*) as n, count(id7) as l, count(id) as r from facts full join big on id7 = id;
-- name: users without events
select count(*) as n from users
where not exists (select 1 from events where events.user_id = users.user_id and kind = 'buy');
-- name: join between
select provider, count(*) as n from events join networks on ip between low and high
where event_id < 2000000 group by provider order by provider;
-- name: intervals within a key
select count(*) as n, sum(bytes) as total from events join campaigns
on events.shop = campaigns.shop and ts >= starts and ts < ends where event_id < 1000000;
-- name: band within a key
select count(*) as n from (select user_id, ts from events where kind = 'buy') as a
join (select user_id, ts from events where kind = 'rate' and event_id < 1000000) as b
on a.user_id = b.user_id and a.ts between b.ts and b.ts + interval '1 hour';
-- name: overlapping intervals
select count(*) as n from campaigns as a join campaigns as b
on a.starts < b.ends and b.starts < a.ends;
-- name: join on or
select count(*) as n from (select * from users where age = 20) as a
join (select * from users where age = 21) as b on a.name = b.name or a.phone = b.phone;
-- name: not in, two columns
select count(*) as n from facts where id5 = 0
and (id6, v2) not in (select id6, v2 from facts where id5 = 1 and id4 < 20);
-- name: at least all
select count(*) as n from events where bytes >= all (select bytes from events where shop = 77);
-- name: above own mean
select count(*) as n from events as e
where bytes > 3 * (select avg(bytes) from events where shop = e.shop);
-- name: as-of join
select count(*) as n, sum(b.bytes) as total from (select user_id, ts from events where kind = 'buy') as a
asof join (select user_id, ts, bytes from events where kind = 'click') as b
on a.user_id = b.user_id and a.ts >= b.ts;

-- name: latest row a user
select count(*) as n, sum(bytes) as total, max(kind) as kind
from (select bytes, kind, row_number() over (partition by user_id order by ts desc, event_id) as place
      from events) as ranked
where place = 1;
-- name: top three a shop
select count(*) as n, sum(latency) as total, max(url) as url
from (select latency, url, rank() over (partition by shop order by latency desc nulls last) as place
      from events) as ranked
where place <= 3;
-- name: distinct on
select count(*) as n, sum(bytes) as total
from (select distinct on (shop, kind) bytes from events order by shop, kind, event_id desc) as last;
-- name: distinct rows
select count(*) as n from (select distinct user_id, kind, country from events) as d;
-- name: arg_max
select count(*) as n, max(url) as url
from (select arg_max(url, event_id) as url from events group by user_id) as g;
-- name: sessions
select sum(case when gap is null or gap > interval '30 minutes' then 1 else 0 end) as sessions
from (select ts - lag(ts) over (partition by user_id order by ts) as gap from events) as gaps;
-- name: running total
select max(total) as most, avg(total) as mean
from (select sum(bytes) over (partition by shop order by event_id) as total from events) as w;
-- name: moving mean
select avg(mean) as mean
from (select avg(latency) over (partition by shop order by event_id
                                rows between 9 preceding and current row) as mean from events) as w;
-- name: share of the shop
select sum(bytes / total) as shares
from (select bytes, 1.0 + sum(bytes) over (partition by shop) as total from events) as w;
-- name: count of the user
select sum(n) as pairs from (select count(*) over (partition by user_id) as n from events) as w;
-- name: global rank
select sum(place) as total from (select rank() over (order by bytes) as place from events) as w;
-- name: deciles
select tile, min(bytes) as least
from (select bytes, ntile(10) over (partition by kind order by bytes) as tile from events) as w
group by tile order by tile;

-- name: host by regex
select regexp_replace(referrer, '^https?://(?:www\.)?([^/]+)/.*$', '\1') as host, count(*) as n
from events where referrer is not null group by host order by n desc, host limit 10;
-- name: regex extract
select count(*) as n, max(regexp_extract(url, 'item/(\d+)\?ref=(\w+)', 2)) as ref from events
where event_id < 3000000;
-- name: regex match
select count(*) as n from events where regexp_matches(url, '(cedar|reef)\d+\.example/[a-f]');
-- name: split_part
select split_part(url, '/', 4) as section, count(*) as n from events group by section
order by section;
-- name: clean text
select max(replace(upper(trim(url)), 'HTTPS://', '')) as last, sum(length(substr(url, 13, 20))) as n
from events;
-- name: concatenate
select max(concat(kind, ':', country, ':', cast(shop as varchar))) as last from events;
-- name: md5
select max(md5(url)) as digest from events where event_id < 3000000;
-- name: word counts
select word, count(*) as n from (select unnest(string_split(review, ' ')) as word from events) as w
group by word order by n desc, word limit 10;
-- name: string_agg
select sum(length(path)) as size, max(path) as path
from (select string_agg(kind, '>' order by event_id) as path from events
      where event_id < 3000000 group by user_id) as g;
-- name: parse times
select max(strptime(logged, '%d/%m/%Y %H:%M:%S')) as last from events;
-- name: format times
select strftime(ts, '%Y-%m-%d %H') as hour, count(*) as n from events group by hour
order by n desc, hour limit 10;
-- name: by day
select date_trunc('day', ts) as day, count(*) as n, avg(latency) as latency from events
group by day order by day;
-- name: date parts
select extract(month from ts) as m, extract(dow from ts) as d, extract(hour from ts) as h,
       count(*) as n
from events group by m, d, h order by m, d, h;
-- name: cohorts
select date_trunc('year', joined) as cohort, date_diff('month', joined, ts::date) // 12 as years,
       count(*) as n
from events join users on events.user_id = users.user_id where kind = 'buy'
group by cohort, years order by cohort, years;
-- name: numbers to text and back
select sum(cast(cast(bytes as varchar) as bigint)) as total from events;

-- name: one JSON path
select payload ->> '$.plan' as plan, count(*) as n from events group by plan order by plan;
-- name: four JSON paths
select max(payload ->> '$.plan') as plan, sum((payload ->> '$.items')::int) as items,
       sum((payload ->> '$.cart.total')::double) as total, max(payload ->> '$.cart.coupon') as coupon
from events;
-- name: to JSON
select sum(length(json_object('id', event_id, 'kind', kind, 'tags', tags)::varchar)) as size
from events where event_id < 2000000;
-- name: one field
select device.os as os, count(*) as n from events group by os order by os;
-- name: deep fields
select avg(device.screen.w * device.screen.h) as area from events where device.version < 3;
-- name: whole structs
select count(*) as n from (select distinct device from events where event_id < 1000000) as d;
-- name: list lengths
select sum(array_length(tags)) as tags, sum(array_length(scores)) as scores from events;
-- name: list contains
select count(*) as n from events where array_contains(tags, 'cedar');
-- name: unnest
select tag, count(*) as n from (select unnest(tags) as tag from events) as t group by tag
order by n desc, tag limit 10;
-- name: lambdas
select sum(list_sum(list_transform(list_filter(scores, lambda s: s > 5), lambda s: s * 2))) as total
from events;
-- name: collect lists
select sum(array_length(shops)) as n
from (select array_agg(shop) as shops from events group by user_id) as g;

-- name: pivot
select * from (pivot (select country, kind, bytes from events) on kind using sum(bytes))
order by country;
-- name: unpivot
select name, sum(value) as total
from (unpivot (select id4, id5, v1, v2 from facts) on id4, id5, v1, v2) group by name order by name;
-- name: union
select count(*) as n from (select user_id from events where kind = 'buy'
                           union select user_id from events where status = 500) as u;
-- name: intersect
select count(*) as n from (select user_id, shop from events where kind = 'buy'
                           intersect select user_id, shop from events where kind = 'view') as u;
-- name: except
select count(*) as n from (select url from events where kind = 'cart'
                           except select url from events where kind = 'buy') as u;
-- name: funnel
select count(*) as users, count(clicked) as clicked, sum(case when bought > clicked then 1 end) as won
from (select min(ts) filter (where kind = 'click') as clicked,
             max(ts) filter (where kind = 'buy') as bought from events group by user_id) as g;

-- name: read CSV, few columns
select kind, sum(bytes) as total from read_csv('$data/events.csv') group by kind order by kind;
-- name: read CSV, all columns
select max(event_id) as a, max(ts) as b, max(user_id) as c, max(shop) as d, max(kind) as e,
       max(country) as f, max(status) as g, max(bytes) as h, max(latency) as i, max(price) as j,
       max(url) as k, max(phrase) as l
from read_csv('$data/events.csv');
-- name: read JSON, flat
select kind, avg(latency) as latency from read_json('$data/events.jsonl') group by kind order by kind;
-- name: read JSON, nested
select device.os as os, max(device.screen.w) as w, sum(array_length(tags)) as tags,
       sum(array_length(scores)) as scores
from read_json('$data/events.jsonl') group by os order by os;
-- name: write Parquet
copy (select event_id, ts, user_id, shop, kind, country, bytes, latency, price, url from events
      where event_id < 4000000) to '$out/rows.parquet';
-- name: write nested Parquet
copy (select event_id, device, tags, scores from events where event_id < 2000000)
to '$out/rows.parquet';
-- name: write sorted
copy (select event_id, ts, user_id, kind, bytes, url from events where event_id < 4000000
      order by user_id, ts) to '$out/rows.parquet';
-- name: write partitions
copy (select event_id, ts, user_id, kind, status, bytes, url from events where event_id < 4000000)
to '$out/rows' (format parquet, partition_by (kind, status));
-- name: write CSV
copy (select event_id, ts, user_id, kind, bytes, latency, url from events where event_id < 2000000)
to '$out/rows.csv';
-- name: write JSON
copy (select event_id, kind, latency, device, tags from events where event_id < 1000000)
to '$out/rows.json';
