// What the operator holds, on the keyboard, a gamepad or the buttons on the page.
import { element } from "./panels.js";

// Each button's key, and its number on a standard gamepad.
const BUTTONS = {
  up: ["ArrowUp", 12], down: ["ArrowDown", 13], left: ["ArrowLeft", 14], right: ["ArrowRight", 15],
  a: ["KeyX", 0], b: ["KeyZ", 1], x: ["KeyD", 2], y: ["KeyC", 3], l: ["KeyA", 4], r: ["KeyS", 5],
  select: ["Backspace", 8], start: ["Enter", 9],
};
const ARROWS = { up: "▲", down: "▼", left: "◀", right: "▶" };

const pad = document.getElementById("pad");
const held = new Set();
const tapped = new Set(); // since the last look, so that a short tap is not lost
let available = [];

function set(name, down) {
  if (down && !held.has(name)) tapped.add(name);
  if (down) held.add(name);
  else held.delete(name);
  pad.querySelector(`[name=${name}]`)?.classList.toggle("held", down);
}

function onKey(event) {
  const name = available.find((button) => BUTTONS[button][0] === event.code);
  const down = event.type === "keydown";
  const isOurs = !event.ctrlKey && !event.metaKey && !event.target.matches("input, select");
  if (!name || (down && !isOurs)) return;
  event.preventDefault();
  set(name, down);
}

function releaseAll() {
  for (const name of [...held]) set(name, false);
}
addEventListener("keydown", onKey);
addEventListener("keyup", onKey);
addEventListener("blur", releaseAll);

function padButton(name) {
  const key = ARROWS[name] ? null : element("kbd", "", BUTTONS[name][0].replace("Key", ""));
  const button = Object.assign(element("button", "", ARROWS[name] ?? name, key), { name, ariaLabel: name });
  button.style.gridArea = name;
  for (const type of ["pointerdown", "pointerup", "pointerleave", "pointercancel"]) {
    button.addEventListener(type, () => set(name, type === "pointerdown"));
  }
  return button;
}

// With no buttons, the keyboard is the page's again.
export function offerButtons(names) {
  releaseAll();
  tapped.clear();
  available = names.filter((name) => name in BUTTONS);
  pad.replaceChildren(...available.map(padButton));
  pad.hidden = available.length === 0;
}

function onGamepad(gamepad, name) {
  const [x = 0, y = 0] = gamepad.axes;
  return gamepad.buttons[BUTTONS[name][1]]?.pressed || { left: -x, right: x, up: -y, down: y }[name] > 0.5;
}

export function takeButtons() {
  const gamepads = [...(navigator.getGamepads?.() ?? [])].filter(Boolean);
  const chord = available.filter(
    (name) => held.has(name) || tapped.has(name) || gamepads.some((gamepad) => onGamepad(gamepad, name)),
  );
  tapped.clear();
  return chord;
}
