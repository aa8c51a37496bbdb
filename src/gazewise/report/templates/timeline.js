// A lane is a list of spans in order of time. Drawing costs one pass over the visible spans, and a rectangle a pixel.
(() => {
  const { duration, origin, lanes, marks } = JSON.parse(document.getElementById("timeline-data").textContent);
  const canvas = document.getElementById("timeline"), pen = canvas.getContext("2d");
  const tip = document.getElementById("timeline-tip"), range = document.getElementById("timeline-range");
  const LANE = 22, GROUP_GAP = 10, CAPTION = 16, PAPER = 820, AXIS = 26, NARROWEST_S = 1, FINGER = 12, FONT = "12px system-ui, sans-serif";
  const TICKS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];

  let height = 0, left = 0, width = 0, from = 0, to = duration, queued = false;
  let chosen = null; // { lane, i, pinned }: the span that is being read. One that is only pointed at is not pinned.
  lanes.forEach((lane) => {
    let time = 0;
    const edges = lane.steps_ms.map((step) => (time += step) / 1000);
    lane.starts = edges.filter((_, i) => i % 2 === 0);
    lane.ends = edges.filter((_, i) => i % 2 === 1);
  });
  const alerts = lanes
    .filter((lane) => lane.group === "alerts")
    .flatMap((lane) => lane.starts.map((start, i) => ({ lane, i, start })))
    .sort((a, b) => a.start - b.start);
  const xOf = (time) => ((time - from) / (to - from)) * width;
  const middle = () => Math.max(from, Math.min(to, chosen?.pinned ? chosen.lane.starts[chosen.i] : (from + to) / 2));
  const timeAt = (event) => from + ((event.offsetX - left) / width) * (to - from);

  function clock(time, decimals = 0) {
    const rounded = Number(time.toFixed(decimals)), hours = Math.floor(rounded / 3600), minutes = Math.floor(rounded / 60) % 60;
    const seconds = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
    return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${seconds}` : `${minutes}:${seconds}`;
  }

  function drawLane(lane) {
    const cover = new Float32Array(width);
    for (let i = 0; i < lane.starts.length && lane.starts[i] < to; i++) {
      const a = Math.max(0, xOf(lane.starts[i])), b = Math.min(width, xOf(lane.ends[i]));
      for (let x = Math.floor(a); x < b; x++) cover[x] += Math.min(b, x + 1) - Math.max(a, x);
    }
    // Where glances are narrower than a pixel, the bar's height shows their share of it.
    const secondsAPixel = (to - from) / width, least = ["looks", "zones"].includes(lane.group) && secondsAPixel > 0.5 ? 0.12 : 1;
    pen.fillStyle = "#f4f6f8";
    pen.fillRect(left, lane.top + 2, width, LANE - 4);
    pen.fillStyle = lane.colour;
    cover.forEach((share, x) => {
      const bar = share > 0 ? Math.min(1, Math.max(least, share)) * (LANE - 4) : 0;
      if (bar) pen.fillRect(left + x, lane.top + LANE - 2 - bar, 1, bar);
    });
    pen.fillStyle = "#1c2430";
    pen.textAlign = lane.isWide ? "left" : "right";
    if (lane.isWide) pen.fillText(lane.name, 0, lane.top - CAPTION / 2 + 2, left + width);
    else pen.fillText(lane.name, left - 8, lane.top + LANE / 2);
  }

  function drawAxis() {
    const wanted = ((to - from) * 80) / width, step = TICKS_S.find((tick) => tick >= wanted) ?? wanted;
    pen.textAlign = "center";
    for (let tick = Math.ceil(from / step); tick * step <= to; tick++) {
      const x = left + Math.round(xOf(tick * step));
      pen.fillStyle = "rgba(28, 36, 48, 0.1)";
      pen.fillRect(x, 0, 1, height + 4);
      pen.fillStyle = "#5b6675";
      pen.fillText(clock(tick * step, step < 1 ? 1 : 0), x, height + 15);
    }
    pen.fillStyle = "#1c2430";
    for (const mark of marks.filter((time) => time >= from && time <= to))
      for (let y = 0; y < height; y += 8) pen.fillRect(left + xOf(mark) - 1, y, 2, 5);
  }

  function describe({ lane, i }) {
    const start = lane.starts[i], end = lane.ends[i];
    const firstIn = (zone) => zone.starts.find((time) => time >= start && time < end);
    const zones = lanes.filter((zone) => lane.group === "looks" && zone.group === "zones" && firstIn(zone) !== undefined);
    const where = zones.sort((a, b) => firstIn(a) - firstIn(b)).map((zone) => zone.name).join(", ");
    const logged = origin ? ` (time_s ${(origin + start).toFixed(2)})` : "";
    return `${lane.name}: ${(end - start).toFixed(2)} s from ${clock(start, 2)}${logged}${where && `, at ${where}`}`;
  }

  function drawChosen() {
    const { lane, i } = chosen ?? {}, a = Math.max(0, xOf(lane?.starts[i])), b = Math.min(width, xOf(lane?.ends[i]));
    tip.hidden = !(a <= b);
    if (tip.hidden) return;
    Object.assign(pen, { strokeStyle: "#f5a300", lineWidth: 2 });
    pen.strokeRect(left + a - 1, lane.top + 1, b - a + 2, LANE - 2);
    const text = describe(chosen);
    if (tip.textContent !== text) tip.textContent = text; // or a screen reader says it again
    tip.style.left = `${Math.max(0, Math.min(left + a, canvas.clientWidth - tip.offsetWidth))}px`;
    tip.style.top = `${lane.top + LANE + 4}px`;
  }

  // A name that is too wide for the margin stands above its lane.
  function layOut(pixels) {
    pen.font = FONT;
    const needs = lanes.map((lane) => 12 + pen.measureText(lane.name).width), room = Math.max(120, pixels / 4);
    left = Math.ceil(Math.max(...needs.filter((need) => need <= room)));
    [width, height] = [Math.max(1, pixels - left - 24), 0];
    lanes.forEach((lane, index) => {
      lane.isWide = needs[index] > room;
      lane.top = height + (index && lanes[index - 1].group !== lane.group ? GROUP_GAP : 0) + CAPTION * lane.isWide;
      height = lane.top + LANE;
    });
  }

  function draw(pixels = canvas.clientWidth) {
    queued = false;
    layOut(pixels);
    const scale = Math.max(2, Math.ceil(devicePixelRatio));
    canvas.style.height = `${height + AXIS}px`;
    [canvas.width, canvas.height] = [pixels * scale, (height + AXIS) * scale];
    pen.scale(scale, scale);
    Object.assign(pen, { font: FONT, textBaseline: "middle" });
    lanes.forEach(drawLane);
    drawAxis();
    drawChosen();
    range.value = `${clock(from, 1)} to ${clock(to, 1)}`;
  }

  function show(start = from, span = to - from) {
    from = Math.max(0, Math.min(duration - span, start));
    to = from + span;
    if (!queued) queued = Boolean(requestAnimationFrame(() => draw()));
  }

  // With as much again on each side, and some seconds at the least.
  function frame(start, end) {
    const span = Math.min(duration, Math.max(15, 3 * (end - start)));
    show((start + end - span) / 2, span);
  }

  function zoom(factor, about = middle()) {
    const span = Math.min(duration, Math.max(NARROWEST_S, (to - from) * factor));
    show(about - ((about - from) * span) / (to - from), span);
  }

  function nearest(lane, time) {
    const gaps = lane.starts.map((start, i) => Math.max(start - time, time - lane.ends[i] + 1e-6, 0));
    const i = gaps.reduce((best, gap, index) => (gap < gaps[best] ? index : best), 0);
    return { lane, i, gap: gaps[i] ?? Infinity };
  }

  function choose(span, pinned = true) {
    chosen = span && { ...span, pinned };
    const isAside = span && pinned && (span.lane.ends[span.i] <= from || span.lane.starts[span.i] >= to);
    show(isAside ? span.lane.starts[span.i] - (to - from) / 2 : from);
  }

  function under(event, pixels) {
    const lane = lanes.find(({ top }) => event.offsetY >= top && event.offsetY < top + LANE), time = timeAt(event);
    const span = lane && time >= from && nearest(lane, time);
    return span && span.gap <= (pixels * (to - from)) / width ? span : null;
  }

  function stepAcross(way) {
    const used = lanes.filter((lane) => lane.starts.length), at = chosen?.pinned ? used.indexOf(chosen.lane) + way : 0;
    if (used[at]) choose(nearest(used[at], chosen?.pinned ? middle() : from));
  }

  function stepAlong(way) {
    if (!chosen?.pinned) show(from + 0.2 * way * (to - from));
    else if (chosen.i + way in chosen.lane.starts) choose({ lane: chosen.lane, i: chosen.i + way });
  }

  function visit({ lane, i }) {
    frame(lane.starts[i], lane.ends[i]);
    choose({ lane, i });
  }

  // A link to #at=START,END,LANE, from this page or another.
  function follow(hash) {
    const [, start, end, name] = hash.match(/^#at=(-?[\d.]+),(-?[\d.]+),(.*)$/) ?? [];
    if (!start) return false;
    const lane = lanes.find((each) => !["zones", "tasks"].includes(each.group) && encodeURIComponent(each.name) === name);
    frame(Number(start), Number(end));
    choose(lane?.starts.length ? nearest(lane, (Number(start) + Number(end)) / 2) : null);
    document.getElementById("timeline-section").scrollIntoView();
    canvas.focus({ preventScroll: true });
    return true;
  }

  let lastAlert = -1, grabbed = null;
  const actions = {
    in: () => zoom(0.5),
    out: () => zoom(2),
    all: () => show(0, duration),
    alert: () => visit(alerts[(lastAlert = (lastAlert + 1) % alerts.length)]),
  };
  const keys = {
    "+": actions.in, "=": actions.in, "-": actions.out, 0: actions.all,
    ArrowLeft: () => stepAlong(-1), ArrowRight: () => stepAlong(1), ArrowUp: () => stepAcross(-1), ArrowDown: () => stepAcross(1),
    Enter: () => (chosen ? visit(chosen) : stepAcross(0)), Escape: () => choose(null),
  };
  for (const [name, action] of Object.entries(actions)) document.getElementById(`timeline-${name}`).onclick = action;
  document.getElementById("timeline-alert").disabled = !alerts.length;
  canvas.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  };
  canvas.ondblclick = (event) => zoom(0.25, timeAt(event));
  canvas.onpointerdown = (event) => {
    grabbed = { time: timeAt(event), x: event.offsetX, moved: false };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointerup = (event) => {
    if (grabbed && !grabbed.moved) choose(under(event, FINGER));
    grabbed = null;
  };
  canvas.onpointercancel = () => (grabbed = null);
  canvas.onpointermove = (event) => {
    if (grabbed) {
      grabbed.moved ||= Math.abs(event.offsetX - grabbed.x) > FINGER / 2;
      if (grabbed.moved) show(from + grabbed.time - timeAt(event));
    } else if (event.movementX || event.movementY || !chosen?.pinned) { // not when the page has scrolled under the pointer
      const span = under(event, 2), isChosen = span && span.lane === chosen?.lane && span.i === chosen.i;
      if (span ? !isChosen : !chosen?.pinned) choose(span, false);
    }
  };
  canvas.onpointerleave = () => chosen?.pinned || choose(null);
  // A plain wheel scrolls the page. A pinch on a touchpad arrives with ctrlKey.
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(Math.exp(event.deltaY / 300), timeAt(event));
  }, { passive: false });
  addEventListener("click", (event) => follow(event.target.closest?.("a[href^='#']")?.hash ?? "") && event.preventDefault());
  addEventListener("hashchange", () => follow(location.hash));
  addEventListener("beforeprint", () => draw(PAPER));
  for (const change of ["resize", "afterprint"]) addEventListener(change, () => draw());
  draw();
  follow(location.hash);
})();
