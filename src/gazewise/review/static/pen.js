// What the three pictures share.

export const INK = "#1c2430", FAINT = "#5b6675", GRID = "#e3e7ec", MARK = "#f0a202";
const TICKS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 21600, 86400];

export const words = (name) => name.replaceAll("_", " ");
export const within = (time, span) => time >= span.start_s - 1e-5 && time < span.end_s - 1e-5;
export const overlaps = (one, other) => one.start_s < other.end_s - 1e-5 && other.start_s < one.end_s - 1e-5;

export function clock(seconds, decimals = 0) {
  const time = Number(Math.abs(seconds).toFixed(decimals));
  const rest = (time % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return `${seconds < 0 && time ? "−" : ""}${Math.floor(time / 60)}:${rest}`;
}

// An empty canvas that draws in CSS pixels.
export function freshPen(canvas) {
  const scale = Math.ceil(devicePixelRatio), width = canvas.clientWidth, height = canvas.clientHeight;
  [canvas.width, canvas.height] = [width * scale, height * scale];
  const pen = canvas.getContext("2d");
  pen.scale(scale, scale);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle", lineJoin: "round" });
  return { pen, width, height };
}

// Between a span of time and the pixels from `left` to `right`.
export function timeScale(span, left, right) {
  const pixelsPerS = (right - left) / (span.end_s - span.start_s);
  const xOf = (time) => left + (time - span.start_s) * pixelsPerS;
  return {
    span, left, right, pixelsPerS, xOf,
    timeAt: (x) => span.start_s + (x - left) / pixelsPerS,
    fill(pen, part, colour, top, height, least = 1) {
      if (!overlaps(part, span)) return;
      const from = Math.max(left, xOf(part.start_s)), to = Math.min(right, xOf(part.end_s));
      pen.fillStyle = colour;
      pen.fillRect(Math.min(from, (from + to - least) / 2), top, Math.max(least, to - from), height);
    },
  };
}

// Ticks count from the drive's start.
export function drawTimeAxis(pen, scale, origin, bottom) {
  const step = TICKS_S.find((tick) => tick * scale.pixelsPerS >= 70) ?? 70 / scale.pixelsPerS;
  pen.textAlign = "center";
  for (let tick = Math.ceil((scale.span.start_s - origin) / step); origin + tick * step <= scale.span.end_s; tick++) {
    const x = Math.round(scale.xOf(origin + tick * step));
    pen.fillStyle = "rgba(28, 36, 48, 0.1)";
    pen.fillRect(x, 0, 1, bottom + 3);
    pen.fillStyle = FAINT;
    pen.fillText(clock(tick * step, step < 1 ? 1 : 0), x, bottom + 11);
  }
}

// Lines through points, broken where one is null.
export function tracePath(pen, points) {
  pen.beginPath();
  points.forEach((point, index) => point && (points[index - 1] ? pen.lineTo(...point) : pen.moveTo(...point)));
}

// Calls `moved(fromX, toX)` while the pointer drags, then `dropped(fromX, toX)`; or `clicked(event)` if it stayed put.
export function onDrag(canvas, { moved, dropped, clicked }) {
  let fromX = null, hasMoved = false;
  canvas.onpointerdown = (event) => {
    if (event.button) return;
    [fromX, hasMoved] = [event.offsetX, false];
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (fromX !== null && (hasMoved ||= Math.abs(event.offsetX - fromX) > 3)) moved(fromX, event.offsetX, event);
  };
  canvas.onpointerup = (event) => {
    if (fromX !== null) hasMoved ? dropped?.(fromX, event.offsetX) : clicked(event);
    fromX = null;
  };
  canvas.onpointercancel = () => (fromX = null);
}
