// A lane is a list of spans in order of time. Drawing costs one pass over the visible spans, and a rectangle a pixel.
(() => {
  const { duration, origin, lanes, marks } = JSON.parse(document.getElementById("timeline-data").textContent);
  const canvas = document.getElementById("timeline"), pen = canvas.getContext("2d");
  const tip = document.getElementById("timeline-tip"), range = document.getElementById("timeline-range");
  const LANE = 22, GROUP_GAP = 10, AXIS = 26, NARROWEST_S = 1, FONT = "12px system-ui, sans-serif";
  const TICKS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];

  let height = 0, left = 0, width = 0, from = 0, to = duration, queued = false;
  lanes.forEach((lane, index) => {
    let time = 0;
    const edges = lane.steps_ms.map((step) => (time += step) / 1000);
    lane.starts = edges.filter((_, i) => i % 2 === 0);
    lane.ends = edges.filter((_, i) => i % 2 === 1);
    lane.top = height += index && lanes[index - 1].group !== lane.group ? GROUP_GAP : 0;
    height += LANE;
  });
  const alerts = lanes.filter((lane) => lane.group === "alerts").flatMap((lane) => lane.starts).sort((a, b) => a - b);
  const xOf = (time) => ((time - from) / (to - from)) * width;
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
    const secondsAPixel = (to - from) / width, least = lane.group === "zones" && secondsAPixel > 0.5 ? 0.12 : 1;
    pen.fillStyle = "#f4f6f8";
    pen.fillRect(left, lane.top + 2, width, LANE - 4);
    pen.fillStyle = lane.colour;
    cover.forEach((share, x) => {
      const bar = share > 0 ? Math.min(1, Math.max(least, share)) * (LANE - 4) : 0;
      if (bar) pen.fillRect(left + x, lane.top + LANE - 2 - bar, 1, bar);
    });
    pen.fillStyle = "#1c2430";
    pen.fillText(lane.name, left - 8, lane.top + LANE / 2, left - 8);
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

  function draw() {
    queued = false;
    const scale = Math.ceil(devicePixelRatio);
    canvas.style.height = `${height + AXIS}px`;
    [canvas.width, canvas.height] = [canvas.clientWidth * scale, (height + AXIS) * scale];
    pen.scale(scale, scale);
    Object.assign(pen, { font: FONT, textAlign: "right", textBaseline: "middle" });
    left = Math.ceil(Math.min(canvas.clientWidth / 3, 12 + Math.max(...lanes.map((lane) => pen.measureText(lane.name).width))));
    width = Math.max(1, canvas.clientWidth - left - 24);
    lanes.forEach(drawLane);
    drawAxis();
    range.value = `${clock(from, 1)} to ${clock(to, 1)}`;
  }

  function show(start, span) {
    from = Math.max(0, Math.min(duration - span, start));
    to = from + span;
    tip.hidden = true;
    if (!queued) queued = Boolean(requestAnimationFrame(draw));
  }

  function zoom(factor, about = (from + to) / 2) {
    const span = Math.min(duration, Math.max(NARROWEST_S, (to - from) * factor));
    show(about - ((about - from) * span) / (to - from), span);
  }

  function explain(event) {
    const lane = lanes.find(({ top }) => event.offsetY >= top && event.offsetY < top + LANE);
    const time = timeAt(event), slack = (to - from) / width;
    const find = (margin) => lane.ends.findIndex((end, i) => lane.starts[i] <= time + margin && end >= time - margin);
    const i = lane && time >= from ? [find(0), find(2 * slack)].find((found) => found >= 0) : undefined;
    tip.hidden = i === undefined;
    if (tip.hidden) return;
    const start = lane.starts[i], seconds = (lane.ends[i] - start).toFixed(2);
    tip.textContent = `${lane.name}: ${seconds} s from ${clock(start, 2)} (time_s ${(origin + start).toFixed(2)})`;
    tip.style.left = `${Math.max(0, Math.min(event.offsetX + 10, canvas.clientWidth - tip.offsetWidth))}px`;
    tip.style.top = `${event.offsetY + 16}px`;
  }

  let lastAlert = -1, grabbed = null;
  const pan = (share) => show(from + share * (to - from), to - from);
  const actions = {
    in: () => zoom(0.5),
    out: () => zoom(2),
    all: () => show(0, duration),
    alert: () => show((lastAlert = alerts.find((time) => time > lastAlert) ?? alerts[0]) - 15, Math.min(30, duration)),
  };
  const keys = { "+": actions.in, "=": actions.in, "-": actions.out, 0: actions.all, ArrowLeft: () => pan(-0.2), ArrowRight: () => pan(0.2) };
  for (const [name, action] of Object.entries(actions)) document.getElementById(`timeline-${name}`).onclick = action;
  document.getElementById("timeline-alert").disabled = !alerts.length;
  canvas.onkeydown = (event) => event.ctrlKey || event.metaKey || keys[event.key]?.();
  canvas.ondblclick = (event) => zoom(0.25, timeAt(event));
  canvas.onpointerdown = (event) => {
    grabbed = timeAt(event);
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointerup = canvas.onpointercancel = () => (grabbed = null);
  canvas.onpointermove = (event) => (grabbed === null ? explain(event) : show(from + grabbed - timeAt(event), to - from));
  canvas.onpointerleave = () => (tip.hidden = true);
  // A plain wheel scrolls the page until the timeline has been clicked.
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey && document.activeElement !== canvas) return;
    event.preventDefault();
    zoom(Math.exp(event.deltaY / 300), timeAt(event));
  }, { passive: false });
  addEventListener("resize", draw);
  draw();
})();
