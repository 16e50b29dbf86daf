// The wall of a running `cartwright fuzz`: each worker's screen, the plot and the findings.
import { element } from "./panels.js";

const REFRESH_MS = 250;

const $ = (id) => document.getElementById(id);
const count = (number) => Math.round(number).toLocaleString("en");
const soft = (text) => element("span", "soft", text);
const png = (base64) => `data:image/png;base64,${base64}`;

async function ask() {
  const response = await fetch(`wall?known=${$("findings").children.length}`, {
    headers: { Authorization: `Bearer ${sessionStorage.token}` },
  });
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

function showTile({ deed, frame, stage, png_base64: base64 }, index) {
  const tile = $("tiles").children[index] ?? $("tiles").appendChild(element("li", "", element("img"), element("p")));
  const [picture, caption] = tile.children;
  picture.alt = `The screen of worker ${index + 1}`;
  if (base64) picture.src = png(base64);
  caption.replaceChildren(element("b", "", deed), soft(` · frame ${count(frame)} · stage ${count(stage)}`));
}

function describeFinding({ name, kind, detail, frames, movie, png_base64: base64 }) {
  const picture = Object.assign(element("img"), { alt: name }, base64 && { src: png(base64) });
  return element("li", kind, picture, element("b", "", name), detail, soft(`${count(frames)} frames · ${movie ?? name}`));
}

function showFigures(wall) {
  const figures = {
    "cells": count(wall.cells),
    "frames": count(wall.frames),
    "frames a second": count(wall.frames / wall.seconds),
    "kept states": count(wall.states),
    [`MiB of ${count(wall.memory_bytes / 2 ** 20)}`]: count(wall.archive_bytes / 2 ** 20),
    "noisy bytes": count(wall.noisy_bytes),
  };
  $("figures").replaceChildren(
    ...Object.entries(figures).map(([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value))),
  );
  const facts = { game: wall.game, goal: wall.goal, seed: String(wall.seed) };
  $("facts").replaceChildren(
    ...Object.entries(facts).filter(([, text]) => text).map(([name, text]) => element("li", "", soft(`${name} `), text)),
  );
}

function show(wall) {
  document.title = `Fuzzing ${wall.game} · Cartwright`;
  document.querySelector("main").hidden = true;
  $("wall").hidden = false;
  $("search").textContent = wall.goal_found ? "The goal is found" : wall.ended ? "The search has ended" : "Searching";
  $("tiles").style.setProperty("--columns", Math.ceil(Math.sqrt(wall.tiles.length)));
  wall.tiles.forEach(showTile);
  $("plot").src = `data:image/svg+xml,${encodeURIComponent(wall.plot_svg)}`;
  $("findings").append(...wall.findings.slice($("findings").children.length).map(describeFinding));
  showFigures(wall);
}

// Shows the search until it ends. False at once if the server has none.
export async function watchWall() {
  let wall = await ask();
  if (!wall) return false;
  for (; wall; wall = await ask().catch(() => null)) {
    show(wall);
    if (wall.ended) break;
    await new Promise((done) => setTimeout(done, REFRESH_MS));
  }
  if (!wall) $("search").textContent = "No connection to the server";
  $("wall").classList.add("ended");
  return true;
}
