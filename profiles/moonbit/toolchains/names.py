"""The names under which a MoonBit campaign may identify a tool."""

TOOL_NAMES = frozenset(
    {"node", "compiler", "library", "wasm_library", "driver", "python", "searcher", "z3", "turtles", "cc"}
    | {"why3", "why3_config", "why3_driver", "why3_prelude", "why3_loadpath", "why3_plugins", "why3_prove"}
    | {"moon", "moonc", "moonrun", "moon_home", "moon_core", "moon_why3_server", "moon_why3_data"}
    | {"moon_prelude", "moon_prelude_theory", "moon_prelude_interface"}
)
