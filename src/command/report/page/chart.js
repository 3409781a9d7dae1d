// SPDX-License-Identifier: Apache-2.0
// Draws memory over time. A label only ever becomes a text node. There is no chart library, because the page
// must open with no network and the build downloads nothing.
"use strict";

const HUES = [212, 30, 140, 355, 268, 185, 52, 322, 18, 88, 235, 165];
const colourOf = (i) => `hsl(${HUES[i % HUES.length]} 55% ${[50, 72, 36][Math.floor(i / HUES.length) % 3]}%)`;
const OTHER_COLOUR = "#a9b1bc";
const PLOT = { left: 66, margin: 8, top: 24, bottom: 220, axis: 24, lane: 18, lanes: 4 };

function fill(node, attributes, children = []) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const button = (text, onclick, attributes = {}) => Object.assign(html("button", attributes, text), { onclick });
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

function formatSize(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let unit = 0;
  for (; bytes >= 1023.995; ++unit) bytes /= 1024;
  return `${bytes.toFixed(unit === 0 ? 0 : 2)} ${units[unit]}`;
}

// With the digits that tell apart two moments `step` apart.
function formatTime(time, step, largest = time) {
  const power = clamp(Math.floor(Math.log10(Math.max(largest, 1)) / 3), 0, 3);
  const digits = clamp(3 * power - Math.floor(Math.log10(step)), 0, 3 * power);
  return `${(time / 1000 ** power).toFixed(digits)} ${["ns", "us", "ms", "s"][power]}`;
}

// The style sheet shortens a long name in its middle, since such names often differ only at their ends.
function inTwoParts(name) {
  const letters = [...name];
  return [letters.slice(0, -14), letters.slice(-14)].map((part) => html("span", {}, part.join("")));
}
const nameOf = (name) =>
  name.length > 22 ? html("details", {}, html("summary", {}, ...inTwoParts(name))) : html("span", {}, name || "(no label)");

class Chart {
  constructor(space) {
    this.space = space;
    this.colours = new Map();
    this.title = html("h2", {});
    this.picture = svg("svg", { tabindex: 0, role: "application" });
    this.moment = html("p", { class: "moment", "aria-live": "polite" });
    this.legend = html("div", { class: "legend" });
    this.remark = html("p", { class: "hint merged" });
    this.steps = button("A few steps", () => this.showSteps());
    const controls = html("div", { class: "controls" },
      button("Whole run", () => this.show(0, Infinity)), this.steps, button("Peak", () => this.showPeak()),
      button("+", () => this.zoom(0.5), { "aria-label": "Zoom in" }),
      button("\u2212", () => this.zoom(2), { "aria-label": "Zoom out" }),
      button("\u2190", () => this.pan(-0.5), { "aria-label": "Earlier" }),
      button("\u2192", () => this.pan(0.5), { "aria-label": "Later" }));
    if (space.profiles > 1) controls.prepend(this.rankMenu());
    const help = html("p", { class: "hint help" }, "Point or touch to read; drag with a mouse to zoom. " +
      "Keys: \u2190 and \u2192 go from change to change, + and \u2212 zoom, P is the peak, Home the whole run.");
    this.node = html("section", { class: "chart" },
      this.title, controls, this.picture, this.moment, this.legend, this.remark, help);
    this.listen();
  }

  rankMenu() {
    const { ranks, profiles } = this.space;
    const menu = html("select", { "aria-label": "Rank" },
      ...ranks.map((rank) => html("option", {}, `Rank ${rank.rank}: peak ${rank.peakSize}`)));
    if (ranks.length < profiles) menu.append(html("option", { disabled: "" }, "Report on another rank's file to see it"));
    menu.onchange = () => this.choose(ranks[menu.selectedIndex]);
    return menu;
  }

  // The layers that stay longest lie at the bottom. A label has one colour on every rank.
  choose(data) {
    this.data = data;
    const length = (i) => (data.times[i + 1] ?? data.duration) - data.times[i];
    this.listed = data.series.map(({ name, bytes }) => {
      if (!this.colours.has(name)) this.colours.set(name, colourOf(this.colours.size));
      const presence = bytes.reduce((sum, value, i) => sum + (value > 0 ? length(i) : 0), 0);
      return { name, bytes, presence, colour: this.colours.get(name) };
    });
    this.layers = [...this.listed].sort((a, b) => b.presence - a.presence);
    const rest = data.totals.map((total, i) => this.layers.reduce((left, layer) => left - layer.bytes[i], total));
    if (rest.some((bytes) => bytes > 0)) {
      for (const list of [this.listed, this.layers]) list.push({ name: "others", colour: OTHER_COLOUR, bytes: rest });
    }
    // Qualified names often differ only at their ends.
    this.legend.style.setProperty("--longest", clamp(Math.max(...this.listed.map(({ name }) => name.length)), 16, 48));
    this.title.textContent =
      `${this.space.name} memory over time` + (this.space.profiles > 1 ? `, on rank ${data.rank}` : "");
    this.picture.setAttribute("aria-label", this.title.textContent);
    this.stops = data.exact.flatMap((window) => this.stepsIn(window));
    this.nextStop = 0;
    this.steps.hidden = this.stops.length === 0;
    this.row = null;  // the peak
    this.show(0, Infinity);
  }

  x(time) { return PLOT.left + (this.right - PLOT.left) * (time - this.begin) / (this.end - this.begin); }
  y(bytes) { return PLOT.bottom - (PLOT.bottom - PLOT.top) * bytes / this.highest; }
  inside(time) { return clamp(this.x(time), PLOT.left, this.right); }
  rowAt(time) { return Math.max(this.data.times.findLastIndex((start) => start <= time), 0); }
  hasPeak() { return this.data.peakTime >= this.begin && this.data.peakTime <= this.end; }
  cursorTime() { return this.row === null ? this.data.peakTime : this.time; }
  timeAt(event) {
    const share = (event.clientX - this.picture.getBoundingClientRect().left - PLOT.left) / (this.right - PLOT.left);
    return this.begin + clamp(share, 0, 1) * (this.end - this.begin);
  }

  show(begin, end) {
    const whole = Math.max(this.data.duration, 100);
    const length = clamp(end - begin, 100, whole);
    this.begin = clamp(begin, 0, whole - length);
    this.end = this.begin + length;
    this.draw();
  }

  zoom(factor) {
    const time = this.cursorTime();
    const centre = time >= this.begin && time <= this.end ? time : (this.begin + this.end) / 2;
    this.show(centre - (centre - this.begin) * factor, centre + (this.end - centre) * factor);
  }

  pan(share) { this.show(this.begin + share * (this.end - this.begin), this.end + share * (this.end - this.begin)); }

  centreOn(time) {
    const half = (this.end - this.begin) / 2;
    if (time < this.begin || time > this.end) this.show(time - half, time + half);
  }

  showPeak() {
    this.row = null;
    this.centreOn(this.data.peakTime);
    this.read();
  }

  // Three periods of each outermost region that repeats in the window, or else of the slowest label.
  stepsIn([from, to]) {
    const { times, calls } = this.data;
    const repeats = (starts) => starts.length >= 4;
    const inside = calls.filter(([, , begin]) => begin >= from && begin <= to);
    const ofRegions = [...new Set(inside.map(([name]) => name))]
      .map((region) => inside.filter(([name]) => name === region)).filter(repeats);
    const outermost = Math.min(...ofRegions.map(([[, depth]]) => depth));
    const ofLabels = this.layers
      .map(({ bytes }) => times.filter((time, i) => time >= from && time <= to && bytes[i] > 0 && bytes[i - 1] === 0));
    const lists = ofRegions.length > 0
      ? ofRegions.filter(([[, depth]]) => depth === outermost).map((list) => list.map(([, , begin]) => begin))
      : ofLabels.filter(repeats).sort((a, b) => a.length - b.length).slice(0, 1);
    if (lists.length === 0) return [[from, to]];
    return lists.map((starts) => [0, 3].map((offset) => starts[Math.ceil((starts.length - 4) / 2) + offset]));
  }

  showSteps() {
    this.show(...this.stops[this.nextStop++ % this.stops.length]);
    this.moveTo(this.begin);
  }

  moveTo(time, row = this.rowAt(time)) {
    this.row = row;
    this.time = time;
    this.read();
  }

  step(by) {
    const row = clamp((this.row ?? this.rowAt(this.data.peakTime)) + by, 0, this.data.times.length - 1);
    this.centreOn(this.data.times[row]);
    this.moveTo(this.data.times[row], row);
  }

  listen() {
    let dragFrom = null;
    const point = (event) => {
      const time = this.timeAt(event);
      // A peak may be narrower than a pixel, so the pointer snaps to it.
      const isAtPeak = this.hasPeak() && Math.abs(this.x(time) - this.x(this.data.peakTime)) < 6;
      if (isAtPeak) this.showPeak(); else this.moveTo(time);
      const [left, right] = [this.x(dragFrom ?? time), this.x(time)].sort((a, b) => a - b);
      fill(this.selection, { x: left, width: right - left });
    };
    this.picture.onpointermove = point;
    this.picture.onpointerdown = (event) => {
      dragFrom = event.pointerType === "mouse" && event.button === 0 ? this.timeAt(event) : null;
      if (dragFrom !== null && event.isTrusted) this.picture.setPointerCapture(event.pointerId);
      point(event);
    };
    this.picture.onpointerup = (event) => {
      const [from, to] = [dragFrom ?? this.timeAt(event), this.timeAt(event)].sort((a, b) => a - b);
      dragFrom = null;
      if (this.x(to) - this.x(from) > 8) this.show(from, to);
    };
    const keys = {
      ArrowLeft: () => this.step(-1), ArrowRight: () => this.step(1), "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5), "-": () => this.zoom(2), p: () => this.showPeak(), P: () => this.showPeak(),
      Home: () => this.show(0, Infinity),
    };
    this.picture.onkeydown = (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
    };
    addEventListener("resize", () => this.draw());
  }

  // In pixels, so that text keeps its size in a narrow window.
  draw() {
    const { data } = this;
    const width = Math.max(this.node.clientWidth, 240);
    this.right = width - PLOT.margin;
    const rows = [];
    for (let i = this.rowAt(this.begin); i < data.times.length && data.times[i] <= this.end; ++i) rows.push(i);
    this.highest = rows.reduce((most, i) => Math.max(most, data.totals[i], data.held[i]), 1);
    if (this.hasPeak()) this.highest = Math.max(this.highest, data.peak);

    this.picture.replaceChildren();
    this.drawAxes();
    this.drawLayers(rows);
    this.drawWindows();
    const height = PLOT.bottom + PLOT.axis + PLOT.lane * this.drawRegions();
    if (this.hasPeak()) {
      const [left, top] = [this.x(data.peakTime), this.y(data.peak)];
      const anchor = left > this.right - 120 ? "end" : "start";
      this.picture.append(svg("circle", { cx: left, cy: top, r: 4.5 }),
        svg("text", { class: "peak", x: left, y: top - 9, "text-anchor": anchor }, `peak ${data.peakSize}`));
    }
    this.cursor = svg("line", { class: "cursor", y1: PLOT.top, y2: PLOT.bottom });
    this.selection = svg("rect", { class: "selection", y: PLOT.top, height: PLOT.bottom - PLOT.top });
    fill(this.picture, { viewBox: `0 0 ${width} ${height}` }, [this.cursor, this.selection]);
    this.explainMerging();
    this.read();
  }

  drawAxes() {
    const sizeStep = 2 ** Math.max(0, Math.ceil(Math.log2(this.highest / 5)));
    for (let bytes = 0; bytes <= this.highest; bytes += sizeStep) {
      const y = this.y(bytes);
      this.picture.append(svg("line", { class: "grid", x1: PLOT.left, x2: this.right, y1: y, y2: y }),
        svg("text", { x: PLOT.left - 6, y: y + 4, "text-anchor": "end" }, formatSize(bytes).replace(/\.?0+ (?=.i)/, " ")));
    }
    const least = (this.end - this.begin) / Math.max((this.right - PLOT.left) / 90, 2);
    const step = [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(least))).find((s) => s >= least);
    const first = Math.ceil(this.begin / step);
    for (let i = 0; i < 20 && (first + i) * step <= this.end; ++i) {
      const x = this.x((first + i) * step);
      this.picture.append(svg("text", { x, y: PLOT.bottom + 16, "text-anchor": x > this.right - 30 ? "end" : "middle" },
        formatTime((first + i) * step, step, this.end)));
    }
  }

  drawLayers(rows) {
    if (rows.length === 0) return;
    const { times, totals, held, duration } = this.data;
    const left = (i) => this.inside(times[i]).toFixed(2);
    const right = (i) => this.inside(times[i + 1] ?? duration).toFixed(2);
    let tops = rows.map(() => 0);
    const areas = this.layers.map((layer) => {
      tops = tops.map((top, k) => top + layer.bytes[rows[k]]);
      const outline = rows.map((i, k) => `V${this.y(tops[k]).toFixed(1)}H${right(i)}`).join("");
      return svg("path", { class: "layer", fill: layer.colour, d: `M${left(rows[0])},${PLOT.bottom}${outline}V${PLOT.bottom}Z` });
    });
    // Only where it differs, so that it does not hide the layers.
    const differs = (i) => held[i] !== totals[i];
    const outline = rows.filter(differs).map((i) =>
      `${i > rows[0] && differs(i - 1) ? "L" : "M"}${left(i)},${this.y(held[i])}H${right(i)}`);
    this.picture.append(...areas.reverse(), svg("path", { class: "held", d: outline.join("") }));
  }

  drawWindows() {
    for (const [from, to] of this.data.exact.filter(([from, to]) => to >= this.begin && from <= this.end)) {
      const [x, width] = [this.inside(from), Math.max(this.inside(to) - this.inside(from), 3)];
      this.picture.append(svg("rect", { class: "exact", x, y: PLOT.bottom + 1, width, height: 4 }));
    }
  }

  // Returns the number of lanes. Calls that are too narrow to tell apart become one bar.
  drawRegions() {
    const bars = [];
    const lastOf = new Map();
    let lanes = 0;
    for (const [name, depth, begin, duration] of this.data.calls) {
      if (depth < 1 || depth > PLOT.lanes) continue;
      lanes = Math.max(lanes, depth);
      if (begin > this.end || begin + duration < this.begin) continue;
      const bar = { name, depth, left: this.inside(begin), right: this.inside(begin + duration) };
      const last = lastOf.get(depth);
      if (last?.name === name && bar.right - bar.left < 12 && bar.left - last.right < 2) {
        last.right = bar.right;
      } else {
        bars.push(bar);
        lastOf.set(depth, bar);
      }
    }
    for (const { name, depth, left, right } of bars) {
      const y = PLOT.bottom + PLOT.axis + PLOT.lane * (depth - 1);
      const text = this.data.regionNames[name];
      const room = Math.floor((right - left - 6) / 7);
      this.picture.append(svg("rect", { class: "region", x: left, y, width: Math.max(right - left, 1), height: PLOT.lane - 2 },
        svg("title", {}, text.slice(0, 200))));
      if (room >= Math.min(text.length, 4)) {
        this.picture.append(svg("text", { class: "region", x: left + 3, y: y + 12 },
          text.length <= room ? text : `${text.slice(0, room - 1)}\u2026`));
      }
    }
    if (lanes > 0) {
      this.picture.append(svg("text", { x: PLOT.left - 6, y: PLOT.bottom + PLOT.axis + 12, "text-anchor": "end" }, "regions"));
    }
    return lanes;
  }

  explainMerging() {
    const { exact, changes, times, lacksCalls } = this.data;
    const isExact = changes <= times.length || exact.some(([from, to]) => this.begin >= from && this.end <= to);
    this.remark.textContent = isExact ? "Every change of this range is drawn." :
      `The run's ${changes} changes are merged into intervals, each drawn at its highest moment, so a label can look ` +
      `live for longer than it was.${lacksCalls ? " Only the longest calls of regions are marked." : ""}` +
      (exact.length === 0 ? "" : " Above the orange marks every change is drawn; \u201cA few steps\u201d goes to each.");
  }

  // The legend gives the figures at the cursor. At the peak they are those of the peak's table.
  read() {
    const { data, row } = this;
    const time = this.cursorTime();
    const x = this.x(time);
    fill(this.cursor, { x1: x, x2: x, visibility: x >= PLOT.left && x <= this.right ? "visible" : "hidden" });
    const entry = (name, size, colour) => html("div", {},
      html("span", colour ? { class: "swatch", style: `background: ${colour}` } : { class: "swatch dashed" }),
      nameOf(name), html("span", {}, size));
    const regions = data.calls.filter(([, , begin, duration]) => begin <= time && time < begin + duration);
    const region = row === null ? data.peakRegion : data.regionNames[regions.at(-1)?.[0]];
    const inRegion = region ? `, in ${region}` : "";
    let entries;
    if (row === null) {
      this.moment.textContent = `Peak: ${data.peakSize} in use, ${data.peakMoment} into the run${inRegion}`;
      const layer = (name) => this.layers.find((candidate) => candidate.name === name);
      const absent = this.listed.filter(({ name }) => name !== "others" && !data.atPeak.some(([live]) => live === name));
      entries = [...data.atPeak.map(([name, size]) => entry(name, size, layer(name)?.colour ?? OTHER_COLOUR)),
                 ...absent.map(({ name, colour }) => entry(name, "", colour))];
    } else {
      const at = (levels) => (time < data.times[0] ? 0 : levels[row]);
      const [label, by] = time < data.times[0] ? [] : data.events[row] ?? [];
      const event = by === undefined ? "" : `${label || "(no label)"} ${by < 0 ? "went" : "came"} (${formatSize(Math.abs(by))}): `;
      this.moment.textContent =
        `${event}${formatSize(at(data.totals))} in use at ${formatTime(time, (this.end - this.begin) / 1000)}${inRegion}`;
      entries = this.listed.map(({ name, bytes, colour }) => entry(name, at(bytes) > 0 ? formatSize(at(bytes)) : "", colour));
    }
    if (data.held.some((bytes, i) => bytes !== data.totals[i])) {
      entries.push(entry("held from Kokkos", row === null || time < data.times[0] ? "" : formatSize(data.held[row])));
    }
    this.legend.replaceChildren(...entries);
  }
}

for (const space of JSON.parse(document.getElementById("data").textContent)) {
  const chart = new Chart(space);
  document.getElementById("charts").append(chart.node);
  chart.choose(space.ranks[0]);
}
