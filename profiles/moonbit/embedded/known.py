"""The embedded tools that an auditor recognises. Entries are added with each release and never removed."""

COMPILER_VERSION = "0.1.202609154"
LIBRARY_VERSION = "0.2.0"

KNOWN_DIGESTS = {
    "compiler": ("7f09cb0a3ca61cd0bd11b6e7fbef2bdf7d5b6c5376d86655165395bf7635d3a0",),
    "library": ("085a49c007296df3af1dbb472ba54ed579f6e0d9b07a1e9547fd1a705c031a97",),
    "driver": ("63944fa5f5c059878868ed8a38225501941e0a87546d5df87342a867ae7762b5",),
}
