"""Damaged and forged replies from a keeper."""

import random

from tests.objects import fuzzing


def test_fuzzed(tmp_path):
    seeds, rng = fuzzing.seeds(), random.Random(0)
    assert {fuzzing.try_reply(seed, tmp_path) for seed in seeds} == {"accepted"}
    replies = (fuzzing.mutated(rng.choice(seeds), rng) for _ in range(400))
    assert {fuzzing.try_reply(each, tmp_path) for each in replies} == {"accepted", "refused"}
