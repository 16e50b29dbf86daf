import os
import pickle
import warnings

import cartwright
import gymnasium
import numpy as np
import pytest
from cartwright import Console, Ending, InvalidArgument, Refusal, Reward, Task
from gymnasium.utils.env_checker import check_env, data_equivalence
from harness import CONSOLES, GAME_GB, GAME_GBA
from harness import cartwright_json as command

POSITION = ["player.map", "player.x", "player.y"]
EXPLORE = Task(Reward(POSITION, on="novelty"), Ending(("player.y", ">=", 5), reward=10))
STEADY = {"noop_max": 0, "repeat_action_probability": 0}
WALKING = {"actions": ["up", "down", "left", "right"], "frameskip": 32, "hold_frames": 12}
UP, DOWN, LEFT, RIGHT = range(4)


def make(rom=GAME_GB, **options):
    return gymnasium.make("cartwright/Game-v0", rom=rom, **options)


def make_vec(count, rom=GAME_GB, **options):
    return gymnasium.make_vec("cartwright/Game-v0", count, rom=rom, **options)


def play(env, actions, seed=0):
    return [env.reset(seed=seed), *map(env.step, actions)]


@pytest.mark.parametrize("rom, core", CONSOLES)
@pytest.mark.parametrize(
    "options",
    [
        {"render_mode": "rgb_array"},
        {"fields": POSITION, "task": EXPLORE, "grayscale": True, "downscale": 2, "frame_stack": 3},
        {"obs_type": "fields", "fields": ["scene"]},
    ],
)
def test_gymnasiums_checker_has_no_complaint(rom, core, options):
    with make(rom, core=core, **options) as env, warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env)


def test_a_step_is_what_a_console_does(home):
    with make(start=home, fields=POSITION, **STEADY) as env, Console(GAME_GB) as game:
        game.restore(home)
        env.reset()
        meanings = env.get_action_meanings()
        assert meanings == ["noop", "up", "down", "left", "right", "a", "b", "start", "select"]
        for action in [2, 2, 4, 4, 7, 0, 6]:
            seen, reward, terminated, truncated, info = env.step(action)
            game.step(meanings[action], 24, 8)
            assert np.array_equal(seen["screen"], game.screen())
            assert seen["fields"].tolist() == list(game.fields(*POSITION).values())
            assert (reward, terminated, truncated, info) == (0, False, False, {"frame": game.frame})
        assert bytes(env.snapshot()) == bytes(game.snapshot())


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_batch_is_its_environments_one_by_one(home, mode, threads):
    options = {"start": home, "fields": POSITION, "task": EXPLORE, "max_episode_steps": 9}
    options |= {"frame_stack": 2, "downscale": 2, **WALKING}
    batch = make_vec(5, num_threads=threads, autoreset_mode=mode, **options)
    singly = make_vec(
        5, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options
    )
    actions = np.random.default_rng(0).integers(4, size=(40, 5))
    results = play(batch, actions, seed=7)
    assert data_equivalence(results, play(singly, actions, seed=7), exact=True)
    assert any(step[2].any() for step in results[1:]) and any(step[3].any() for step in results[1:])
    assert batch.observation_space == singly.observation_space


@pytest.mark.parametrize("rom, core", CONSOLES)
def test_every_console_of_a_batch_ends_as_it_would_alone(rom, core):
    actions = np.random.default_rng(1).integers(9, size=(20, 3))
    options = {"core": core, "clock": "2031-05-05T20:00:00Z"}
    batch, alone = make_vec(3, rom, num_threads=2, **options), make(rom, **options)
    play(batch, actions, seed=4)
    for index in range(3):
        play(alone, actions[:, index], seed=4 + index)
        assert bytes(alone.snapshot()) == bytes(batch.snapshot(index))


def test_by_default_each_seed_has_its_own_episode(home):
    env = make(start=home)

    def ending(seed):
        play(env, [1, 2, 3, 4] * 8, seed)
        return bytes(env.snapshot())

    assert len({ending(seed) for seed in range(30)}) == 30
    assert ending(3) == ending(3) != ending(3 + 2**32)


def test_sticky_actions_and_noop_starts_keep_to_their_options(mock_game):
    env = make(**mock_game("plain"), frameskip=1, noop_max=3, actions=["noop", "b"])
    assert {env.reset(seed=seed)[1]["frame"] for seed in range(60)} == {0, 1, 2, 3}
    repeats, last = 0, 0
    env.step(last)
    with Console(**mock_game("plain")) as game:
        for _ in range(400):
            env.step(1 - last)
            game.restore(env.snapshot())
            taken = int(game.ram("wram")[16] != 0)  # mock_ram.pads
            repeats, last = repeats + (taken == last), taken
    assert 70 < repeats < 130


@pytest.mark.parametrize("downscale", [1, 2, 3, (84, 84), (200, 200)])
@pytest.mark.parametrize("grayscale", [False, True])
def test_a_scaled_pixel_is_the_mean_of_those_that_it_covers(downscale, grayscale):
    env = make(GAME_GBA, downscale=downscale, grayscale=grayscale, render_mode="rgb_array")
    seen = play(env, [0] * 6)[-1][0]
    size = (160 // downscale, 240 // downscale) if isinstance(downscale, int) else downscale
    expected = env.render().astype(float)
    for axis, parts in enumerate(size):
        edges = np.arange(parts + 1) * expected.shape[axis] // parts
        counts = np.expand_dims(np.maximum(np.diff(edges), 1), (1 - axis, 2))
        expected = np.add.reduceat(expected, edges[:-1], axis) / counts
    expected = expected @ [0.299, 0.587, 0.114] if grayscale else expected
    assert seen.shape == expected.shape and len(np.unique(seen)) > 2
    assert np.abs(seen - expected).max() <= (1.5 if grayscale else 0.5 + 1e-9)


def test_a_stack_goes_from_the_oldest_step_to_the_newest(home):
    options = {"start": home, "fields": POSITION, **WALKING}
    actions = [DOWN, RIGHT, RIGHT, DOWN, LEFT]
    plain = [result[0] for result in play(make(**options), actions)]
    stacked = [result[0] for result in play(make(frame_stack=3, **options), actions)]
    for step, stack in enumerate(stacked):
        for name, part in stack.items():
            assert np.array_equal(part, [plain[max(step - age, 0)][name] for age in (2, 1, 0)])


def test_observations_change_only_if_that_was_asked_for():
    for copy in (True, False):
        envs = make_vec(2, copy=copy)
        first, _ = envs.reset(seed=0)
        kept = first.copy()
        for _ in range(6):
            last = envs.step([0, 0])[0]
        envs.close()
        assert (last is not first) == np.array_equal(first, kept) == copy


@pytest.mark.parametrize(
    "on, rewards",
    [
        ("change", [2, 2, -2, 2, 2]),
        ("increase", [2, 2, 0, 2, 2]),
        ("decrease", [0, 0, 2, 0, 0]),
        ("record", [2, 2, 0, 0, 2]),
        ("novelty", [2, 2, 0, 0, 2]),
    ],
)
def test_each_kind_of_reward(home, on, rewards):
    task = Task(Reward(["player.x", "player.y"], 2, on), step_reward=-0.5)
    env = make(start=home, task=task, fields=POSITION, **WALKING, **STEADY)
    for _ in range(2):  # the second episode remembers nothing
        steps = play(env, [DOWN, RIGHT, LEFT, RIGHT, RIGHT])[1:]
        assert steps[-1][0]["fields"].tolist() == [1, 5, 4]
        assert [step[1] + 0.5 for step in steps] == rewards


def test_a_field_in_transition_is_masked_and_pays_and_ends_nothing(home):
    """The money moves and is garbage on the way out of the house."""
    task = Task(Reward("money"), Ending(("money", "==", 0)))
    options = {"fields": ["money", "player.map"], "frameskip": 1, **STEADY}
    steps = play(make(start=home, task=task, actions=["down"], **options), [0] * 150)[1:]
    readings = {(int(seen["fields"][0]), int(seen["valid"][0])) for seen, *_ in steps}
    assert readings == {(0, 0), (steps[0][0]["fields"][0], 1)}
    assert steps[-1][0]["fields"][1] == 2
    assert not any(reward or terminated for _, reward, terminated, *_ in steps)


def test_an_ended_episode_needs_a_reset(home):
    env = make(start=home, task=EXPLORE, **WALKING, **STEADY)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(DOWN)
    assert [step[1:3] for step in play(env, [DOWN, DOWN])[1:]] == [(1, False), (11, True)]
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(DOWN)


def test_a_mask_resets_some_and_leaves_the_others(home):
    options = {"task": EXPLORE, "autoreset_mode": "Disabled", **WALKING, **STEADY}
    envs = make_vec(2, start=home, **options)
    first, _, (seen, _, ended, _, _) = play(envs, [[DOWN, RIGHT]] * 2)
    assert ended.tolist() == [True, False]
    with pytest.raises(cartwright.ResetNeeded, match="environment 0"):
        envs.step([UP, UP])
    after, _ = envs.reset(options={"reset_mask": ended})
    assert np.array_equal(after, [first[0][0], seen[1]])
    envs.step([UP, UP])


def test_starts_are_snapshots_or_checkpoint_files(home, tmp_path):
    with Console(GAME_GB, store=tmp_path, run="source") as game:
        game.advance(77)
        game.checkpoint("early")
        game.advance(1)
        other = game.snapshot()
        at_home = game.restore(home)["frame"]
    file = tmp_path / "early.cwcp"
    command("checkpoint", "export", "source", "early", file, "--store", tmp_path)
    envs = make_vec(12, start=[home, file], **STEADY)
    assert set(envs.reset(seed=0)[1]["frame"]) == {77, at_home}
    assert set(envs.reset(options={"start": other})[1]["frame"]) == {78}
    for foreign in (make(GAME_GBA), make_vec(2, GAME_GBA)):
        with pytest.raises(Refusal, match="another ROM"):
            foreign.reset(options={"start": home})


@pytest.mark.parametrize("rom, core", CONSOLES)
def test_an_episode_is_saved_as_a_run_that_replays(rom, core, tmp_path):
    envs = make_vec(2, rom, core=core, max_episode_steps=12, store=tmp_path)
    with pytest.raises(InvalidArgument, match="No episode has begun"):
        envs.save_episode("none", 1)
    actions = np.random.default_rng(2).integers(9, size=(12, 2))
    play(envs, actions)
    states = {"finished": envs.snapshot(1)}
    for action in actions[:5]:
        envs.step(action)
    states["present"] = envs.snapshot(1)
    for name, state in states.items():
        envs.save_episode(name, 1, finished=name == "finished")
        assert command("replay", name, "--store", tmp_path)["identical"]
        with Console(rom, run=name, store=tmp_path) as game:
            assert bytes(game.snapshot()) == bytes(state)
    with pytest.raises(InvalidArgument, match="already"):
        envs.save_episode("present", 0)
    assert bytes(envs.snapshot(1)) == bytes(states["present"])


def test_one_crashed_core_is_reported_and_the_others_go_on(mock_game):
    options = mock_game("crashes")  # in its tenth frame
    with Console(**options) as game:
        early = game.snapshot()
        game.advance(8)
        late = game.snapshot()
    envs = make_vec(3, frameskip=2, start=early, num_threads=2, **options, **STEADY)
    envs.reset(options={"start": [early, late, early]})
    seen, _, terminated, truncated, infos = envs.step([0, 0, 0])
    assert truncated.tolist() == infos["_error"].tolist() == [False, True, False]
    assert infos["error"][1].code == "core_crashed" and not terminated.any()
    assert [screen.any() for screen in seen] == [True, False, True]
    envs.step([0, 0, 0])
    seen, _, _, truncated, infos = envs.step([1, 1, 1])  # with A down, its screen grows
    assert infos["frame"].tolist() == [6, 2, 6] and "error" not in infos and not truncated.any()
    assert all(screen.any() for screen in seen)

    env = make(start=late, **options, **STEADY)
    env.reset()
    with pytest.raises(cartwright.CoreCrashed):
        env.step(0)
    assert env.reset()[1] == {"frame": 8}


@pytest.mark.parametrize("options", [{"task": EXPLORE}, {"fields": POSITION}])
def test_fields_and_tasks_need_a_profile(options):
    with pytest.raises(Refusal, match="no fields") as caught:
        make(profile="none", **options)
    assert caught.value.code == "semantic_state_unavailable"


@pytest.mark.parametrize(
    "options, message",
    [
        ({"frameskip": 0}, "`frameskip`"),
        ({"frameskip": 2.5}, "`frameskip`"),
        ({"frameskip": 10**30}, "`frameskip`"),
        ({"frameskip": 3601}, "from 1 to 3600"),
        ({"frame_skip": 4}, "no option `frame_skip`"),
        ({"hold_frames": 25}, "hold_frames must be from 1 to 24"),
        ({"actions": []}, "number of actions"),
        ({"actions": "a"}, "`actions`"),
        ({"actions": ["up+jump"]}, '"jump"'),
        ({"repeat_action_probability": float("nan")}, "from 0 to 1"),
        ({"noop_max": -1}, "`noop_max`"),
        ({"downscale": 145}, "downscale must be from 1 to 144"),
        ({"downscale": (84, 10**6)}, "width"),
        ({"frame_stack": 65}, "frame_stack"),
        ({"obs_type": "ram"}, "`obs_type` is one of"),
        ({"obs_type": "fields"}, "needs `fields`"),
        ({"fields": ["player"]}, "not one number"),
        ({"task": "money"}, "`task`"),
        ({"task": Task(Reward("nothing"))}, 'no field "nothing"'),
        ({"task": Task(Reward("money", on="luck"))}, "`on` is one of"),
        ({"task": Task(Reward("money", float("inf")))}, "finite"),
        ({"task": Task(Reward(["money"] * 9))}, "at most 8"),
        ({"task": Task(Ending(("won", "=", 1)))}, "`comparison`"),
        ({"task": Task(Ending())}, "needs a condition"),
        ({"start": []}, "empty"),
        ({"start": "missing.cwcp"}, "missing.cwcp"),
        ({"num_threads": 0}, "`num_threads`"),
        ({"actions": ["a"] * 257}, "from 1 to 256"),
        ({"downscale": (84, 2049)}, "from 1 to 2048"),
        ({"num_envs": 5000}, "from 1 to 4096"),
        ({"autoreset_mode": "never"}, "`autoreset_mode`"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cartwright.GameVectorEnv(GAME_GB, **options)


def test_a_bad_action_steps_nothing():
    env, envs = make(**STEADY), make_vec(2, **STEADY)
    env.reset(), envs.reset()
    for action in (9, -1, 2**70, 1.0, "a", None, np.array([1, 2])):
        with pytest.raises((ValueError, TypeError, OverflowError)):
            env.step(action)
    for actions in ([0, 9], [0, -1], [0], [[0, 0]], [0.0, 1.0], ["a", "b"], None, [0, 2**63]):
        with pytest.raises(InvalidArgument):
            envs.step(actions)
    assert env.step(np.array(1))[4]["frame"] == 24
    assert envs.step(np.zeros(4, np.uint8)[::2])[4]["frame"].tolist() == [24, 24]


def test_use_after_close_is_an_error():
    for env, action in (make(), 0), (make_vec(2), [0, 0]):
        env.reset()
        env.close()
        env.close()
        with pytest.raises(ValueError, match="closed"):
            env.step(action)
        with pytest.raises(ValueError, match="closed"):
            env.reset()


def test_an_environment_pickles_as_its_options(home):
    options = {"start": home, "task": EXPLORE, **WALKING}
    for env, action in (make(**options), RIGHT), (make_vec(2, **options), [RIGHT, UP]):
        again = pickle.loads(pickle.dumps(env))
        assert data_equivalence(play(again, [action] * 3), play(env, [action] * 3), exact=True)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_batch_works_and_closes_in_a_forked_process():
    envs = make_vec(4, num_threads=2, **STEADY)
    envs.reset()
    if (child := os.fork()) == 0:
        frames = envs.step([0] * 4)[4]["frame"]
        envs.close()
        os._exit(int(frames.sum()))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 4 * 24


@pytest.mark.parametrize("kind", [cartwright.GameEnv, cartwright.GameVectorEnv])
def test_randomness_comes_from_np_random(kind):
    def waits(env, **first):
        return [int(np.sum(env.reset(**options)[1]["frame"])) for options in [first] + [{}] * 5]

    unseeded, again, *given = (kind(GAME_GB, noop_max=30) for _ in range(4))
    assert waits(unseeded) == waits(again, seed=unseeded.np_random_seed)
    for env in given:
        env.np_random = np.random.default_rng(5)
    assert waits(given[0]) == waits(given[1])
