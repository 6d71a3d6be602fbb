"""Which tests a switched mutant runs, and what confirms its verdict, against a scripted test driver."""

import json

import pytest

from profiles.model.blob import Blob
from profiles.model.body import Fact
from profiles.model.facts.mutation import Mutant, Verdict
from profiles.model.plan import Walk
from profiles.model.requests import Result
from profiles.model.results import Built
from profiles.moonbit.module import load_module
from profiles.moonbit.switched.selection import Reach, Sharing, read_reach
from profiles.moonbit.switched.trials import CoveredMutant, judge_covered
from profiles.moonbit.testlist import declared_tests
from profiles.moonbit.toolchains.bench import Bench
from profiles.moonbit.toolchains.embedded.compiling import RESULTS
from profiles.moonbit.toolchains.trials import NO_MUTANT, CoverageRow, Session, Steps, Trial

FILES = {"moon.mod": b'name = "u/m"', "moon.pkg": b"", "a.mbt": b"test { }\n" * 3, "a_test.mbt": b"test { }\n" * 2}
BENCH = Bench(load_module(FILES, "js", ""), exact=False, deny_warnings=False, memory_mib=1024)
TESTS = [declared.test for declared in declared_tests(BENCH.module, "u/m")]
INTERNAL = (0, 1, 2)
DIES = "dies"


def rows_of(job, behave):
    for number, trial in enumerate(job["trials"]):
        ran = 0
        for test in trial["tests"]:
            how = behave(trial["mutant"], test, trial["tests"][:ran])
            if how == DIES:
                return
            ran += how != "start"
            if how:
                starting = {"how": "threw", "starting": True} if how == "start" else {"how": how}
                yield {"type": "end", "trial": number, "test": test} | starting
                if not (job["pastHalts"] and how == "steps"):
                    break
        yield {"type": "finished", "trial": number, "ran": ran}


def costing(steps, milliseconds=0, bound=(), differs_at_start=()):
    """The reach of the three internal tests, which take these steps."""
    taken = {test: Steps(own, 0, 0) for test, own in enumerate(steps)}
    suites, times = dict.fromkeys(INTERNAL, 0), dict.fromkeys(INTERNAL, milliseconds)
    sharing = Sharing(set(bound), set(bound))
    return Reach("coverage", suites, {}, {}, set(differs_at_start), sharing, sharing, {}, taken, times)


def judged(behave, mutants=(1,), isolated=False, milliseconds=0, judges_starts=True, reach=None):
    """`behave(mutant, test, earlier)` says how a test ends. Gives the results by mutant, and each process's trials."""
    built = Built((), {}, {("u/m", "internal"): Blob.of(b"one"), ("u/m", "blackbox"): Blob.of(b"other")})
    use = "any" if isolated else "none"
    subjects = [
        CoveredMutant(Mutant(str(n), "a.mbt", 0, 0, 1, 1, "", "", "", ""), (2,), Trial(n, INTERNAL), use)
        for n in mutants
    ]
    results, stated, processes = [], [], []

    def plan():
        session = Session(BENCH, "20.0.0", built, TESTS, 10, probes=1000, switches={n: f"m-{n}" for n in range(1000)})
        costs = reach or costing((0, 0, 0), milliseconds)
        results.extend((yield from judge_covered(session, "step", subjects, costs, judges_starts=judges_starts)))

    walk = Walk(plan())
    while step := walk.next():
        branch, body = step
        if isinstance(body, Fact):
            stated.append(body)
            walk.resume(branch)
            continue
        job = json.loads(body.inputs["job.json"].data)
        assert set(job["switches"]) == {trial["mutant"] for trial in job["trials"]}
        assert job["keepsFunctions"] != isolated
        processes.append([(trial["mutant"], tuple(trial["tests"])) for trial in job["trials"]])
        text = "hash\n" + "".join(json.dumps(row) + "\n" for row in rows_of(job, behave))
        nothing = {"executable": None, "input_tree": "", "seconds": 1, "stdout": Blob.of(b""), "stderr": Blob.of(b"")}
        files = {RESULTS: Blob.of(text.encode())}
        walk.resume(branch, Result(step=body.step, request="hash", exit_code=0, files=files, **nothing))
    assert stated == [result for result in results if isinstance(result, Verdict)]
    return results, processes


def outcomes(results):
    return [result.outcome for result in results]


def test_a_survivor_needs_no_second_process():
    results, processes = judged(lambda *_: None)
    assert (outcomes(results), results[0].covered_by, processes) == (["SURVIVED"], (2,), [[(1, INTERNAL)]])


def test_a_failure_is_repeated_and_controlled_with_its_own_test():
    results, processes = judged(lambda mutant, test, _: mutant > 0 and test == 1 and "raised", mutants=(1, 2))
    assert [(verdict.outcome, verdict.killed_by) for verdict in results] == [("KILLED", 1)] * 2
    assert processes[1:] == [[(1, (1,)), (2, (1,)), (NO_MUTANT, (1,))]]


@pytest.mark.parametrize(
    "behave",
    [
        lambda mutant, test, earlier: mutant > 0 and test == 1 and earlier and "raised",
        lambda mutant, test, earlier: test == 1 and (mutant > 0 or not earlier) and "raised",
    ],
    ids=["to fail", "to pass"],
)
def test_a_test_that_needs_those_before_it_gets_them(behave):
    results, processes = judged(behave)
    assert (outcomes(results), processes[2:]) == (["KILLED"], [[(1, (0, 1)), (NO_MUTANT, (0, 1))]])


def test_a_test_that_fails_with_no_mutant_too_kills_nothing():
    results, processes = judged(lambda mutant, test, _: test == 0 and "raised")
    assert (outcomes(results), len(processes)) == (["INCONCLUSIVE"], 2)


def test_a_failure_that_the_host_may_have_caused_gets_one_repeat_in_order():
    failures = iter(["raised", None, "raised"])
    results, processes = judged(lambda mutant, test, _: mutant > 0 and test == 1 and next(failures), isolated=True)
    assert (outcomes(results), processes[1:]) == (["INCONCLUSIVE"], [[(1, (0, 1))], [(NO_MUTANT, (0, 1))]])


@pytest.mark.parametrize(("how", "outcome", "control"), [("steps", "TIMEOUT", (1,)), (DIES, "CRASHED", INTERNAL)])
def test_a_halt_is_controlled_with_the_tests_that_the_limit_is_for(how, outcome, control):
    results, processes = judged(lambda mutant, test, _: mutant > 0 and test == 1 and how)
    assert (outcomes(results), processes[-1]) == ([outcome], [(NO_MUTANT, control)])


def test_each_mutant_that_uses_up_its_steps_has_one_more_go_in_a_process_of_its_own():
    _, processes = judged(lambda mutant, *_: mutant in (1, 3) and "steps", mutants=(1, 2, 3))
    assert processes[1] == [(1, (1, 2)), (3, (1, 2))]  # the search for a test that fails
    assert sorted(processes[2:-1]) == [[(1, (0,))], [(3, (0,))]]


def test_a_loop_that_ends_in_the_second_go_is_followed_by_all_the_other_tests():
    ends = iter(["steps"])
    results, processes = judged(lambda mutant, test, _: mutant > 0 and test == 1 and next(ends, None))
    assert (outcomes(results), processes[2:]) == (["SURVIVED"], [[(1, (1,))], [(1, (1, 0, 2))]])


def test_a_failure_after_a_hang_kills_with_no_second_go():
    results, processes = judged(lambda mutant, test, _: mutant > 0 and {0: "steps", 2: "raised"}.get(test))
    assert [(verdict.outcome, verdict.killed_by) for verdict in results] == [("KILLED", 2)]
    assert processes[2:] == [[(NO_MUTANT, (1, 2))], [(1, (1, 2))], [(1, (2,)), (NO_MUTANT, (2,))]]


def test_a_test_that_fails_only_for_want_of_the_one_that_hung_kills_nothing():
    def behave(mutant, test, earlier):
        return "steps" if mutant > 0 and test == 0 else test == 2 and (mutant > 0 or 0 not in earlier) and "raised"

    assert outcomes(judged(behave)[0]) == ["TIMEOUT"]


SLOW = 10**6


@pytest.mark.parametrize(
    ("reach", "isolated", "order"),
    [
        (costing((SLOW * 100, SLOW, 5)), False, (2, 1, 0)),
        (costing((900, 50, 5)), False, INTERNAL),
        (costing((SLOW * 100, SLOW, 5), bound=(0, 2)), False, (1, 0, 2)),
        (costing((SLOW * 100, SLOW, 5), differs_at_start=(1,)), False, INTERNAL),
        (costing((SLOW * 100, SLOW, 5)), True, INTERNAL),
    ],
    ids=["by steps", "all quick", "sharing state", "another start", "on the host"],
)
def test_the_cheapest_tests_go_first_unless_the_order_could_matter(reach, isolated, order):
    assert judged(lambda *_: None, isolated=isolated, reach=reach)[1] == [[(1, order)]]


def test_only_the_first_trial_of_a_process_is_blamed_for_its_death():
    deaths = iter([DIES])
    results, processes = judged(lambda mutant, *_: mutant == 2 and next(deaths, None), mutants=(1, 2, 3))
    assert (outcomes(results), processes[1:]) == (["SURVIVED"] * 3, [[(2, INTERNAL), (3, INTERNAL)]])


def test_a_failed_start_is_judged_only_where_that_is_asked_for():
    def behave(mutant, *_):
        return mutant == 1 and "start"

    assert outcomes(judged(behave)[0]) == ["CRASHED"]
    unstarted, other = judged(behave, mutants=(1, 2), judges_starts=False)[0]
    assert (unstarted.mutant.id, other.outcome) == ("1", "SURVIVED")


@pytest.mark.parametrize(
    ("count", "settings", "sizes"),
    [
        (300, {}, [250, 50]),
        (3, {"isolated": True}, [1, 1, 1]),
        (5, {"milliseconds": 200}, [2, 2, 1]),
        (20, {"milliseconds": 200}, [3] * 6 + [2]),
        (110, {"milliseconds": 1000}, [11] * 10),  # three times the limit
    ],
)
def test_the_sizes_of_batches(count, settings, sizes):
    assert [len(trials) for trials in judged(lambda *_: None, range(1, count + 1), **settings)[1]] == sizes


def row(test, *probes, starting=False, steps=0, **more):
    parts = {"_M0F4cell": (".val",)} if starting else {}
    return CoverageRow(0, test, starting, probes, steps, 6, parts=parts, **more)


def reach_of(rows):
    code = b"const _M0F4cell = { val: 0 };\nfunction _M0F3set() {\n  _M0F4cell.val = 1;\n}\n"
    program = Blob.of(code + b"export { _M0F3set as proofmark_internal }\n")
    built = Built((), {}, {("u/m", "internal"): program, ("u/m", "blackbox"): program})
    return read_reach("step", Session(BENCH, "20.0.0", built, TESTS, 10), range(5), rows)


SETS = {"entered": (0,), "changed": ("_M0F4cell",)}
ROWS = [
    *(row(0, starting=True, steps=1), row(0, **SETS), row(1, 1, steps=2), row(2)),
    *(row(3, 2, starting=True), row(3), row(4, **SETS)),
]


def test_a_mutant_runs_the_tests_that_reach_it_and_those_that_share_state_with_them():
    reach, everything = reach_of(ROWS), range(5)
    assert [reach.covering(probe, everything) for probe in (1, 2, 3)] == [(1,), (3, 4), ()]
    assert reach.needed((1,), everything, set()) == (0, 1)
    assert reach.needed((3,), everything, set()) == (3, 4)
    assert reach.needed((1,), everything, {3}) == (0, 1, 3)
    assert reach.steps[1] == Steps(own=2, start=1, turns=0)
    assert list(reach.milliseconds.values()) == [8, 8, 8, 9, 9]


def test_a_test_in_which_a_mutant_never_differs_reaches_it_and_is_not_affected():
    reach = reach_of(
        [ROWS[0], row(0, 1), row(1, 1, alike=(1,)), row(2), row(3, 2, starting=True, alike=(2,)), row(3), row(4, 2)]
    )
    assert [reach.covering(probe, range(5)) for probe in (1, 2)] == [(0, 1), (3, 4)]
    assert [reach.affected(probe, range(5)) for probe in (1, 2)] == [(0,), (4,)]


def test_a_value_that_no_test_changes_binds_tests_only_where_it_is_not_watched():
    reach = reach_of([ROWS[0], row(0, entered=(0,)), *ROWS[2:]])
    assert reach.sharing.still == {("u/m", "internal"): ["_M0F4cell"]}
    assert [each.needed((1,), range(5), set()) for each in (reach, reach.unwatched)] == [(1,), (0, 1)]


def test_the_tests_that_may_act_on_the_host_run_even_where_no_value_changes():
    reach = reach_of([ROWS[0], row(0), *ROWS[2:-1], row(4)])
    assert [reach.needed((1,), range(5), always) for always in (set(), {4})] == [(1,), (1, 4)]


@pytest.mark.parametrize("missing", [0, 2, 4])
def test_coverage_that_lacks_a_row_is_not_used(missing):
    assert reach_of(ROWS[:missing] + ROWS[missing + 1 :]) is None
