"""Lies about a campaign in exact mode, each validly signed."""

import json

import pytest
from msgspec.structs import replace

from profiles.model.blob import Blob
from profiles.model.facts.mutation import Baseline, Inventory, Verdict
from profiles.model.facts.stop import Stopped
from profiles.model.requests import Command, Executable, Identified, Limits, ToolsRechecked
from profiles.model.source import File, SourceRechecked, tree_identity
from profiles.moonbit.toolchains.embedded.compiling import RESULTS
from tests.support.edits import OTHER_HASH, change_job, step, swap_tool
from tests.support.forgery import OTHER_SETTINGS, as_released_first, assert_refused, audit, forge, lie, with_rows

LIES = []


def result(events, outcome, name):
    return events.result_of(step(events, outcome, name))


@lie(LIES, "verdict-unsupported")
def a_survivor_called_killed(events):
    events.change(events.verdict("SURVIVED"), outcome="KILLED", killed_by=0)


@lie(LIES, "inventory-mismatch")
def a_mutant_left_out(events):
    survivor, inventory = events.verdict("SURVIVED"), events.find(Inventory)
    events.change(inventory, mutants=tuple(each for each in inventory.mutants if each.id != survivor.mutant))
    events.remove(survivor)
    for name in survivor.steps:
        events.drop_step(name)


@lie(LIES, "output-borrowed")
def output_borrowed_from_another_mutant(events):
    events.change(result(events, "SURVIVED", "test"), files=result(events, "KILLED", "test").files)


@lie(LIES, "request-not-planned")
def a_filtered_test_list(events):
    change_job(events, step(events, "SURVIVED", "test"), lambda job: job["trials"][0]["tests"].pop())


@lie(LIES, "tool-unknown")
def a_swapped_compiler(events):
    swap_tool(events, "compiler")


@lie(LIES, "checkout-polluted")
def a_polluted_checkout(events):
    polluted = tree_identity(events[1], {"lib.mbt": File(OTHER_HASH, 1, 0o644)})
    events.change(result(events, "KILLED", "test"), input_tree=polluted)


@lie(LIES, "tool-unknown")
def a_swapped_test_driver(events):
    swap_tool(events, "driver")


@lie(LIES, "tool-unknown")
def a_swapped_standard_library(events):
    swap_tool(events, "library")


@lie(LIES, "tool-swapped")
def another_node_for_one_mutant(events):
    events.change(result(events, "KILLED", "test"), executable=Executable("{node}", OTHER_HASH))


@lie(LIES, "tool-swapped")
def a_timeout_of_no_program(events):
    nothing = {"executable": None, "exit_code": None, "files": {}, "input_tree": ""}
    events.change(result(events, "SURVIVED", "test"), **nothing, limit="time", seconds=1e6)


@lie(LIES, "tool-changed")
def a_tool_replaced_during_the_run(events):
    after = events.find(ToolsRechecked)
    events.change(after, digests=after.digests | {"node": OTHER_HASH})


@lie(LIES, "tool-changed")
def a_tool_not_hashed_again(events):
    events.change(events.find(ToolsRechecked), digests={})


@lie(LIES, "source-changed")
def a_source_edited_during_the_run(events):
    events.change(events.find(SourceRechecked), changes={"lib.mbt": None})


@lie(LIES, "answer-mismatch")
def a_whole_result_borrowed_from_another_mutant(events):
    own = result(events, "SURVIVED", "test")
    events[events.index(own)] = replace(result(events, "KILLED", "test"), step=own.step)


@lie(LIES, "answer-mismatch")
def a_compiler_never_identified(events):
    found = events.find(Identified, lambda body: "compiler" in body.tools)
    events.change(found, tools={name: tool for name, tool in found.tools.items() if name != "compiler"})


@lie(LIES, "answer-mismatch")
def a_command_answered_with_tools(events):
    own = result(events, "SURVIVED", "test")
    events[events.index(own)] = Identified(own.step, {})


@lie(LIES, "request-not-planned")
def a_limit_of_one_millisecond(events):
    events.change_command(step(events, "SURVIVED", "test"), limits=Limits(0.001))


@lie(LIES, "request-not-planned", OTHER_SETTINGS)
def a_checkout_without_the_files_that_the_tests_may_read(events):
    events.change_command(step(events, "KILLED", "test"), stored_only=True)


@lie(LIES, "request-not-planned")
def a_worse_edit_than_the_listed_one(events):
    events.change_command(step(events, "KILLED", "build"), overlay={"lib.mbt": Blob.of(b"")})


@lie(LIES, "request-not-planned", OTHER_SETTINGS)
def a_secret_switch_in_the_environment(events):
    events.change_command(step(events, "KILLED", "test"), environment={"NODE_OPTIONS": "--require=./fail.cjs"})


@lie(LIES, "result-impossible")
def a_timeout_before_the_time_was_up(events):
    survivor = step(events, "SURVIVED", "test")

    def invent(command, found):
        if command.step == survivor:
            return replace(with_rows(found), exit_code=None, signal=9, limit="time")
        return found if found.files else with_rows(found, {"type": "finished", "trial": 0, "ran": 2})

    events.retell(invent)
    assert events.verdict("TIMEOUT")


@lie(LIES, "result-impossible")
def an_exit_status_beside_a_signal(events):
    events.change(result(events, "KILLED", "control"), signal=9)


@lie(LIES, "result-impossible")
def a_limit_that_was_never_set(events):
    events.change(result(events, "SURVIVED", "test"), limit="output")


@lie(LIES, "result-impossible")
def a_file_that_nobody_asked_for(events):
    events.change(result(events, "SURVIVED", "test"), measured={"extra": File(OTHER_HASH, 1, 0o644)})


@lie(LIES, "step-skipped")
def a_kill_that_was_not_repeated(events):
    events.drop_step(step(events, "KILLED", "repeat"))


@lie(LIES, "step-skipped")
def a_kill_without_its_control(events):
    events.drop_step(step(events, "KILLED", "control"))


@lie(LIES, "step-skipped")
def a_baseline_run_only_once(events):
    events.drop_step("baseline/test/2")


@lie(LIES, "verdict-unsupported")
def a_flaky_failure_called_a_kill(events):
    repeat = result(events, "KILLED", "repeat")
    events[events.index(repeat)] = with_rows(repeat, {"type": "finished", "trial": 0, "ran": 1})


@lie(LIES, "verdict-unsupported")
def a_kill_whose_control_failed_too(events):
    control, failed = result(events, "KILLED", "control"), result(events, "KILLED", "repeat").files[RESULTS]
    events[events.index(control)] = with_rows(control, *map(json.loads, failed.text.splitlines()[1:]))


@lie(LIES, "verdict-unsupported")
def a_survivor_called_unviable(events):
    events.change(events.verdict("SURVIVED"), outcome="UNVIABLE")


@lie(LIES, "verdict-unsupported")
def a_compiler_crash_called_unviable(events):
    events.change(result(events, "UNVIABLE", "build"), exit_code=1)


@lie(LIES, "verdict-missing")
def a_survivor_with_no_verdict(events):
    events.remove(events.verdict("SURVIVED"))


@lie(LIES, "repeated-event")
def two_verdicts_for_one_mutant(events):
    events.insert(-2, replace(events.verdict("SURVIVED"), outcome="KILLED"))


@lie(LIES, "claim-extra")
def a_kill_of_a_mutant_that_does_not_exist(events):
    events.insert(-2, Verdict("m-0000000000000000", "KILLED", "A test failed.", ()))


@lie(LIES, "request-extra")
def a_second_try_at_a_survivor(events):
    events.insert(
        -2, replace(events.find(Command, lambda body: body.step == step(events, "SURVIVED", "test")), step="retry")
    )


@lie(LIES, "inventory-missing")
def no_inventory(events):
    events.remove(events.find(Inventory))


@lie(LIES, "inventory-mismatch")
def a_narrowed_run_that_looks_whole(events):
    events.change(events[0], options=replace(events[0].options, only=(events.verdict("KILLED").mutant,)))
    events.retell()
    events.change(events.find(Inventory), left_out=())


@lie(LIES, "out-of-order")
def an_inventory_fixed_after_the_results(events):
    events.insert(-2, events.pop(events.index(events.find(Inventory))))


@lie(LIES, "out-of-order")
def a_verdict_before_its_output(events):
    events.insert(2, events.pop(events.index(events.verdict("KILLED"))))


@lie(LIES, "baseline-unsupported")
def a_test_dropped_from_the_baseline(events):
    events.change(events.find(Baseline), tests=events.find(Baseline).tests[:1])


@lie(LIES, "claim-missing")
def no_baseline(events):
    events.remove(events.find(Baseline))


def fail_the_baseline(command, found):
    end = {"type": "end", "trial": 0, "test": 0, "how": "raised", "message": "failed"}
    failed = with_rows(found, end, {"type": "finished", "trial": 0, "ran": 2})
    return failed if command.step == "baseline/test/2" else found


@lie(LIES, "stop-hidden")
def a_failing_baseline_passed_over(events):
    second = events.result_of("baseline/test/2")
    events[events.index(second)] = fail_the_baseline(second, second)


@lie(LIES, "stop-unsupported")
def a_failing_baseline_blamed_on_something_else(events):
    events.retell(fail_the_baseline)
    events.change(events.find(Stopped), reason="The disk was full.")


def stop_before(events, unanswered):
    events.remove(events.result_of(unanswered))
    events.insert(-2, Stopped("blocked", "A tool is missing."))


@lie(LIES, "claim-extra")
def a_stop_excuses_a_command_that_would_show_a_survivor(events):
    stop_before(events, step(events, "SURVIVED", "test"))
    events.remove(events.verdict("SURVIVED"))


@pytest.mark.parametrize("told", LIES, ids=str)
def test_lie(exact, told, tmp_path):
    assert_refused(exact.folder, told, tmp_path)


@pytest.mark.parametrize("release", [lambda events: None, as_released_first], ids=["replayed", "supported"])
def test_a_stop_keeps_no_kill_whose_control_has_no_answer(exact, told, release):
    report = told(exact, lambda events: stop_before(events, step(events, "KILLED", "control")), release).report
    assert (report.status, report.summary.killed) == ("rejected", 1)


def test_a_disturbed_run_shows_no_verdict_without_its_baseline(exact, told):
    def pollute_the_baseline(events):
        events.change(events.result_of("baseline/test/1"), input_tree=OTHER_HASH)

    report = told(exact, pollute_the_baseline, a_source_edited_during_the_run).report
    assert (report.status, report.tests, {each.outcome for each in report.mutants}) == ("blocked", (), {"UNEVALUATED"})


def test_each_of_the_first_six_lies_has_a_code_of_its_own():
    assert len({told.code for told in LIES[:6]}) == 6


@pytest.mark.parametrize("tell", [lambda events: None, lambda events: events.retell()], ids=["copied", "retold"])
def test_the_forger_alone_changes_no_verdict(exact, tell, tmp_path):
    report = audit(forge(exact.folder, tell, tmp_path / "copy.sqlite"))
    assert report.ok
    assert {mutant.id: mutant.outcome for mutant in report.mutants} == exact.outcomes
    assert sorted(exact.outcomes.values()) == ["KILLED", "KILLED", "SURVIVED", "UNVIABLE"]
