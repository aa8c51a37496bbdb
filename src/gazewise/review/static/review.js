// The page: which moment is chosen, the keys and buttons, and the talk with the server.

import { drawCabin } from "./cabin.js";
import { Film } from "./film.js";
import { clock, onDrag, overlaps, within, words } from "./pen.js";
import { Timeline } from "./timeline.js";
import { drawTrace } from "./trace.js";

const ZONE_KEYS = [..."1234567890abcdefghijklmopqrtwxyz"], UNKNOWN_KEY = "?";  // none that the page has another use for
const TRACE_MARGIN_S = 2.5, CLIP_MARGIN_S = 1, SLOW_SPEED = 0.3, POLL_MS = 1500;
const FIGURES = {
  off_road_pct: ["Eyes off the road", (value) => `${value.toFixed(1)}%`],
  off_road_glances: ["Looks away", String],
  long_off_road_glances: ["Of them over 2 s", String],
  longest_off_road_s: ["Longest", (value) => `${value.toFixed(1)} s`],
  alerts: ["Alerts", String],
};
const NO_MOMENT = { time_s: [], direction_deg: [], probabilities: [] };
const STOPPED = "The review has stopped. Every answer so far is saved; start `gazewise review` again to go on.";

const $ = (id) => document.getElementById(id);
const firstFigures = new Map();  // of each drive, when it was opened
let study = { drives: [] }, view = null, chosen = null, moment = NO_MOMENT, traceScale = null;
let dragged = null, playing = null, isBusy = false;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

async function ask(path, values = {}, method = "GET") {
  const request = method === "GET"
    ? fetch(`api/${path}?${new URLSearchParams(values)}`)
    : fetch(`api/${path}`, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(values) });
  const reply = await request.catch(() => null);
  if (reply?.ok) return reply;
  if (!reply || reply.status === 404) throw new Error(STOPPED);
  throw new Error((await reply.json().catch(() => null))?.error ?? `The server failed (${reply.status}); see its terminal.`);
}

const stretch = (span, margin_s = 0) => ({ drive: view.name, start_s: span.start_s - margin_s, end_s: span.end_s + margin_s });
const isChosen = (span) => span.start_s === chosen?.start_s && span.end_s === chosen.end_s;
const swatch = (name) => {
  const element = make("span", { className: "swatch" });
  element.style.background = view.zones.find((zone) => zone.name === name).colour;
  return element;
};

function showProblem(text) {
  Object.assign($("problem"), { textContent: text ?? "", hidden: !text });
}

// One step at a time, so that no key lands on a question that has not been seen.
async function step(path, values, method, pick = () => view.questions[0]) {
  if (isBusy) return;
  document.body.classList.toggle("busy", (isBusy = true));
  try {
    view = await (await ask(path, values, method)).json();
    showProblem(null);
    showDrive();
    await choose(pick());
  } catch (error) {
    showProblem(error.message);
  }
  if (view) $("drives").value = view.name;
  document.body.classList.toggle("busy", (isBusy = false));
  if (method === "POST") showStatus({ is_behind: true });
}

// After a question comes the next; a glance from the timeline stays chosen.
function answer(zone) {
  const span = chosen, isAsked = Boolean(chosen?.reason);
  if (span) step("answer", { ...stretch(span), zone }, "POST", () => (isAsked ? view.questions[0] : plain(span)));
}

const plain = ({ start_s, end_s }) => ({ start_s, end_s });
const open = (name) => step("drive", { drive: name }, "GET");

function zoneOf(span) {
  const seconds = new Map([["unknown", span.end_s - span.start_s]]);
  for (const { zone, start_s, end_s } of view.glances.filter((glance) => overlaps(glance, span))) {
    const shared = Math.min(end_s, span.end_s) - Math.max(start_s, span.start_s);
    seconds.set(zone, (seconds.get(zone) ?? 0) + shared).set("unknown", seconds.get("unknown") - shared);
  }
  return [...seconds].sort((one, other) => other[1] - one[1])[0][0];
}

async function choose(span) {
  const mine = (chosen = span ? { ...span, zone: span.zone ?? zoneOf(span) } : null);
  moment = NO_MOMENT;
  for (const edge of ["start", "end"]) $(edge).value = chosen ? Number(chosen[`${edge}_s`].toFixed(3)) : "";
  showChosen();
  if (!mine || !view.has_video) film.stop();
  if (!mine) return;
  if (view.has_video) playClip(mine);
  try {
    const found = await (await ask("moment", stretch(mine, TRACE_MARGIN_S))).json();
    if (chosen !== mine) return;
    moment = found;
    showChosen();
  } catch (error) {
    showProblem(error.message);
  }
}

// While one question's clip plays, the server cuts that of the likely next.
async function playClip(span) {
  const clipOf = (one) => ask("clip", stretch(one, CLIP_MARGIN_S));
  await film.play(JSON.stringify(stretch(span)), () => clipOf(span));
  const next = view.questions.find((question) => !isChosen(question));
  if (chosen === span && span.reason && next) clipOf(next).then((reply) => reply.blob(), () => {});
}

function showDrive() {
  document.title = `${view.name} · review · gazewise`;
  history.replaceState(null, "", `#${encodeURIComponent(view.name)}`);
  Object.assign($("verdict"), { textContent: view.verdict.level, className: `badge ${view.verdict.level}` });
  $("verdict-reason").textContent = $("verdict-reason").title = view.verdict.reasons.join(" ");
  if (!firstFigures.has(view.name)) firstFigures.set(view.name, view.figures);
  $("figures").replaceChildren(...Object.entries(FIGURES).flatMap(([name, [label, written]]) => {
    const [before, now] = [firstFigures.get(view.name), view.figures].map((all) => (all[name] === null ? "–" : written(all[name])));
    return [make("dt", {}, label), make("dd", { id: name }, before === now ? "" : make("s", { title: "Before" }, before), now)];
  }), make("dt", {}, "Your answers"), make("dd", { id: "answered" }, String(view.answers.length)));
  $("film").hidden = $("slow").hidden = !view.has_video;
  $("undo").disabled = !view.can_undo;
  $("zones").replaceChildren(...view.zones.map(({ name }, index) => {
    const key = name === "unknown" ? UNKNOWN_KEY : ZONE_KEYS[index], label = key ? make("kbd", {}, key.toUpperCase()) : "";
    const button = make("button", { value: name, title: name, onclick: () => answer(name) }, label, swatch(name), make("span", { className: "name" }, words(name)), make("span", { className: "note" }));
    button.dataset.key = key ?? "";
    return button;
  }));
  $("questions").replaceChildren(...view.questions.map((question) => make("li", {}, make(
    "button", { title: question.reason, onclick: () => choose(question) },
    swatch(question.zone),
    make("span", { className: "name" }, words(question.zone)),
    make("span", { className: "note" }, `${question.kind} · ${clock(question.start_s - view.start_s)}`),
  ))));
}

function showChosen() {
  const answers = chosen ? view.answers.filter((look) => overlaps(look, chosen)) : [];
  if (chosen) {
    const when = `${(chosen.end_s - chosen.start_s).toFixed(2)} s at ${clock(chosen.start_s - view.start_s, 1)}.`;
    const isAnswered = answers.some((look) => look.start_s <= chosen.start_s + 1e-5 && look.end_s >= chosen.end_s - 1e-5);
    const against = view.contradicted.find((look) => overlaps(look, chosen));
    const doubt = against ? `The gaze points to ${words(against.gaze_at)}, so the rest of the drive does not learn from this.` : "";
    $("question").textContent = isAnswered ? `You answered: ${words(chosen.zone)}` : `Is this ${words(chosen.zone)}?`;
    $("reason").textContent = `${when} ${chosen.reason ?? doubt}`;
  } else {
    $("question").textContent = "No questions are left";
    $("reason").textContent = "You can still change any glance on the timeline.";
  }
  for (const control of [$("confirm"), $("start"), $("end"), ...$("zones").children]) control.disabled = !chosen;
  $("skip").disabled = !chosen?.reason;
  $("forget").disabled = !answers.length;
  const frames = moment.probabilities.filter((_, frame) => within(moment.time_s[frame], chosen));
  [...$("zones").children].forEach((button, zone) => {
    const percent = Math.round((100 * frames.reduce((sum, frame) => sum + frame[zone], 0)) / frames.length);
    button.lastChild.textContent = percent >= 5 && chosen.zone !== "unknown" ? ` ${percent}%` : "";
    button.ariaCurrent = button.value === chosen?.zone;
  });
  $("questions").querySelectorAll("button").forEach((button, index) => (button.ariaCurrent = isChosen(view.questions[index])));
  timeline.update(view, chosen);
  drawMoment();
}

function drawMoment() {
  const nothing = { start_s: view.start_s, end_s: view.start_s }, span = dragged ?? chosen ?? nothing;
  drawCabin($("cabin"), view, moment, span, playing);
  traceScale = drawTrace($("trace"), view, moment, stretch(chosen ?? nothing, TRACE_MARGIN_S), span, playing);
  $("video").classList.toggle("within", playing !== null && within(playing, span));
}

function showStatus({ is_behind, error, failures = [] }) {
  $("status").textContent = is_behind ? "Answers saved · updating the result files…" : "Answers saved · result files up to date";
  if (error) $("status").textContent = "Answers saved · the result files are behind";
  if (error) showProblem(`The result files could not be updated: ${error}`);
  if (failures.length) $("status").textContent += ` · ${failures.length} log(s) failed`;
  $("status").title = failures.join("\n");
}

// Answers about other drives may have changed this one. The chosen moment stays.
async function refresh() {
  const shown = view, fresh = await (await ask("drive", { drive: view.name })).json();
  if (isBusy || view !== shown || JSON.stringify(fresh.glances) === JSON.stringify(view.glances)) return;
  view = fresh;
  showDrive();
  showChosen();
}

async function poll() {
  try {
    const before = JSON.stringify(study.drives), updates = study.updates;
    showStatus((study = await (await ask("study")).json()));
    if (view && study.updates !== updates) await refresh();
    if (JSON.stringify(study.drives) !== before) {
      $("drives").replaceChildren(...study.drives.map(({ name, verdict, known_s }) =>
        make("option", { value: name, selected: name === view?.name }, `${name} · ${verdict}${known_s ? " · has known looks" : ""}`)));
      $("next-drive").hidden = study.drives.length < 2;
    }
  } catch (error) {
    $("status").textContent = "Stopped";
    showProblem(error.message);
  }
  setTimeout(poll, POLL_MS);
}

function stepGlance(forwards) {
  const at = chosen?.start_s ?? -Infinity;
  const next = forwards ? view.glances.find((one) => one.start_s > at + 1e-5) : view.glances.findLast((one) => one.start_s < at - 1e-5);
  if (next) choose(next);
}

function stepQuestion(by) {
  const at = view.questions.findIndex(isChosen);
  choose(view.questions[at < 0 ? 0 : Math.max(0, Math.min(view.questions.length - 1, at + by))]);
}

// A stretch with other edges is still the question that it came from.
function reshape(one_s, other_s) {
  const span = { start_s: Math.max(view.start_s, Math.min(one_s, other_s)), end_s: Math.min(view.end_s, Math.max(one_s, other_s)) };
  const reason = chosen && overlaps(span, chosen) ? chosen.reason : undefined;
  choose(span.end_s > span.start_s ? { ...span, reason } : chosen);
}

// An edge that is typed past the other takes it along.
function retype(edge) {
  const time = $(edge).valueAsNumber, length_s = chosen.end_s - chosen.start_s;
  if (edge === "start") reshape(time, time < chosen.end_s ? chosen.end_s : time + length_s);
  else reshape(time > chosen.start_s ? chosen.start_s : time - length_s, time);
}

const timeline = new Timeline($("timeline"), (span) => choose(span.alert ? plain(span) : span));
const film = new Film($("video"), $("film-note"), (time) => {
  playing = time;
  drawMoment();
});
onDrag($("trace"), {
  moved(fromX, toX) {
    dragged = { start_s: traceScale.timeAt(Math.min(fromX, toX)), end_s: traceScale.timeAt(Math.max(fromX, toX)) };
    drawMoment();
  },
  dropped(fromX, toX) {
    dragged = null;
    reshape(traceScale.timeAt(fromX), traceScale.timeAt(toX));
  },
  clicked(event) {
    const glance = view.glances.find((one) => within(traceScale.timeAt(event.offsetX), one));
    if (glance) choose(glance);
  },
});

const CLICKS = {
  confirm: () => answer(chosen.zone),
  skip: () => step("skip", stretch(chosen), "POST"),
  undo: () => step("undo", { drive: view.name }, "POST", () => view.questions.find((one) => overlaps(one, view.undone)) ?? view.undone),
  forget: () => answer(null),
  slow() {
    const isSlow = $("slow").ariaPressed !== "true";
    [$("slow").ariaPressed, film.speed] = [isSlow, isSlow ? SLOW_SPEED : 1];
  },
  "next-drive": () => open(study.drives[($("drives").selectedIndex + 1) % study.drives.length].name),
  "zoom-in": () => timeline.zoom(1 / 3),
  "zoom-out": () => timeline.zoom(3),
};
const BUTTON_KEYS = {
  enter: "confirm", s: "skip", u: "undo", delete: "forget", backspace: "forget", v: "slow", n: "next-drive",
  "+": "zoom-in", "=": "zoom-in", "-": "zoom-out",
};
const MOVES = {
  arrowleft: () => stepGlance(false),
  arrowright: () => stepGlance(true),
  arrowup: () => stepQuestion(-1),
  arrowdown: () => stepQuestion(1),
};
for (const [id, click] of Object.entries(CLICKS)) $(id).onclick = click;
$("drives").onchange = () => open($("drives").value).then(() => $("drives").blur());
for (const edge of ["start", "end"]) $(edge).onchange = () => retype(edge);
// A clicked button does not keep the focus, or Enter would press it again.
addEventListener("mousedown", (event) => {
  if (!event.target.closest("button")) return;
  event.preventDefault();
  document.activeElement.blur();
});
addEventListener("resize", () => view && showChosen());
addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase(), isHeld = event.ctrlKey || event.metaKey || event.altKey;
  if (event.target.matches("input") && ["enter", "escape"].includes(key)) return event.target.blur();
  if (!view || event.target.matches("input, select") || (key === "enter" && event.target.matches("button"))) return;
  const zone = [...$("zones").children].find((button) => button.dataset.key === key);
  const button = isHeld ? key === "z" && !event.altKey && !event.shiftKey && $("undo") : zone ?? $(BUTTON_KEYS[key]);
  const move = !isHeld && MOVES[key];
  if (move || button) event.preventDefault();
  if (move && !isBusy) move();
  else if (button && !button.hidden && !event.repeat) button.click();
});

await poll();
const wanted = study.drives.find(({ name }) => `#${encodeURIComponent(name)}` === location.hash) ?? study.drives[0];
if (wanted) await open(wanted.name);
