"""The two real reviewed runs that all tests and lies share, and ways to play them again with other answers."""

import json
import subprocess
import sys
from dataclasses import dataclass
from functools import cache, reduce

from msgspec.structs import replace

from auditor.evidence import read_evidence
from ledger.verify import open_ledger
from profiles.kinds import plan_of
from profiles.model.blob import Blob
from profiles.model.body import Fact
from profiles.model.facts.stop import Stopped
from profiles.model.plan import Walk
from tests.support import pilot, stand_ins
from tests.support.running import PROJECT, Run, campaign, copy_example, write_tree


@cache
def example_run(base):
    return campaign(copy_example("composition", base / "composition"))


@cache
def pilot_run(base):
    """The run, and its --moon-home."""
    home = stand_ins.install(base / "pilot" / "moon")
    root = write_tree(base / "pilot" / "checkout", pilot.sources(home))
    profile, folder = base / "pilot" / "reviewed-profile.json", base / "pilot" / "run"
    profile.write_text(json.dumps(pilot.written_profile(home)))
    return Run(root, folder, as_pilot(root, "run", *pilot_options(profile, root, folder, home))), home


def pilot_options(profile, root, folder, home):
    return [
        *("--profile", profile, "--source-root", root, "--turtles-bin", home / "bin/turtles"),
        *("--artifact-dir", folder, "--moon-home", home, "--why3", home / "bin/why3", "--solver", pilot.Z3),
    ]


def as_pilot(root, *arguments):
    command = [sys.executable, "-m", "tests.support.pilot", root, *arguments]
    return subprocess.run(list(map(str, command)), cwd=PROJECT, capture_output=True, text=True)


@dataclass
class Played:
    facts: list
    steps: dict  # each request, by its step

    def all(self, kind):
        return [fact for fact in self.facts if isinstance(fact, kind)]

    def about(self, kind, subject):
        [fact] = [fact for fact in self.all(kind) if fact.subject == subject]
        return fact

    def assert_stopped(self, status, words):
        [stopped] = self.all(Stopped)
        assert (stopped.status, words in stopped.reason) == (status, True), stopped


def played(folder, changes):
    """The run's plan on its recorded answers. `changes` maps the start of a step to a function of its answer."""
    result = Played([], {})
    with open_ledger(folder / "ledger.sqlite") as ledger:
        evidence = read_evidence(ledger)
        answers = {step: event.body for step, event in evidence.answers.items()}
        walk = Walk(plan_of(evidence.started, evidence.source))
        while step := walk.next():
            branch, body = step
            if isinstance(body, Fact):
                result.facts.append(body)
                walk.resume(branch)
                continue
            result.steps[body.step] = body
            answer = answers.get(body.step.removesuffix("/cold"))  # a second try fares as the first did
            for start, change in changes.items():
                if body.step.startswith(start):
                    answer = replace(answers[change], step=body.step) if isinstance(change, str) else change(answer)
            assert answer, body.step
            walk.resume(branch, answer)
    return result


def in_turn(*changes):
    return lambda answer: reduce(lambda changed, change: change(changed), changes, answer)


def having(**fields):
    return lambda answer: replace(answer, **fields)


def saying(old, new):
    """Changes what a command printed, and the files that were collected from it."""

    def changed(blob):
        return Blob.of(blob.data.replace(old.encode(), new.encode()))

    return lambda answer: replace(
        answer, stdout=changed(answer.stdout), files={path: changed(blob) for path, blob in answer.files.items()}
    )


def answering(old, new):
    """Changes the solver's answer wherever it was `old`."""

    def change(answer):
        first, _, rest = answer.stdout.text.partition("\n")
        return replace(answer, stdout=Blob.of(f"{new if first == old else first}\n{rest}".encode()))

    return change
