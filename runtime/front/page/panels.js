// Decoded state, feed entries and checkpoints as elements. Whatever came from a game or a player
// is only ever appended as text.

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child !== undefined && child !== null));
  return node;
}

const soft = (text) => element("span", "soft", text);
const words = (name) => String(name).replaceAll("_", " ");
const shorten = (text, size) => (text.length > size ? `${text.slice(0, size)}…` : text);
const list = (value) => (Array.isArray(value) ? value : []);

function spell(value) {
  if (Array.isArray(value)) return value.map(spell).join(", ") || "none";
  if (value === null || typeof value !== "object") return String(value);
  if (value.name && "quantity" in value) return `${value.name} ×${value.quantity}`;
  return Object.entries(value).map(([key, part]) => `${words(key)} ${spell(part)}`).join(" · ");
}

function table(object) {
  const rows = Object.entries(object).flatMap(([key, value]) => [
    element("dt", "", words(key)),
    element("dd", "", shorten(spell(value), 300)),
  ]);
  return element("dl", "", ...rows);
}

const TILE_COLOURS = [
  [/^you$/, "#f5b94a"], [/person/, "#ff8fb1"], [/sign|object/, "#c9a5ff"],
  [/door|exit|stairs|warp/, "#6fe0e0"], [/grass/, "#3f8f5a"], [/water/, "#3b6fc4"],
  [/ledge/, "#a07a4a"], [/wall|block|solid/, "#232836"], [/floor|walk|ground|open/, "#566079"],
];
const tileColour = (symbol, meaning) =>
  TILE_COLOURS.find(([pattern]) => pattern.test(meaning))?.[1] ??
  `hsl(${(symbol.charCodeAt(0) * 47) % 360} 35% 50%)`;

// As the screen does, it shows the part of a large map that is around the player.
function map({ text_map: rows, legend = {}, position }) {
  const [tile, mostColumns, mostRows] = [12, 27, 17];
  const [width, height] = [Math.min(rows[0].length, mostColumns), Math.min(rows.length, mostRows)];
  const start = (centre, size, whole) => Math.max(0, Math.min(centre - (size >> 1), whole - size));
  const [left, top] = [start(position.x, width, rows[0].length), start(position.y, height, rows.length)];
  const canvas = Object.assign(element("canvas"), { width: width * tile, height: height * tile });
  const colours = Object.fromEntries(
    Object.entries(legend).map(([symbol, meaning]) => [symbol, tileColour(symbol, meaning)]),
  );
  const pen = canvas.getContext("2d");
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      pen.fillStyle = colours[rows[top + y][left + x]] ?? "#000";
      pen.fillRect(x * tile, y * tile, tile - 1, tile - 1);
    }
  }
  const keys = Object.entries(legend).map(([symbol, meaning]) => {
    const swatch = element("i");
    swatch.style.background = colours[symbol];
    return element("li", "", swatch, meaning);
  });
  return element("div", "map", canvas, element("ul", "", ...keys));
}

function member({ species, level, hp, max_hp: maxHp, hp_percent: percent, moves }) {
  const health = maxHp ? `${hp}/${maxHp}` : percent === undefined ? "" : `${percent}%`;
  const bar = health ? element("progress") : null;
  if (bar) Object.assign(bar, { max: maxHp || 100, value: Number(maxHp ? hp : percent) || 0 });
  const heading = [element("b", "", String(species)), soft(` level ${level} · ${health}`)];
  return element("div", "member", ...heading, bar, moves && soft(spell(moves)));
}

function menu({ entries, cursor }) {
  const items = list(entries).map((entry, index) =>
    element("li", index + 1 === cursor ? "chosen" : "", String(entry.label ?? entry.id)),
  );
  return element("ul", "chips", ...items);
}

function section(title, className, ...children) {
  return element("div", className, element("h3", "", title), ...children);
}

function place({ map_name: name, position }) {
  return `${name ?? position.map} · ${position.x},${position.y}`;
}

export function describeState({ overworld, dialog, menu: open, battle, party, inventory, fields }) {
  const fighters = [battle?.own, battle?.foe].filter((fighter) => fighter?.species);
  const sections = [
    dialog?.text && section("Text", "wide", element("blockquote", "", dialog.text)),
    open && section("Menu", "wide", menu(open)),
    battle && section("Battle", "wide", ...(fighters.length ? fighters.map(member) : [table(battle)])),
    overworld && !battle && section(place(overworld), "wide", overworld.text_map && map(overworld)),
    party?.members?.length && section("Party", "", ...party.members.map(member)),
    inventory && section("Inventory", "", table(inventory)),
    fields && !party && !overworld && section("Fields", "wide", table(fields)),
  ].filter(Boolean);
  const none = "Nothing is decoded here. The screen is all there is to go by.";
  return sections.length ? sections : [element("p", "soft wide", none)];
}

// The defaults that the journal spells out say nothing to a reader.
const ROUTINE = { max_frames: 18000, max_inputs: 2000, hold_frames: 8, repeat: 1, player: 1 };

function describeParams(params) {
  if (Array.isArray(params)) return params.map(describeParams).join(" ");
  if (params === null || typeof params !== "object") return String(params ?? "");
  return Object.entries(params)
    .filter(([key, value]) => key !== "action_id" && ROUTINE[key] !== value)
    .map(([key, value]) => `${key}=${Array.isArray(value) ? value.join("+") : spell(value)}`)
    .join(" ");
}

export function describeEvent({ type, method, params, actor, result = {}, code, message }) {
  const outcome = code ?? result.outcome ?? result.id ?? "done";
  const frames = result.frames_used ? soft(` · ${result.frames_used} frames`) : null;
  const said = list(result.transcript).join(" ");
  const detail = message ?? result.error?.message ?? (said && `“${shorten(said, 240)}”`);
  return element(
    "li",
    [type, actor && "by-operator", result.completed === false && "short"].filter(Boolean).join(" "),
    element("code", "", element("b", "", actor ? `${actor}: ${method}` : method),
            soft(` ${shorten(describeParams(params), 120)}`)),
    element("span", "outcome", words(outcome), frames),
    detail ? element("p", "", detail) : null,
  );
}

export function describeCheckpoint({ id, label, kind, frame }, restore) {
  const kinds = { auto: "Autosave", left: "Before going back", start: "Start", imported: "Imported" };
  const name = label ?? kinds[kind] ?? "Checkpoint";
  const button = element("button", "operator", "Restore");
  button.addEventListener("click", restore);
  return element(
    "li", "",
    Object.assign(element("img"), { alt: `The screen at ${id}` }),
    Object.assign(element("b", "", name), { title: name }),
    soft(`${id} · frame ${frame.toLocaleString("en")}`),
    button,
  );
}
