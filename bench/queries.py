"""The 22 TPC-H queries as DataStreams, with the specification's validation parameters.

Each is one plan. Joins are ordered by hand and subqueries are written as joins; the engine picks
the build sides. A join keeps its left key and drops the right one.
"""

from collections.abc import Callable
from typing import NamedTuple

from tammar import DataStream

PRICE = "l_extendedprice * (1 - l_discount)"


class Tables(NamedTuple):
    customer: DataStream
    lineitem: DataStream
    nation: DataStream
    orders: DataStream
    part: DataStream
    partsupp: DataStream
    region: DataStream
    supplier: DataStream

    @classmethod
    def read(cls, reader: Callable[[str], DataStream], files: dict[str, str]) -> "Tables":
        return cls(**{name: reader(path) for name, path in files.items()})


def during(column: str, first_day: str, span: str) -> str:
    start = f"date '{first_day}'"
    return f"{column} >= {start} and {column} < {start} + interval '{span}'"


def nations_in(t: Tables, region: str) -> DataStream:
    regions = t.region.filter(t.region["r_name"] == region)
    return t.nation.join(regions, left_on="n_regionkey", right_on="r_regionkey")


def suppliers_in(t: Tables, nation: str) -> DataStream:
    nations = t.nation.filter(t.nation["n_name"] == nation)
    return t.supplier.join(nations, left_on="s_nationkey", right_on="n_nationkey")


def q1(t: Tables) -> DataStream:
    """Pricing summary report."""
    return (
        t.lineitem.filter_sql("l_shipdate <= date '1998-12-01' - interval '90' day")
        .groupby(["l_returnflag", "l_linestatus"])
        .agg_sql(f"""
            sum(l_quantity) as sum_qty,
            sum(l_extendedprice) as sum_base_price,
            sum({PRICE}) as sum_disc_price,
            sum({PRICE} * (1 + l_tax)) as sum_charge,
            avg(l_quantity) as avg_qty,
            avg(l_extendedprice) as avg_price,
            avg(l_discount) as avg_disc,
            count(*) as count_order""")
        .sort(["l_returnflag", "l_linestatus"])
    )


def q2(t: Tables) -> DataStream:
    """Minimum cost supplier."""
    nations = nations_in(t, "EUROPE")
    suppliers = t.supplier.join(nations, left_on="s_nationkey", right_on="n_nationkey")
    offers = (
        t.part.filter_sql("p_size = 15 and p_type like '%BRASS'")
        .join(t.partsupp, left_on="p_partkey", right_on="ps_partkey")
        .join(suppliers, left_on="ps_suppkey", right_on="s_suppkey")
    )
    cheapest = offers.groupby("p_partkey").agg_sql("min(ps_supplycost) as ps_supplycost")
    ranking = ["s_acctbal", "n_name", "s_name", "p_partkey"]
    details = ["p_mfgr", "s_address", "s_phone", "s_comment"]
    return (
        offers.join(cheapest, on=["p_partkey", "ps_supplycost"])
        .select(["s_acctbal", "s_name", "n_name", "p_partkey", *details])
        .top_k(ranking, 100, descending=[True, False, False, False])
    )


def q3(t: Tables) -> DataStream:
    """Shipping priority."""
    customers = t.customer.filter_sql("c_mktsegment = 'BUILDING'")
    orders = t.orders.filter_sql("o_orderdate < date '1995-03-15'").join(
        customers, left_on="o_custkey", right_on="c_custkey"
    )
    return (
        t.lineitem.filter_sql("l_shipdate > date '1995-03-15'")
        .join(orders, left_on="l_orderkey", right_on="o_orderkey")
        .groupby(["l_orderkey", "o_orderdate", "o_shippriority"])
        .agg_sql(f"sum({PRICE}) as revenue")
        .select(["l_orderkey", "revenue", "o_orderdate", "o_shippriority"])
        .top_k(["revenue", "o_orderdate"], 10, descending=[True, False])
    )


def q4(t: Tables) -> DataStream:
    """Order priority checking."""
    late = t.lineitem.filter_sql("l_commitdate < l_receiptdate")
    return (
        t.orders.filter_sql(during("o_orderdate", "1993-07-01", "3 months"))
        .join(late, left_on="o_orderkey", right_on="l_orderkey", how="semi")
        .groupby("o_orderpriority")
        .agg_sql("count(*) as order_count")
        .sort("o_orderpriority")
    )


def q5(t: Tables) -> DataStream:
    """Local supplier volume."""
    nations = nations_in(t, "ASIA")
    customers = t.customer.join(nations, left_on="c_nationkey", right_on="n_nationkey")
    orders = t.orders.filter_sql(during("o_orderdate", "1994-01-01", "1 year")).join(
        customers, left_on="o_custkey", right_on="c_custkey"
    )
    return (
        t.lineitem.join(orders, left_on="l_orderkey", right_on="o_orderkey")
        .join(
            t.supplier, left_on=["l_suppkey", "c_nationkey"], right_on=["s_suppkey", "s_nationkey"]
        )
        .groupby("n_name")
        .agg_sql(f"sum({PRICE}) as revenue")
        .sort("revenue", descending=True)
    )


def q6(t: Tables) -> DataStream:
    """Forecasting revenue change."""
    return (
        t.lineitem.filter_sql(during("l_shipdate", "1994-01-01", "1 year"))
        .filter_sql("l_discount between 0.06 - 0.01 and 0.06 + 0.01 and l_quantity < 24")
        .agg_sql("sum(l_extendedprice * l_discount) as revenue")
    )


def q7(t: Tables) -> DataStream:
    """Volume shipping."""
    nations = t.nation.filter_sql("n_name in ('FRANCE', 'GERMANY')")
    suppliers = t.supplier.join(
        nations.rename({"n_name": "supp_nation"}), left_on="s_nationkey", right_on="n_nationkey"
    )
    customers = t.customer.join(
        nations.rename({"n_name": "cust_nation"}), left_on="c_nationkey", right_on="n_nationkey"
    )
    orders = t.orders.join(customers, left_on="o_custkey", right_on="c_custkey")
    keys = ["supp_nation", "cust_nation", "l_year"]
    return (
        t.lineitem.filter_sql("l_shipdate between date '1995-01-01' and date '1996-12-31'")
        .join(suppliers, left_on="l_suppkey", right_on="s_suppkey")
        .join(orders, left_on="l_orderkey", right_on="o_orderkey")
        .filter_sql("supp_nation <> cust_nation")
        .with_columns_sql("year(l_shipdate) as l_year")
        .groupby(keys)
        .agg_sql(f"sum({PRICE}) as revenue")
        .sort(keys)
    )


def q8(t: Tables) -> DataStream:
    """National market share."""
    parts = t.part.filter_sql("p_type = 'ECONOMY ANODIZED STEEL'")
    lines = t.lineitem.join(parts, left_on="l_partkey", right_on="p_partkey")
    customers = t.customer.join(
        nations_in(t, "AMERICA"), left_on="c_nationkey", right_on="n_nationkey"
    )
    return (
        t.orders.filter_sql("o_orderdate between date '1995-01-01' and date '1996-12-31'")
        .join(lines, left_on="o_orderkey", right_on="l_orderkey")
        .join(customers.select(["c_custkey"]), left_on="o_custkey", right_on="c_custkey")
        .join(t.supplier, left_on="l_suppkey", right_on="s_suppkey")
        .join(t.nation, left_on="s_nationkey", right_on="n_nationkey")
        .with_columns_sql(f"year(o_orderdate) as o_year, {PRICE} as volume")
        .groupby("o_year")
        .agg_sql(
            "sum(case when n_name = 'BRAZIL' then volume else 0 end) / sum(volume) as mkt_share"
        )
        .sort("o_year")
    )


def q9(t: Tables) -> DataStream:
    """Product type profit measure."""
    parts = t.part.filter_sql("p_name like '%green%'")
    offers = (
        t.partsupp.join(parts, left_on="ps_partkey", right_on="p_partkey")
        .join(t.supplier, left_on="ps_suppkey", right_on="s_suppkey")
        .join(t.nation, left_on="s_nationkey", right_on="n_nationkey")
    )
    return (
        t.lineitem.join(
            offers, left_on=["l_partkey", "l_suppkey"], right_on=["ps_partkey", "ps_suppkey"]
        )
        .join(t.orders, left_on="l_orderkey", right_on="o_orderkey")
        .with_columns_sql("n_name as nation, year(o_orderdate) as o_year")
        .groupby(["nation", "o_year"])
        .agg_sql(f"sum({PRICE} - ps_supplycost * l_quantity) as sum_profit")
        .sort(["nation", "o_year"], descending=[False, True])
    )


def q10(t: Tables) -> DataStream:
    """Returned item reporting."""
    orders = t.orders.filter_sql(during("o_orderdate", "1993-10-01", "3 months"))
    returns = t.lineitem.filter_sql("l_returnflag = 'R'").join(
        orders, left_on="l_orderkey", right_on="o_orderkey"
    )
    details = ["c_acctbal", "n_name", "c_address", "c_phone", "c_comment"]
    return (
        t.customer.join(t.nation, left_on="c_nationkey", right_on="n_nationkey")
        .join(returns, left_on="c_custkey", right_on="o_custkey")
        .groupby(["c_custkey", "c_name", *details])
        .agg_sql(f"sum({PRICE}) as revenue")
        .select(["c_custkey", "c_name", "revenue", *details])
        .top_k("revenue", 20, descending=True)
    )


def q11(t: Tables) -> DataStream:
    """Important stock identification."""
    stock = t.partsupp.join(suppliers_in(t, "GERMANY"), left_on="ps_suppkey", right_on="s_suppkey")
    threshold = stock.agg_sql("sum(ps_supplycost * ps_availqty) * 0.0001 as threshold")
    return (
        stock.groupby("ps_partkey")
        .agg_sql("sum(ps_supplycost * ps_availqty) as value")
        .join(threshold, how="cross")
        .filter_sql("value > threshold")
        .select(["ps_partkey", "value"])
        .sort("value", descending=True)
    )


def q12(t: Tables) -> DataStream:
    """Shipping modes and order priority."""
    is_high = "o_orderpriority in ('1-URGENT', '2-HIGH')"
    return (
        t.lineitem.filter_sql("l_shipmode in ('MAIL', 'SHIP')")
        .filter_sql("l_commitdate < l_receiptdate and l_shipdate < l_commitdate")
        .filter_sql(during("l_receiptdate", "1994-01-01", "1 year"))
        .join(t.orders, left_on="l_orderkey", right_on="o_orderkey")
        .groupby("l_shipmode")
        .agg_sql(f"""
            sum(case when {is_high} then 1 else 0 end) as high_line_count,
            sum(case when not {is_high} then 1 else 0 end) as low_line_count""")
        .sort("l_shipmode")
    )


def q13(t: Tables) -> DataStream:
    """Customer distribution."""
    orders = t.orders.filter_sql("o_comment not like '%special%requests%'")
    return (
        t.customer.join(orders, left_on="c_custkey", right_on="o_custkey", how="left")
        .groupby("c_custkey")
        .agg_sql("count(o_orderkey) as c_count")
        .groupby("c_count")
        .agg_sql("count(*) as custdist")
        .sort(["custdist", "c_count"], descending=[True, True])
    )


def q14(t: Tables) -> DataStream:
    """Promotion effect."""
    promoted = f"case when p_type like 'PROMO%' then {PRICE} else 0 end"
    return (
        t.lineitem.filter_sql(during("l_shipdate", "1995-09-01", "1 month"))
        .join(t.part, left_on="l_partkey", right_on="p_partkey")
        .agg_sql(f"100.00 * sum({promoted}) / sum({PRICE}) as promo_revenue")
    )


def q15(t: Tables) -> DataStream:
    """Top supplier."""
    revenue = (
        t.lineitem.filter_sql(during("l_shipdate", "1996-01-01", "3 months"))
        .groupby("l_suppkey")
        .agg_sql(f"sum({PRICE}) as total_revenue")
    )
    most = revenue.agg_sql("max(total_revenue) as most")
    top = revenue.join(most, how="cross").filter_sql("total_revenue = most")
    return (
        t.supplier.join(top, left_on="s_suppkey", right_on="l_suppkey")
        .select(["s_suppkey", "s_name", "s_address", "s_phone", "total_revenue"])
        .sort("s_suppkey")
    )


def q16(t: Tables) -> DataStream:
    """Parts and supplier relationship."""
    parts = t.part.filter_sql("""
        p_brand <> 'Brand#45' and p_type not like 'MEDIUM POLISHED%'
        and p_size in (49, 14, 23, 45, 19, 3, 36, 9)""")
    criticised = t.supplier.filter_sql("s_comment like '%Customer%Complaints%'")
    keys = ["p_brand", "p_type", "p_size"]
    return (
        t.partsupp.join(parts, left_on="ps_partkey", right_on="p_partkey")
        .join(criticised, left_on="ps_suppkey", right_on="s_suppkey", how="anti")
        .groupby(keys)
        .agg_sql("count(distinct ps_suppkey) as supplier_cnt")
        .sort(["supplier_cnt", *keys], descending=[True, False, False, False])
    )


def q17(t: Tables) -> DataStream:
    """Small-quantity-order revenue."""
    parts = t.part.filter_sql("p_brand = 'Brand#23' and p_container = 'MED BOX'")
    lines = t.lineitem.join(parts, left_on="l_partkey", right_on="p_partkey")
    small = lines.groupby("l_partkey").agg_sql("0.2 * avg(l_quantity) as small_quantity")
    return (
        lines.join(small, on="l_partkey")
        .filter_sql("l_quantity < small_quantity")
        .agg_sql("sum(l_extendedprice) / 7.0 as avg_yearly")
    )


def q18(t: Tables) -> DataStream:
    """Large volume customer."""
    large = (
        t.lineitem.groupby("l_orderkey")
        .agg_sql("sum(l_quantity) as quantity")
        .filter_sql("quantity > 300")
    )
    orders = t.orders.join(large, left_on="o_orderkey", right_on="l_orderkey", how="semi")
    return (
        t.customer.join(orders, left_on="c_custkey", right_on="o_custkey")
        .join(t.lineitem, left_on="o_orderkey", right_on="l_orderkey")
        .groupby(["c_name", "c_custkey", "o_orderkey", "o_orderdate", "o_totalprice"])
        .agg_sql("sum(l_quantity) as total_quantity")
        .top_k(["o_totalprice", "o_orderdate"], 100, descending=[True, False])
    )


def q19(t: Tables) -> DataStream:
    """Discounted revenue."""
    return (
        t.lineitem.filter_sql("l_shipmode in ('AIR', 'AIR REG')")
        .filter_sql("l_shipinstruct = 'DELIVER IN PERSON'")
        .join(t.part, left_on="l_partkey", right_on="p_partkey")
        .filter_sql("""
            p_brand = 'Brand#12' and p_container in ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG')
                and l_quantity between 1 and 11 and p_size between 1 and 5
            or p_brand = 'Brand#23' and p_container in ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK')
                and l_quantity between 10 and 20 and p_size between 1 and 10
            or p_brand = 'Brand#34' and p_container in ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG')
                and l_quantity between 20 and 30 and p_size between 1 and 15""")
        .agg_sql(f"sum({PRICE}) as revenue")
    )


def q20(t: Tables) -> DataStream:
    """Potential part promotion."""
    parts = t.part.filter_sql("p_name like 'forest%'")
    stock = t.partsupp.join(parts, left_on="ps_partkey", right_on="p_partkey", how="semi")
    excess = (
        t.lineitem.filter_sql(during("l_shipdate", "1994-01-01", "1 year"))
        .join(stock, left_on=["l_partkey", "l_suppkey"], right_on=["ps_partkey", "ps_suppkey"])
        .groupby(["l_partkey", "l_suppkey", "ps_availqty"])
        .agg_sql("sum(l_quantity) as shipped")
        .filter_sql("ps_availqty > 0.5 * shipped")
    )
    return (
        suppliers_in(t, "CANADA")
        .join(excess, left_on="s_suppkey", right_on="l_suppkey", how="semi")
        .select(["s_name", "s_address"])
        .sort("s_name")
    )


def q21(t: Tables) -> DataStream:
    """Suppliers who kept orders waiting."""
    is_late = "l_receiptdate > l_commitdate"
    suppliers = suppliers_in(t, "SAUDI ARABIA")
    late = t.lineitem.filter_sql(is_late).join(
        suppliers, left_on="l_suppkey", right_on="s_suppkey", how="semi"
    )
    orders = t.orders.filter_sql("o_orderstatus = 'F'").join(
        late, left_on="o_orderkey", right_on="l_orderkey", how="semi"
    )
    return (
        t.lineitem.join(orders, left_on="l_orderkey", right_on="o_orderkey")
        .with_columns_sql(f"case when {is_late} then l_suppkey end as late_supplier")
        .groupby("l_orderkey")
        .agg_sql("""
            min(l_suppkey) <> max(l_suppkey) as has_other_suppliers,
            min(late_supplier) = max(late_supplier) as was_late_alone,
            min(late_supplier) as culprit,
            count(late_supplier) as late_lines""")
        .filter_sql("has_other_suppliers and was_late_alone")
        .join(suppliers, left_on="culprit", right_on="s_suppkey")
        .groupby("s_name")
        .agg_sql("sum(late_lines)::bigint as numwait")
        .top_k(["numwait", "s_name"], 100, descending=[True, False])
    )


def q22(t: Tables) -> DataStream:
    """Global sales opportunity."""
    customers = t.customer.with_columns_sql("substring(c_phone, 1, 2) as cntrycode").filter_sql(
        "cntrycode in ('13', '31', '23', '29', '30', '18', '17')"
    )
    average = customers.filter_sql("c_acctbal > 0.00").agg_sql("avg(c_acctbal) as average")
    return (
        customers.join(average, how="cross")
        .filter_sql("c_acctbal > average")
        .join(t.orders, left_on="c_custkey", right_on="o_custkey", how="anti")
        .groupby("cntrycode")
        .agg_sql("count(*) as numcust, sum(c_acctbal) as totacctbal")
        .sort("cntrycode")
    )


QUERIES: dict[int, Callable[[Tables], DataStream]] = {
    number: globals()[f"q{number}"] for number in range(1, 23)
}
