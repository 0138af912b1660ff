"""Runs the seeded simulation, and shows that it notices a broken system."""

import subprocess

import pytest

from support.basics import ROOT


def simulate(program, *arguments):
    path = ROOT / program
    if not path.exists():
        pytest.fail(f"build it first: make {program}")
    return subprocess.run([path, *map(str, arguments)], capture_output=True, text=True)


@pytest.mark.parametrize("first", range(0, 2000, 500))
def test_the_target_equals_the_bounded_run(first):
    done = simulate("build/asan/simulation", first, 500)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.startswith("500 seeds, 0 wrong")


RARE_STORIES = {
    "a version begins before the one before it has taken over": 56115,
    "a reading past the horizon falls among rows that wait for repair": 32721,
    "a correction undoes the end of a frame that cannot be rewritten": 8334,
    "a replay finds a running frame that began before the work topic's start": 268786,
}


@pytest.mark.parametrize("seed", RARE_STORIES.values(), ids=RARE_STORIES)
def test_rare_story(seed):
    done = simulate("build/asan/simulation", seed, 1)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("sabotage", ["no-fence", "short-repairs"])
def test_it_notices(sabotage):
    done = simulate("build/asan/simulation", 0, 40, sabotage)
    assert done.returncode == 1
    assert done.stdout.startswith("seed "), done.stdout + done.stderr


@pytest.mark.soak
def test_a_hundred_thousand_seeds():
    done = simulate("build/simulation", 0, 100_000)
    assert done.returncode == 0, done.stdout + done.stderr
