"""Reads `turtles.toml`."""

from msgspec import Struct
from msgspec.structs import replace

from profiles.model.reading import SettingsError, nearest, read_settings
from profiles.model.settings.mutation import TURTLES_FILE
from profiles.moonbit.mutants.operators import GROUPS

# The other spellings that turtles accepts.
_ALIASES = {
    "comparisons": "comparison",
    "boolean-logic": "boolean",
    "boolean-literal": "literal",
    "boolean-literals": "literal",
    "conditions": "condition",
    "bodies": "body",
}


class TurtlesConfig(Struct, frozen=True, forbid_unknown_fields=True):
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    operators: tuple[str, ...] | None = None  # None leaves the choice open; an empty list chooses no group

    def selects(self, path: str) -> bool:
        """Whether to mutate this module-relative path. The patterns are substrings, not globs."""
        included = not self.include or any(pattern in path for pattern in self.include)
        return included and not any(pattern in path for pattern in self.exclude)


def parse_turtles_config(data: bytes) -> TurtlesConfig:
    """The settings, with each group under its usual name. Raises `SettingsError`."""
    config = read_settings(data, TURTLES_FILE, TurtlesConfig)
    if config.operators is None:
        return config
    groups = tuple(dict.fromkeys(_ALIASES.get(name, name) for name in config.operators))
    for group in groups:
        if group not in GROUPS:
            raise SettingsError(f"{TURTLES_FILE}: operators: unknown group {group[:40]!r}. {nearest(group, GROUPS)}")
    return replace(config, operators=groups)
