"""The parts of scripts/bench. docs/benchmarks.md gives the method."""
