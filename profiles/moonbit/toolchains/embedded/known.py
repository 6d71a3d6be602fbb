"""The embedded tools that an auditor recognises. Entries are added with each release and never removed."""

COMPILER_VERSION = "0.1.202609154"
LIBRARY_VERSION = "0.2.0"

# The targets that the embedded compiler builds for, and the tool that is the standard library of each.
LIBRARIES = {"js": "library", "wasm": "wasm_library"}

KNOWN_DIGESTS = {
    "compiler": ("7f09cb0a3ca61cd0bd11b6e7fbef2bdf7d5b6c5376d86655165395bf7635d3a0",),
    "library": ("085a49c007296df3af1dbb472ba54ed579f6e0d9b07a1e9547fd1a705c031a97",),
    "wasm_library": ("3991f69c93a261ebcf5da3cfd50b4d668003657f8f87505adcb8e838ae76f3c3",),
    "driver": (
        "1dd9a8c54f5534a2e3bdaa8510147c0fcdef2854502be0b7c71e3a55ef1bc727",
        "157861cae6892b02dfaf63bbb14be47c6399f28fbdf34cd6a35d4e764ae20e60",
    ),
    "why3_config": ("25ddc07c274efd06de243a94fd0bc259f55d7bcb687f184c6ef89b94ed13bf48",),
    "why3_driver": ("de9bbdad1c44628a864ff29f4a00c883f0256e7a48efe86d20711adac5c0ce3b",),
    "why3_prelude": ("a90a129f8754d1124e95a74d5da3d087fd4564b200e478281b5f5acbb9a085bf",),
}
