import base64
import io
import time

import pytest
from browser import chromium
from harness import GAME_GBA
from hosting import begin_game
from PIL import Image
from playwright.sync_api import expect

pytestmark = pytest.mark.once
expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=alert(1)><i id=planted>"

GAMEPAD = """
window.gamepad = { axes: [0, 0], buttons: [] };
navigator.getGamepads = () => [null, window.gamepad];
"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    page = browser.new_page()
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert not errors


def eventually(holds):
    assert any(holds() or time.sleep(0.05) for _ in range(600))


def shows_screen_of(page, game):
    url = page.locator("#screen").evaluate("canvas => canvas.toDataURL()")
    drawn = Image.open(io.BytesIO(base64.b64decode(url.split(",")[1])))
    return drawn.convert("RGB").tobytes() == game.picture().tobytes()


def test_the_operator_watches_takes_over_checkpoints_and_restores(host, page):
    server = host("serve", GAME_GBA)
    agent = server.guest("agent")
    begin_game(agent)
    page.add_init_script(GAMEPAD)
    page.goto(server.link("operator"))
    expect(page.locator("#scene")).to_have_text("overworld")
    assert "token" not in page.url
    agent.press(buttons=["down"])
    agent.refusal("enter_text", text=MARKUP)
    expect(page.locator("#feed .refusal")).to_contain_text(MARKUP)
    eventually(lambda: shows_screen_of(page, agent))
    before = agent.digest()

    page.get_by_label("Label").fill(MARKUP)
    page.get_by_role("button", name="Checkpoint").click()
    card = page.locator("#checkpoints li", has_text=MARKUP)
    expect(card.locator("img")).to_have_js_property("naturalWidth", 240)
    expect(page.locator("#planted")).to_have_count(0)

    page.get_by_role("button", name="Take over").click()
    expect(page.locator("#control")).to_have_text("You have control")
    page.keyboard.press("ArrowLeft")
    eventually(lambda: agent.look("overworld")["facing"] == "left")
    page.evaluate("gamepad.axes = [1, 0]")
    eventually(lambda: agent.look("overworld")["facing"] == "right")
    page.evaluate("gamepad.axes = [0, 0]")
    page.get_by_role("button", name="up", exact=True).hover()
    page.mouse.down()
    eventually(lambda: agent.look("overworld")["facing"] == "up")
    page.mouse.up()
    refusal = agent.send(b'{"id":1,"method":"advance","params":[1]}')["error"]["data"]
    assert refusal == {"code": "operator_has_control", "control": "taken_over"}
    page.get_by_role("button", name="Hand back").click()
    expect(page.locator("#control")).to_have_text("The agent has control")
    entries = agent.history(limit=1000)["entries"]
    assert {e.get("actor") for e in entries if e["params"].get("buttons") == ["left"]} == {
        "operator"
    }

    card.get_by_role("button", name="Restore").click()
    eventually(lambda: agent.digest() == before)
    eventually(lambda: shows_screen_of(page, agent))
    assert agent.press(buttons=["up"])["frames_used"] > 0


def test_a_viewer_signs_in_on_a_phone_and_chooses_a_console(host, page):
    server = host("serve", GAME_GBA)
    operator = server.guest("operator")
    operator.start(console=MARKUP)
    operator.advance(frames=77, console=MARKUP)
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(server.url)
    page.get_by_label("Token").fill(server.tokens["viewer"])
    page.get_by_role("button", name="Watch").click()
    expect(page.locator("#clock")).to_have_text("frame 0")
    page.get_by_label("Console").select_option(MARKUP)
    expect(page.locator("#clock")).to_have_text("frame 77")
    expect(page.locator("#checkpoints li")).to_have_count(1)
    expect(page.get_by_role("button")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_wall_shows_a_search(page, host):
    goal = f"frame < 0 --{MARKUP}"
    server = host(
        "fuzz", GAME_GBA, "--workers=2", "--goal", goal, "--find=scene", "--max-findings=1"
    )
    page.goto(server.link("viewer"))
    expect(page.locator("#tiles img[src]")).to_have_count(2)
    expect(page.locator("#findings li")).to_contain_text("scene-1")
    expect(page.locator("#facts")).to_contain_text(MARKUP)
    assert page.locator("#plot").evaluate(
        "plot => plot.decode().then(() => true, () => plot.complete)"
    )
    server.close(status=1)
    expect(page.locator("#search")).to_have_text("The search has ended")
