"""The plans of a checks profile and of `proofmark record`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from profiles.checks import examples
from profiles.checks.expansion import PLACEHOLDER, Expansion, expand, placeholders, recorded_check, runs_apart
from profiles.checks.files import files_measured, files_produced, files_read
from profiles.checks.formats import TestCounts
from profiles.checks.globs import is_pattern, selects, unmatched
from profiles.checks.judgement import CheckJudgement, judge_ending
from profiles.checks.made import built_as
from profiles.checks.readings import compared_readings, readings
from profiles.checks.rules import Inspection, count_figures, judge_tests, missing_outputs, repeated_values
from profiles.checks.wording import keeping, listed, misread, named, quoted, requirements, shortened
from profiles.model.blob import Blob
from profiles.model.facts.checks import REWRITTEN, CheckList, CheckVerdict, ListedCheck
from profiles.model.phrases import plural
from profiles.model.plan import Plan, execute, require_pins, state
from profiles.model.requests import Command, Limits, escape
from profiles.model.settings.checks import Check, ChecksProfile, Examples, RecordProfile, Repeat, TestsRule
from profiles.model.source import File, Source

RECORD_STEP = "command"


def reads(profile: ChecksProfile | RecordProfile) -> Callable[[str], bool]:
    """Which source files' bytes the ledger must hold. Raises SettingsError for a profile that contradicts itself."""
    checks = expand(profile).checks if isinstance(profile, ChecksProfile) else ()
    documents = [check.examples.documents for check in checks if check.examples]
    return lambda path: any(selects(patterns, path) for patterns in documents)


def record_list(profile: RecordProfile) -> CheckList:
    check = recorded_check(profile)
    listed = ListedCheck(check.name, check.argv, requires=("exits with status 0", *keeping(check)))
    return CheckList("Recorded command", (listed,))


def check_list(title: str, expansion: Expansion) -> CheckList:
    entries = tuple(
        ListedCheck(check.name, check.argv, check.proves, check.does_not_prove, tuple(requirements(check)))
        for check in expansion.checks
    )
    return CheckList(title, entries, expansion.left_out)


def plan_record(profile: RecordProfile, source: Source) -> Plan[None]:
    check = recorded_check(profile)
    yield from state(record_list(profile))
    command = Command(
        step=RECORD_STEP,
        argv=tuple(map(escape, profile.argv)),
        limits=Limits(None, output_bytes=8 << 20),
        checkout="in_place",
        artifacts=check.artifacts,
    )
    result = yield from execute(command)
    judgement = judge_ending(result, command.limits)
    if judgement.outcome == "PASSED":
        judgement.faults += missing_outputs(check, result)
    judgement.figures["files changed"] = len(result.changes)
    yield from state(CheckVerdict(check.name, judgement.outcome, judgement.reason, (RECORD_STEP,), judgement.figures))


def plan_checks(profile: ChecksProfile, source: Source) -> Plan[None]:
    expansion = expand(profile)
    yield from state(check_list(profile.title, expansion))
    shared = _SharedCheckout(source, {name: pin.lower() for name, pin in profile.pins.items()})
    yield from require_pins({name: pin for name, pin in shared.pins.items() if "/" not in name})
    passed: set[str] = set()
    for number, check in enumerate(expansion.checks, 1):
        if need := next((name for name in check.needs if name not in passed), None):
            reason = f"It needs {quoted(need)}, which did not pass."
            yield from state(CheckVerdict(check.name, "UNEVALUATED", reason, (), unmet_need=need))
            continue
        commands = _CheckCommands(shared, check, number)
        judgement = yield from commands.judge()
        if judgement.outcome == "PASSED":
            passed.add(check.name)
        steps = tuple(commands.steps)
        yield from state(CheckVerdict(check.name, judgement.outcome, judgement.reason, steps, judgement.figures))


@dataclass(frozen=True)
class _Built:
    """A tool that an earlier check built."""

    path: str
    digest: str


@dataclass
class _SharedCheckout:
    """What the checks so far have left behind in the shared copy."""

    source: Source
    pins: Mapping[str, str]
    changes: dict[str, File | None] = field(default_factory=dict)
    built: dict[str, _Built] = field(default_factory=dict)

    def differing(self, changes: Mapping[str, File | None]) -> list[str]:
        """The paths among `changes` whose files are no longer as in the source."""
        return sorted(path for path, file in changes.items() if self.source.files.get(path) != file)


@dataclass
class _CheckCommands:
    """Runs the commands of one check, and judges their results."""

    shared: _SharedCheckout
    check: Check
    number: int
    steps: list[str] = field(default_factory=list)

    def judge(self) -> Plan[CheckJudgement]:
        check = self.check
        patterns = (check.unchanged, check.examples.documents if check.examples else ())
        for pattern in filter(None, (unmatched(group, self.shared.source.files) for group in patterns)):
            return CheckJudgement(doubts=[f"The pattern {quoted(pattern)} matches no file of the source."])
        if check.examples:
            return (yield from self._documents(check.examples))
        if check.repeat:
            return (yield from self._repeated(check.repeat))
        return (yield from self._run()).judgement

    def _repeated(self, repeat: Repeat) -> Plan[CheckJudgement]:
        whole = CheckJudgement()
        first: dict[str, str] = {}
        masked = None
        for number in range(1, repeat.runs + 1):
            inspection = yield from self._run()
            seen = repeated_values(inspection) if inspection.judgement.outcome == "PASSED" else {}
            if number == 1:
                first, masked = seen, inspection.result.compared
                whole.figures = {title: shortened(text) for title, text in seen.items()} | inspection.judgement.figures
            elif inspection.judgement.outcome == "PASSED":
                inspection.judgement.faults += [
                    f"{title} is {shortened(seen[title])}, but was {shortened(text)} in run 1."
                    for title, text in first.items()
                    if seen[title] != text
                ]
                if seen == first and inspection.result.compared != masked:
                    inspection.judgement.faults.append("It differs from run 1 in a value that is masked.")
            whole.absorb(inspection.judgement, f"Run {number}")
            if whole.outcome != "PASSED":
                return whole
        whole.figures["identical runs"] = repeat.runs
        return whole

    def _documents(self, wanted: Examples) -> Plan[CheckJudgement]:
        source, rule = self.shared.source, self.check.tests or TestsRule("moon")
        if wanted.imports and examples.is_package(wanted.package, source):
            return CheckJudgement(
                doubts=[f"{wanted.package} is a package with its own imports. Remove examples.imports."]
            )
        if unread := [path for path in examples.documents(wanted, source) if path not in source.contents]:
            return CheckJudgement(
                doubts=[f"The ledger holds no text of {listed(unread)}. Leave out links with a ! pattern."]
            )
        pages = examples.pages(wanted, source)
        whole = CheckJudgement()
        whole.figures["documents"] = sum(1 for page in pages if page.blocks)
        whole.figures["blocks"] = sum(page.blocks for page in pages)
        whole.figures["nocheck blocks left out"] = sum(page.left_out for page in pages)
        passed = failed = own = 0
        if examples.is_package(wanted.package, source) and any(page.blocks for page in pages):
            # The package's own tests must not stand in for examples that did not run.
            alone = yield from self._run()
            if alone.result.limit or alone.result.dropped_bytes or alone.result.misread:
                whole.doubts.append(f"The tests of {wanted.package} itself could not be counted.")
            own = counts.passed + counts.failed if (counts := alone.test_counts(rule)) else 0
        for page in (page for page in pages if page.blocks):
            inspection = yield from self._run(examples.overlay(page, wanted, source))
            if inspection.judgement.outcome == "PASSED" and (counts := inspection.test_counts(rule)):
                passed, failed = passed + counts.passed, failed + counts.failed
                if (ran := max(0, counts.passed + counts.failed - own)) < page.tests:
                    inspection.judgement.faults.append(f"{ran} of its {plural(page.tests, 'test')} ran.")
            whole.absorb(inspection.judgement, page.path)
        if whole.outcome == "PASSED" and not any(page.tests for page in pages):
            whole.faults.append("No document has a test in a moonbit block.")
        if whole.outcome == "PASSED":
            judge_tests(TestCounts(passed, failed), rule, whole)
        return whole

    def _run(self, overlay: dict[str, Blob] | None = None) -> Plan[Inspection]:
        shared, check = self.shared, self.check
        tools = {name: shared.built[name] for name in placeholders(check) if name in shared.built}
        command = self._command(tools, overlay or {})
        self.steps.append(command.step)
        # A pass on files that an earlier check rewrote is not a pass on the source, and must not look like one.
        before = {} if runs_apart(check) else shared.changes
        rewritten = [path for path in shared.differing(before) if path in shared.source.files]
        result = yield from execute(command)
        after = {**before, **result.changes}
        if not runs_apart(check):
            shared.changes = after

        judgement = judge_ending(result, command.limits, check.exit_code)
        inspection = Inspection(check, result, shared.source, judgement)
        if swapped := self._swapped_tools(tools, inspection):
            inspection.judgement = CheckJudgement(doubts=swapped)  # whatever it did, it was not this check
            return inspection
        if judgement.outcome == "PASSED":
            judgement.doubts += (misread(command.readings[number]) for number in result.misread)
        if judgement.outcome == "PASSED":
            inspection.apply_rules()
            if changed := [path for path in shared.differing(after) if selects(check.unchanged, path)]:
                who = "It" if any(path in result.changes for path in changed) else "An earlier check"
                judgement.faults.append(f"{who} changed {listed(changed)}.")
        elif check.tests and result.exit_code is not None:
            # The exit status has decided, but the counts tell how bad it is.
            counts = Inspection(check, result, shared.source, CheckJudgement()).test_counts(check.tests)
            judgement.figures |= count_figures(counts) if counts else {}
        if judgement.outcome == "PASSED":
            for name, wanted in check.builds.items():
                [(path, file)] = built_as(wanted, result).items()
                tools[name] = _Built(path, file.digest)
            shared.built |= tools
        judgement.figures |= {f"SHA-256 of {{{name}}}": tool.digest for name, tool in tools.items()}
        if rewritten:
            judgement.figures[REWRITTEN] = listed(rewritten)
        return inspection

    def _command(self, tools: Mapping[str, _Built], overlay: dict[str, Blob]) -> Command:
        check = self.check
        places = {"root": "{root}", "tmp": "{tmp}"} | {name: tool.path for name, tool in tools.items()}
        if check.examples:
            places["package"] = f"{{root}}/{check.examples.package}"
        produced = files_produced(check, self.shared.source)
        # What is collected is masked, and its plain hash might give a secret away.
        measured = [path for path in produced if path in files_measured(check) or path not in files_read(check)]
        position = f"{self.number}.{len(self.steps) + 1}" if check.repeat or check.examples else f"{self.number}"
        return Command(
            step=f"{position} {check.name}",
            argv=tuple(_with_places(word, places) for word in check.argv),
            limits=Limits(check.timeout_seconds, check.memory_mib, check.output_mib << 20),
            checkout="fresh" if runs_apart(check) else "shared",
            with_repository=runs_apart(check),
            overlay=overlay,
            directory=check.directory,
            environment={name: _with_places(value, places) for name, value in check.environment.items()},
            passed=check.pass_environment,
            stdout_file=check.stdout,
            clear=produced,
            collect=files_read(check),
            measure=tuple(dict.fromkeys([*measured, *(tool.path for tool in tools.values())])),
            guarded=tuple(path for path in measured if path not in check.builds.values()),
            artifacts=check.artifacts,
            builds=tuple(filter(is_pattern, check.builds.values())),
            readings=readings(check),
            compared=compared_readings(check),
        )

    def _swapped_tools(self, tools: Mapping[str, _Built], inspection: Inspection) -> list[str]:
        """A sentence for each tool that is not the pinned file, or not the one that was built."""
        program, ran = self.check.argv[0], inspection.result.executable
        swapped = []
        if ran and (pin := self.shared.pins.get(program, ran.digest)) != ran.digest:
            swapped.append(f"{program} has the SHA-256 {ran.digest}, not the pinned {pin}.")
        for name, tool in tools.items():
            file = inspection.result.measured.get(tool.path)
            as_program = ran.digest if ran and program == f"{{{name}}}" else tool.digest
            if file is None or file.digest != tool.digest or as_program != tool.digest:
                swapped.append(f"{named(tool.path)} is no longer the file that was built as {{{name}}}.")
        return swapped


def _with_places(text: str, places: Mapping[str, str]) -> str:
    """A user's text for a Command, with `places` filled in. Other braces are plain, and `{{name}}` gives `{name}`."""

    def piece(braced: re.Match[str]) -> str:
        if braced[1] not in places:
            return escape(braced[0])
        return PLACEHOLDER.sub(lambda found: places.get(found["name"], found[0]), braced[0])

    return re.sub(r"(?<!\{)\{+([\w.-]+)\}+", piece, text)
