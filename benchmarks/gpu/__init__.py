"""Everything that needs a card: the GPU tests, compute-sanitizer, and the targets for speed.

Each stage can run alone, and is stopped after eight minutes. It writes STAGE.md as it goes.
Every timed result is checked. Under tests/hostcupy, no time is written or printed.
"""
