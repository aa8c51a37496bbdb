// The whole drive: a lane for each zone, for the alerts and for the answers.

import { INK, MARK, drawTimeAxis, freshPen, onDrag, overlaps, timeScale, words } from "./pen.js";

const LANE = 14, AXIS = 18, NARROWEST_S = 2, REACH_PX = 6;

export class Timeline {
  constructor(canvas, choose) {
    this.canvas = canvas;
    let grabbed = null;
    onDrag(canvas, {
      moved: (fromX, toX) => {
        grabbed ??= this.scale;
        this.show(grabbed.span.start_s + (fromX - toX) / grabbed.pixelsPerS, this.length_s);
      },
      dropped: () => (grabbed = null),
      clicked: (event) => {
        const span = this.spanAt(event.offsetX, event.offsetY);
        if (span) choose(span);
      },
    });
    // A plain wheel scrolls the page.
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(Math.exp(event.deltaY / 300), this.scale.timeAt(event.offsetX));
    }, { passive: false });
  }

  // Keeps its zoom, and moves only to bring a new choice into sight.
  update(view, chosen) {
    if (view.name !== this.view?.name) [this.start_s, this.length_s] = [view.start_s, view.end_s - view.start_s];
    [this.view, this.chosen] = [view, chosen];
    const colours = new Map(view.zones.map((zone) => [zone.name, zone.colour]));
    const lane = (name, spans) => ({ name, spans, colourOf: (span) => colours.get(span.zone) ?? "#e4572e" });
    this.lanes = [
      ...view.zones.slice(0, -1).map((zone) => lane(words(zone.name), view.glances.filter((glance) => glance.zone === zone.name))),
      lane("Alerts", view.alerts),
      lane("Your answers", view.answers),
    ];
    this.canvas.style.height = `${this.lanes.length * LANE + AXIS}px`;
    const isInSight = !chosen || overlaps(chosen, { start_s: this.start_s, end_s: this.start_s + this.length_s });
    this.show(isInSight ? this.start_s : chosen.start_s - this.length_s / 2, this.length_s);
  }

  zoom(factor, about = null) {
    const length_s = Math.min(this.view.end_s - this.view.start_s, Math.max(NARROWEST_S, this.length_s * factor));
    const middle = this.chosen ? (this.chosen.start_s + this.chosen.end_s) / 2 : this.start_s + this.length_s / 2;
    this.show(about === null ? middle - length_s / 2 : about - ((about - this.start_s) * length_s) / this.length_s, length_s);
  }

  show(start_s, length_s) {
    this.start_s = Math.max(this.view.start_s, Math.min(this.view.end_s - length_s, start_s));
    this.length_s = length_s;
    const { pen, width } = freshPen(this.canvas), bottom = this.lanes.length * LANE;
    const left = Math.min(width / 4, 10 + Math.max(...this.lanes.map((lane) => pen.measureText(lane.name).width)));
    const scale = (this.scale = timeScale({ start_s: this.start_s, end_s: this.start_s + length_s }, left, width - 18));
    this.lanes.forEach((_, index) => scale.fill(pen, scale.span, "#f4f6f8", index * LANE + 1, LANE - 2));
    if (this.chosen) scale.fill(pen, this.chosen, `${MARK}77`, 0, bottom + 3, 7);
    this.lanes.forEach((lane, index) => {
      const top = index * LANE + 1, least = index < this.lanes.length - 2 ? 1 : 3;
      for (const span of lane.spans) scale.fill(pen, span, lane.colourOf(span), top, LANE - 2, least);
      Object.assign(pen, { fillStyle: INK, textAlign: "right" }).fillText(lane.name, left - 8, top + LANE / 2, left - 8);
    });
    drawTimeAxis(pen, scale, this.view.start_s, bottom);
  }

  // The nearest within reach, since most glances are narrower than the pointer.
  spanAt(x, y) {
    const time = this.scale.timeAt(x), distance = (span) => Math.max(span.start_s - time, time - span.end_s);
    const spans = this.lanes[Math.floor(y / LANE)]?.spans.filter((span) => distance(span) * this.scale.pixelsPerS < REACH_PX);
    return spans?.sort((one, other) => distance(one) - distance(other))[0];
  }
}
