"""MATCH_RECOGNIZE, pattern_recognize and CEPExecutor give what plain models of them give."""

import itertools
import operator
import random
import re
import signal
from collections import Counter
from contextlib import suppress
from functools import partial

import pattern_model as model
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tammar

SCHEMA = pa.schema({name: pa.int64() for name in ("t", "k", "x", "id")} | {"s": pa.string()})
KEYS = [(), ("k",), ("k", "s")]


def random_rows(choose, count, nulls=True):
    times = sorted(choose.randrange(-count // 2, count // 2 + 1) for _ in range(count))
    return [
        {
            "t": time,
            "k": choose.choice([0, 1, None]),
            "x": choose.choice([*range(8)] + [None] * nulls),
            "id": id,
            "s": choose.choice(["a text that is too long to be inline", ""]),
        }
        for id, time in enumerate(times)
    ]


def partitions(rows, keys):
    groups = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return groups.items()


def sorted_file(context, rows, folder):
    path = folder / f"{len(list(folder.iterdir()))}.parquet"
    pq.write_table(pa.Table.from_pylist(rows, SCHEMA), path, row_group_size=max(len(rows) // 7, 1))
    return context.read_sorted_parquet(path, "t")


def tuples(stream):
    return [tuple(row.values()) for row in stream.to_arrow().to_pylist()]


def compare(test, a, b):
    return a is not None and b is not None and test(a, b)


def plus(value, addend):
    return None if value is None else value + addend


# In each, U is the subset (A, B).
CONDITIONS = {
    "true": lambda m: True,
    "x > 2": lambda m: compare(operator.gt, m.at(), 2),
    "x < prev(x)": lambda m: compare(operator.lt, m.at(), m.at(moved=-1)),
    "x <> next(x, 2)": lambda m: compare(operator.ne, m.at(), m.at(moved=2)),
    "x >= A.x": lambda m: compare(operator.ge, m.at(), m.at("A")),
    "x > 0 and x <= first(x) + 2.5": lambda m: (
        m.at() != 0 and compare(operator.le, m.at(), plus(m.at(index=0), 2.5))
    ),
    "x <> coalesce(last(U.x, 1), 3)": lambda m: compare(
        operator.ne, m.at(), 3 if m.at("AB", -2) is None else m.at("AB", -2)
    ),
    "B.x is null or x > prev(first(B.x))": lambda m: (
        m.at("B") is None or compare(operator.gt, m.at(), m.at("B", 0, -1))
    ),
    "count(U.*) < 3": lambda m: len(m.positions("AB")) < 3,
    "sum(x) < 14": lambda m: bool(m.values()) and sum(m.values()) < 14,
    "count(distinct A.x) <> 2": lambda m: len(set(m.values("A"))) != 2,
    "prev(classifier()) is distinct from 'B'": lambda m: m.labels[-2:-1].upper() != "B",
    "(x + match_number()) % 3 > 0": lambda m: m.at() is not None and (m.at() + m.number) % 3 > 0,
}
# Only a search that has tried many other ways finds these true.
RARE_CONDITIONS = {
    "count(B.*) = 6": lambda m: len(m.positions("B")) == 6,
    "first(B.id, 1) = 1": lambda m: m.at("B", 1, column="id") == 1,
    "last(A.id, 1) = 0": lambda m: m.at("A", -2, column="id") == 0,
    "sum(B.id) = 17": lambda m: sum(m.positions("B")) == 17,
    "prev(classifier(), 7) = 'B'": lambda m: m.labels[-8:-7] == "B",
    "next(first(classifier(A))) = 'B'": lambda m: m.labels.lstrip("B").startswith("AB"),
    "string_agg(classifier(U), '') like 'BAB%'": lambda m: m.labels.startswith("BAB"),
}
# Each takes the match so far, and the whole of it.
MEASURES = {
    "match_number()": lambda m, whole: m.number,
    "classifier()": lambda m, whole: m.labels[-1:].upper() or None,
    "first(id)": lambda m, whole: m.at(index=0, column="id"),
    "U.s": lambda m, whole: m.at("AB", column="s"),
    "count(*)": lambda m, whole: len(m.labels),
    "final count(B.x) - running count(B.*)": lambda m, whole: (
        len(whole.values("B")) - len(m.positions("B"))
    ),
    "first(U.id, 1)": lambda m, whole: m.at("AB", 1, column="id"),
    "next(final last(A.id), 3)": lambda m, whole: whole.at("A", moved=3, column="id"),
    "prev(C.id + 1, 2)": lambda m, whole: plus(m.at("C", moved=-2, column="id"), 1),
    "max(U.x)": lambda m, whole: max(m.values("AB"), default=None),
    "final string_agg(classifier(), '')": lambda m, whole: whole.labels.upper() or None,
}
MODES = [
    "one row per match",
    "all rows per match",
    "all rows per match omit empty matches",
    "all rows per match with unmatched rows",
]


class TooManyWaysError(Exception):
    pass


class RandomMatch:
    def __init__(self, choose, most_rows=40, tree=None, conditions=tuple(CONDITIONS)):
        self.mode = choose.choice(MODES[:3] if tree else MODES)
        self.keys = choose.choice(KEYS)
        self.overlap = choose.random() < 0.3
        self.rows = random_rows(choose, choose.randint(most_rows // 2, most_rows))
        # The model takes exponential time on some patterns.
        while True:
            self.tree = tree or model.random_pattern(choose, 3, "unmatched" not in self.mode)
            self.define = {name: choose.choice(conditions) for name in model.VARIABLES}
            if set(model.VARIABLES) <= set(model.pattern_text(self.tree)):
                with suppress(TooManyWaysError):
                    self.expected()
                    return

    def sql(self):
        names = [f"m{i}" for i in range(len(MEASURES))]
        return f"""
            select {", ".join([*self.keys, *names, *["id"] * ("all" in self.mode)])}
            from t match_recognize (
              {"partition by " + ", ".join(self.keys) if self.keys else ""} order by t
              measures {", ".join(map(" as ".join, zip(MEASURES, names, strict=True)))}
              {self.mode} after match skip {"to next row" if self.overlap else "past last row"}
              pattern ({model.pattern_text(self.tree)}) subset U = (A, B)
              define {", ".join(map(" as ".join, self.define.items()))})"""

    def expected(self):
        known, tries = CONDITIONS | RARE_CONDITIONS, itertools.count()

        def holds(name, match):
            if next(tries) > 20_000:
                raise TooManyWaysError
            return known[self.define[name]](match)

        define = {name: partial(holds, name) for name in self.define}
        return Counter(
            (*key, *values)
            for key, rows in partitions(self.rows, self.keys)
            for values in self._output(rows, model.matches(self.tree, rows, define, self.overlap))
        )

    def _output(self, rows, matches):
        unmatched = set(range(len(rows)))
        for whole in matches:
            unmatched -= {whole.start, *whole.positions()}
            if "one" in self.mode:
                yield [measure(whole, whole) for measure in MEASURES.values()]
                continue
            lengths = [i + 1 for i, label in enumerate(whole.labels) if label.isupper()]
            for length in lengths if whole.labels or "omit" in self.mode else [0]:
                so_far = whole.with_labels(whole.labels[:length])
                row = rows[whole.start + max(length - 1, 0)]
                yield [*(measure(so_far, whole) for measure in MEASURES.values()), row["id"]]
        for position in unmatched if "unmatched" in self.mode else ():
            yield [*[None] * len(MEASURES), rows[position]["id"]]

    def check(self, context, folder):
        context.register("t", sorted_file(context, self.rows, folder))
        expected = self.expected()
        assert Counter(tuples(context.sql(self.sql()))) == expected, self.sql()
        return expected.total()


# Each takes the values of the events so far, the candidate's last.
EVENT_CONDITIONS = {
    "x < 5": lambda *xs: compare(operator.lt, xs[-1], 5),
    "x > e0.x": lambda *xs: compare(operator.gt, xs[-1], xs[0]),
    "x > 1 and x >= {last}.x + 1": lambda *xs: (
        compare(operator.gt, xs[-1], 1) and compare(operator.gt, xs[-1], xs[-2])
    ),
    "(x + {last}.x) % 3 = 0": lambda *xs: None not in xs[-2:] and sum(xs[-2:]) % 3 == 0,
    "e1.x is null or x <> e1.x": lambda *xs: xs[1] is None or compare(operator.ne, xs[-1], xs[1]),
}


class RandomSequence:
    def __init__(self, choose, most_rows=80):
        self.keys = choose.choice(KEYS)
        self.span = choose.randint(1, 14)
        self.rows = random_rows(choose, choose.randint(most_rows // 2, most_rows))
        texts = [choose.choice([None, "x < 5"])]
        texts += choose.choices(list(EVENT_CONDITIONS), k=choose.randint(1, 4))
        self.events = [(f"e{i}", it and it.format(last=f"e{i - 1}")) for i, it in enumerate(texts)]
        self.conditions = [EVENT_CONDITIONS.get(text, lambda x: True) for text in texts]

    def expected(self):
        return Counter(
            (number, *times, *key)
            for key, rows in partitions(self.rows, self.keys)
            for number, times in enumerate(model.event_sequences(rows, self.conditions, self.span))
        )

    def check(self, context, folder):
        stream = sorted_file(context, self.rows, folder)
        found = tuples(stream.pattern_recognize("t", self.events, self.span, self.keys))
        assert Counter(found) == self.expected(), self.events
        assert found == sorted(found, key=lambda row: (row[2], row[1]))
        return len(found)


def with_random_batches(choose, cluster=None):
    context = tammar.Context(cluster) if cluster else tammar.Context()
    context.set_config("batch_rows", choose.choice([1, 2, 5, 4096]))
    context.set_config("threads", choose.randint(1, 3))
    return context


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("case", [RandomMatch, RandomSequence])
def test_against_the_model(case, seed, tmp_path):
    choose = random.Random(seed)
    assert sum(case(choose).check(with_random_batches(choose), tmp_path) for _ in range(40)) > 200


def test_searches_that_backtrack_through_many_histories(tmp_path):
    choose = random.Random(0)
    tree = ("then", ("repeat", ("or", "A", "B"), "+", ""), "C", "$")
    for condition in list(RARE_CONDITIONS) * 5:
        case = RandomMatch(choose, 10, tree)
        case.keys = ()
        case.define = {"A": "true", "B": "true", "C": condition}
        case.check(with_random_batches(choose), tmp_path)


@pytest.mark.parametrize("seed", range(2))
def test_against_regular_expressions(seed):
    choose = random.Random(seed)
    for _ in range(100):
        tree = model.random_pattern(choose, 4)
        text = model.pattern_text(tree)
        digits = "".join(choose.choices("01234567", k=14))
        define = [f"{it} as x & {1 << i} > 0" for i, it in enumerate(model.VARIABLES) if it in text]
        context = with_random_batches(choose)
        table = pa.table({"t": range(len(digits)), "x": list(map(int, digits))})
        context.register("t", context.from_arrow(table))
        found = context.sql(f"""
            select t, any_value(size) from t match_recognize (
              order by t measures final count(*) as size, count(*) as so_far
              all rows per match after match skip to next row
              pattern ({text}) {"define " + ", ".join(define) if define else ""})
            where so_far <= 1 group by t order by t""")
        regex = re.compile(model.regex_text(tree))
        matches = filter(None, (regex.match(digits, start) for start in range(len(digits))))
        assert tuples(found) == [(it.start(), len(it[0])) for it in matches], (text, digits)


@pytest.mark.parametrize("workers", [1, 2, 3])
@pytest.mark.parametrize("case", [RandomMatch, RandomSequence])
def test_on_workers(case, workers, cluster_of, tmp_path):
    choose = random.Random(workers)
    contexts = (with_random_batches(choose, cluster_of(workers)) for _ in range(6))
    assert sum(case(choose).check(context, tmp_path) for context in contexts) > 0


@pytest.mark.parametrize("step", [4, 12])
@pytest.mark.parametrize("kind", ["match", "sequence"])
def test_with_a_killed_worker(kind, step, tmp_path):
    choose = random.Random(step)
    if kind == "match":
        tree = ("then", "A", ("repeat", ("or", "B", "C"), "{1,3}", ""))
        case = RandomMatch(choose, 1500, tree, ["x > 2", "x < prev(x)", "x >= A.x"])
    else:
        case = RandomSequence(choose, 1500)
    case.keys = ("k", "s")
    with tammar.LocalCluster(3) as cluster:
        context = tammar.Context(cluster)
        context.set_config("batch_rows", 16)
        context.set_config("queue_bytes", 1)
        context.set_config("_faults", [f"1 {step} {int(signal.SIGKILL)} 0"])
        assert case.check(context, tmp_path) > 0
        assert (context.last_run.workers_lost, context.last_run.restarts) == (1, 0)


def run_executor(context, path, executor):
    graph = tammar.TaskGraph(context)
    one = tammar.SingleChannelStrategy()
    source = graph.new_input_reader_node(tammar.InputParquetDataset(path), placement_strategy=one)
    result = graph.new_blocking_node({0: source}, executor, placement_strategy=one)
    graph.run()
    return result


def test_the_executor_agrees(each_ctx, tmp_path):
    choose = random.Random(1)
    for _ in range(10):
        case = RandomSequence(choose)
        pq.write_table(pa.Table.from_pylist(case.rows, SCHEMA), tmp_path / "t.parquet")
        executor = tammar.CEPExecutor(SCHEMA.names, case.events, "t", case.span, case.keys)
        found = run_executor(each_ctx, tmp_path / "t.parquet", executor)
        assert Counter(tuples(found)) == case.expected()


def test_the_executor_checks_the_order(each_ctx, tmp_path):
    pq.write_table(pa.table({"t": [*range(50), None, 7]}), tmp_path / "t.parquet")
    executor = tammar.CEPExecutor(["t"], [("a", None), ("b", "t < 0")], "t", 5)
    with pytest.raises(tammar.DataError, match="not in order by 't': 7 comes after 49"):
        run_executor(each_ctx, tmp_path / "t.parquet", executor)
