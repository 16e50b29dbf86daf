// The watch page: news comes over the WebSocket, and the operator's commands go to /rpc.
import { offerButtons, takeButtons } from "./controls.js";
import { describeCheckpoint, describeEvent, describeState, element } from "./panels.js";
import { watchWall } from "./wall.js";

const FEED_SIZE = 150;
const SHOWN_CHECKPOINTS = 40;
const STEP_FRAMES = 4;
const FRAME_MS = 16.743;
const CONTROL_TEXTS = {
  running: "The agent has control",
  paused: "Paused",
  taken_over: "The operator has control",
  stopped: "Stopped",
  offline: "No connection to the server",
};

const $ = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((done) => setTimeout(done, ms));

// The token leaves the address bar, so that it is in no picture of the screen and no copied link.
const given = new URLSearchParams(location.hash.slice(1) || location.search);
if (given.has("token")) sessionStorage.token = given.get("token");
if (given.has("console")) sessionStorage.console = given.get("console");
history.replaceState(null, "", location.pathname);

let socket;
let summary = {};
let driving = false; // or a mark of the take-over during which this page makes time pass

async function call(method, params = {}) {
  const response = await fetch("rpc", {
    method: "POST",
    headers: { Authorization: `Bearer ${sessionStorage.token}` },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { console: sessionStorage.console, ...params } }),
  });
  const { result, error } = await response.json();
  if (error) throw Object.assign(new Error(error.message), { status: response.status });
  return result;
}

function showProblem(text) {
  $("problem").textContent = text ?? "";
  $("problem").hidden = !text;
}

async function attempt(method, params) {
  try {
    const result = await call(method, params);
    showProblem(null);
    return result;
  } catch (error) {
    showProblem(error.message);
    return null;
  }
}

// ---- Control ----

function showControl(control) {
  summary.control = document.body.dataset.control = control;
  if (driving && control !== "taken_over") stopDriving();
  $("control").textContent = driving ? "You have control" : CONTROL_TEXTS[control];
  $("pause").hidden = control !== "running" && !driving;
  $("take-over").hidden = Boolean(driving) || control === "stopped" || control === "offline";
  $("resume").hidden = control !== "paused" && control !== "taken_over";
  $("resume").textContent = control === "taken_over" ? "Hand back" : "Resume";
  $("start").hidden = control !== "stopped";
}

let lastStep = Promise.resolve();

// Nothing of the operator's may still be on its way when the agent gets the game back.
function stopDriving() {
  driving = false;
  offerButtons([]);
  return lastStep;
}

function step() {
  const buttons = takeButtons();
  return buttons.length
    ? attempt("press", { buttons, hold_frames: STEP_FRAMES, settle_frames: 0 })
    : attempt("advance", { frames: STEP_FRAMES });
}

async function takeOver() {
  if (driving || !(await attempt("take_over")) || driving) return;
  const mine = Symbol("this take-over");
  driving = mine;
  offerButtons(summary.buttons);
  showControl("taken_over");
  for (let due = 0; driving === mine; await sleep(due - performance.now())) {
    due = Math.max(due + STEP_FRAMES * FRAME_MS, performance.now());
    if (document.hidden) continue;
    lastStep = step();
    if (!(await lastStep)) {
      stopDriving();
      showControl(summary.control);
    }
  }
}

$("take-over").addEventListener("click", takeOver);
for (const method of ["pause", "resume", "start"]) {
  $(method).addEventListener("click", () => stopDriving().then(() => attempt(method)));
}

// ---- Checkpoints ----

let cards = new Map();
let refreshTimer;

function checkpointCard(checkpoint) {
  const card = describeCheckpoint(checkpoint, () => attempt("restore", { id: checkpoint.id }));
  call("thumbnail", { id: checkpoint.id }).then(
    ({ png_base64: png }) => {
      if (png) card.querySelector("img").src = `data:image/png;base64,${png}`;
    },
    () => {}, // an autosave may be gone already
  );
  return card;
}

// Autosaves come and go by the dozen, so only the newest is shown.
async function refreshCheckpoints() {
  refreshTimer = undefined;
  const all = (await call("checkpoints", { limit: 200 }).catch(() => [])).reverse();
  const autosave = all.find(({ kind }) => kind === "auto");
  const shown = all.filter((one) => one.kind !== "auto" || one === autosave).slice(0, SHOWN_CHECKPOINTS);
  const before = [...cards.keys()].join();
  cards = new Map(shown.map((one) => [one.id, cards.get(one.id) ?? checkpointCard(one)]));
  if (before !== [...cards.keys()].join() || !before) $("checkpoints").replaceChildren(...cards.values());
}

function refreshCheckpointsSoon() {
  if (!refreshTimer) refreshTimer = setTimeout(refreshCheckpoints, 200);
}

$("new-checkpoint").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (await attempt("checkpoint", { label: $("label").value.trim() || undefined })) $("label").value = "";
  document.activeElement.blur();
});

// ---- News ----

let lastHold;

// A take-over is fifteen actions a second. The feed shows each press of a button once.
function isNews({ actor, method, params }) {
  const isStep = actor && (params?.frames ?? params?.hold_frames) === STEP_FRAMES;
  const before = lastHold;
  lastHold = isStep ? String(params.buttons) : undefined;
  return !isStep || (method === "press" && lastHold !== before);
}

function addEvent(event) {
  if (!isNews(event)) return;
  $("feed").prepend(describeEvent(event));
  $("feed").children[FEED_SIZE]?.remove();
  if (["checkpoint", "restore", "reset"].includes(event.method)) refreshCheckpointsSoon();
}

function showConsole(next) {
  if (summary.run !== undefined && (summary.run !== next.run || summary.control === "stopped") &&
      next.control !== "stopped") {
    $("feed").replaceChildren();
    cards = new Map();
  }
  summary = next;
  const { rom, core, profile, assist, run } = next;
  const facts = {
    game: rom.title || rom.system, core: core.name, profile: profile ? `${profile.id}@${profile.version}` : "none",
    assist, run: run ?? "none", you: document.body.dataset.role,
  };
  $("facts").replaceChildren(
    ...Object.entries(facts).map(([name, text]) => element("li", "", element("span", "soft", `${name} `), text)),
  );
  document.title = `${facts.game} · Cartwright`;
  showControl(next.control);
  if (next.control !== "stopped") refreshCheckpointsSoon();
}

function showState({ frame, behind, decoded = {}, error }) {
  if (error) return showProblem(`The picture cannot follow the game. ${error}`);
  const lag = behind > 120 ? ` · ${behind.toLocaleString("en")} behind the agent` : "";
  $("clock").textContent = `frame ${frame.toLocaleString("en")}${lag}`;
  $("scene").hidden = !decoded.scene;
  $("scene").textContent = decoded.scene?.mode ?? "";
  $("state").replaceChildren(...describeState(decoded));
}

let waitingPicture;
let drawing = false;

async function showPicture(png) {
  waitingPicture = png;
  if (drawing) return;
  for (drawing = true; waitingPicture; ) {
    const decoding = createImageBitmap(waitingPicture);
    waitingPicture = null;
    const picture = await decoding.catch(() => null);
    if (!picture) continue;
    Object.assign($("screen"), { width: picture.width, height: picture.height });
    $("screen").getContext("2d").drawImage(picture, 0, 0);
    picture.close();
  }
  drawing = false;
}

function greet({ role }) {
  document.body.dataset.role = role;
  summary = {};
  cards = new Map();
  $("feed").replaceChildren();
  showProblem(null);
}

const HANDLERS = { hello: greet, console: showConsole, state: showState, action: addEvent, refusal: addEvent };

function receive({ data }) {
  if (typeof data !== "string") return showPicture(data);
  const message = JSON.parse(data);
  return HANDLERS[message.type]?.(message);
}

// ---- The connection ----

function showSignIn(needed) {
  $("sign-in").hidden = !needed;
  document.querySelector("main").hidden = needed;
}

async function listConsoles() {
  const names = (await call("consoles")).map((one) => one.console);
  if (!names.includes(sessionStorage.console) && names.length) sessionStorage.console = names[0];
  if (names.join() !== [...$("consoles").options].map((option) => option.value).join()) {
    $("consoles").replaceChildren(...names.map((name) => new Option(name, name)));
  }
  $("consoles").value = sessionStorage.console;
  $("consoles").hidden = names.length < 2;
  return names.length > 0;
}

function watchUntilClosed() {
  const url = new URL("ws", location.href.replace(/^http/, "ws"));
  url.search = new URLSearchParams({ console: sessionStorage.console, token: sessionStorage.token });
  socket = new WebSocket(url);
  socket.addEventListener("message", receive);
  return new Promise((done) => socket.addEventListener("close", done));
}

async function stayConnected() {
  for (;;) {
    try {
      const hasConsoles = await listConsoles();
      showSignIn(false);
      if (!hasConsoles && (await watchWall())) return undefined;
      if (!hasConsoles) throw new Error("No console has been started yet.");
      const watched = sessionStorage.console;
      await watchUntilClosed();
      if (watched !== sessionStorage.console) continue;
    } catch (error) {
      if (error.status === 401) {
        $("sign-in-reason").textContent = "That token is not this server's. Paste one that it printed.";
        return showSignIn(true);
      }
      showSignIn(false);
      showProblem(error instanceof TypeError ? null : error.message);
    }
    showControl("offline");
    await sleep(1500);
  }
}

$("consoles").addEventListener("change", async ({ target }) => {
  await stopDriving();
  sessionStorage.console = target.value;
  socket.close();
});
$("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.token = $("token").value.trim().replace(/.*token=/, "");
  stayConnected();
});
addEventListener("hashchange", () => location.reload());
setInterval(() => {
  if (socket?.readyState !== WebSocket.OPEN || summary.control === "stopped") return;
  listConsoles().catch(() => {}); // the socket's end reports a server that is gone
  refreshCheckpointsSoon();
}, 10000);

if (sessionStorage.token) stayConnected();
else showSignIn(true);
