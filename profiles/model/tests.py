"""The name of a test."""

from typing import Literal

from profiles.model.body import Record

Suite = Literal["internal", "whitebox", "blackbox"]  # moon builds and starts one program for each


class Test(Record, frozen=True):
    __test__ = False  # not a class for pytest to collect

    package: str
    suite: Suite
    path: str  # from the source root; for a doc test, the file with the comment
    index: int  # among the file's tests in this suite
    line: int
    name: str  # as the source spells it, escapes and all; empty for an unnamed test

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" + (f' "{self.name}"' if self.name else "")

    @property
    def expects_panic(self) -> bool:
        return self.name.startswith("panic")
