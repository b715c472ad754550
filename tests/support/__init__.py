"""The tests' helpers. Many tests start a process that imports one of them, so this file imports nothing."""
