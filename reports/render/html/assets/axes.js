// Units, scales and axes.

const UNITS = {
  seconds: [[1, " s"], [1e-3, " ms"], [1e-6, " us"], [1e-9, " ns"]],
  bytes: [[2 ** 30, " GiB"], [2 ** 20, " MiB"], [2 ** 10, " KiB"], [1, " B"]],
  count: [[1e12, " T"], [1e9, " G"], [1e6, " M"], [1e3, " k"], [1, ""]],
};

function formatted(value, unit = page.unit, digits = 3) {
  if (value === 0) return "0";
  const units = UNITS[unit];
  const [size, name] = units.find(([least]) => Math.abs(value) >= least * 0.999999) ?? units.at(-1);
  return Number((value / size).toPrecision(digits)) + name;
}

function extent(values) {
  const finite = values.filter(Number.isFinite);
  return [finite.reduce((a, b) => Math.min(a, b), Infinity),
          finite.reduce((a, b) => Math.max(a, b), -Infinity)];
}

function linearTicks(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = [1, 2, 5, 10].map((m) => m * power).find((size) => (high - low) / size <= most);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({length}, (_, i) => (first + i) * step);
}

function logTicks(low, high, most) {
  const decades = Math.log10(high / low);
  const multiples = decades * 3 <= most ? [1, 2, 5] : decades * 2 <= most ? [1, 3] : [1];
  const ticks = [];
  for (let e = Math.floor(Math.log10(low)); 10 ** e <= high; e += Math.ceil(decades / most)) {
    ticks.push(...multiples.map((m) => m * 10 ** e));
  }
  return ticks.filter((tick) => tick >= low && tick <= high);
}

// Maps `values` to pixels, by their logarithm if they span an order of magnitude.
function scaleFor(values, from, to, {fromZero = false, padding = 0.05} = {}) {
  let [least, greatest] = extent(values);
  if (!(least <= greatest)) [least, greatest] = [0, 1];
  const isLog = least > 0 && greatest / least > 10;
  const [warp, unwarp] = isLog ? [Math.log, Math.exp] : [Number, Number];
  const margin = (warp(greatest) - warp(least) || Math.abs(least) || 1) * padding;
  const low = fromZero && !isLog && least >= 0 ? 0 : warp(least) - margin;
  const high = warp(greatest) + margin;
  const within = (value) => Math.min(Math.max(isLog && value <= 0 ? low : warp(value), low), high);
  const scale = (value) => from + (to - from) * (within(value) - low) / (high - low || 1);
  scale.ticks = (most) =>
    (isLog ? logTicks : linearTicks)(unwarp(low), unwarp(high), Math.max(most, 2))
      .filter((tick) => tick >= 0 || least < 0);
  return Object.assign(scale, {from, to});
}

// With as many digits as it takes to tell the ticks apart.
function tickLabels(ticks, unit) {
  for (let digits = 4; ; digits++) {
    const labels = ticks.map((tick) => formatted(tick, unit, digits));
    if (new Set(labels).size === ticks.length || digits > 14) return labels;
  }
}

function bottomAxis(x, top, bottom, unit, ticks = x.ticks((x.to - x.from) / 70)) {
  const labels = tickLabels(ticks, unit);
  return ticks.map((tick, i) => [
    svg("line", {class: "grid", x1: x(tick), x2: x(tick), y1: top, y2: bottom}),
    svg("text", {x: x(tick), y: bottom + 14, "text-anchor": "middle"}, labels[i]),
  ]);
}

function leftAxis(y, left, right) {
  const ticks = y.ticks(6);
  const labels = tickLabels(ticks, page.unit);
  return ticks.map((tick, i) => [
    svg("line", {class: "grid", x1: left, x2: right, y1: y(tick), y2: y(tick)}),
    svg("text", {x: left - 6, y: y(tick) + 4, "text-anchor": "end"}, labels[i]),
  ]);
}

// Calls draw(width) whenever the width changes, so that text keeps its size on any screen.
function chart(label, height, draw) {
  const image = svg("svg", {height, role: "img", "aria-label": label});
  const holder = html("div", {}, image);
  new ResizeObserver(() => {
    image.replaceChildren();
    if (holder.clientWidth > 0) filled(image, {}, [draw(holder.clientWidth)]);
  }).observe(holder);
  return holder;
}
