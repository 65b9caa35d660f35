// Intervals, distributions, sweeps and histories.

const LEAST_FOR_A_SHAPE = 10;  // fewer samples are drawn as dots

const polyline = (points, attributes) =>
  svg("polyline", {points: points.join(" "), ...attributes});

// Near linear inside the threshold and ever tighter beyond it, so that +3% and 100× both show.
const ratioPlace = (() => {
  const knee = Math.log1p(Math.max(page.threshold ?? 0, 0.005));
  const warp = (ratio) => Math.asinh(Math.log(Math.max(ratio, 1e-12)) / knee);
  const reach = Math.max(2.5, ...extent(page.cases.map(({ratio}) => ratio && warp(ratio)))
    .filter(Number.isFinite).map((end) => Math.abs(end) * 1.08));
  return (ratio) => 50 + 50 * Math.max(-1, Math.min(1, warp(ratio ?? Infinity) / reach));
})();

function ratioAxis() {
  const places = [];
  const label = ([ratio, text]) => {
    const place = ratioPlace(ratio);
    const isCrowded = places.some((other) => Math.abs(other - place) < 14);
    if (place < 4 || place > 96 || isCrowded) return null;
    places.push(place);
    return svg("text", {x: `${place}%`, y: 11, "text-anchor": "middle"}, text);
  };
  const ticks = [[1, "0"], [2, "2×"], [0.5, "÷2"], [1.25, "+25%"], [0.8, "−20%"], [10, "10×"],
                 [0.1, "÷10"], [100, "100×"], [0.01, "÷100"]];
  return svg("svg", {height: 18, "aria-hidden": true}, ticks.map(label));
}

function intervalGlance({ratio, interval, threshold, figures}, tone) {
  if (ratio == null) return null;
  const at = (value) => `${ratioPlace(value)}%`;
  const [left, right] = [ratioPlace(1 / (1 + threshold)), ratioPlace(1 + threshold)];
  return svg("svg", {height: 30, role: "img", "aria-label": figures},
    svg("title", {}, figures),
    svg("rect", {class: "band quiet", x: `${left}%`, width: `${right - left}%`, height: 30}),
    svg("line", {class: "zero", x1: "50%", x2: "50%", y2: 30}),
    interval &&
      svg("line", {class: `stroke ${tone}`, y1: 15, y2: 15,
                   x1: at(interval[0]), x2: at(interval[1])}),
    svg("circle", {class: `dot ${tone}`, cx: at(ratio), cy: 15, r: 3.5}));
}

// The outline of a density, smoothed from evenly spaced quantiles.
function densityPoints(quantiles, x, floor, height) {
  const places = quantiles.map(x);
  const spread = places[Math.floor(places.length * 0.75)] - places[Math.floor(places.length / 4)];
  const bandwidth = Math.max(spread / 4, 2.5);
  const start = Math.max(x.from, places[0] - 3 * bandwidth);
  const end = Math.min(x.to, places.at(-1) + 3 * bandwidth);
  const curve = [];
  for (let at = start; at <= end; at++) {
    const weight = (place) => Math.exp(-0.5 * ((at - place) / bandwidth) ** 2);
    curve.push([at, places.reduce((sum, place) => sum + weight(place), 0)]);
  }
  const peak = extent(curve.map(([, density]) => density))[1];
  const outline = curve.map(([at, density]) => [at, floor - height * density / peak]);
  return [[start, floor], ...outline, [end, floor]];
}

function distributionGlance({quantiles}) {
  if (!(quantiles?.length >= LEAST_FOR_A_SHAPE)) return null;
  // Every row spans from half its median to three times it, so that widths compare.
  const middle = quantiles[quantiles.length >> 1];
  const x = (value) => Math.max(2, Math.min(198, 77 + 111 * Math.log(value / middle) || 77));
  const points = densityPoints(quantiles, Object.assign(x, {from: 0, to: 200}), 22, 18);
  return svg("svg", {height: 26, viewBox: "0 0 200 26", preserveAspectRatio: "none",
                     style: seriesColor(0), "aria-hidden": true},
    polyline(points, {class: "area"}), polyline(points, {class: "stroke thin"}));
}

// Each side has a name, quantiles, a style, and perhaps values to mark with dots.
function distributionChart(sides) {
  const ROW = 44;
  const bottom = ROW * sides.length + 4;
  const range = ({name, quantiles}) =>
    `${name} from ${formatted(quantiles[0])} to ${formatted(quantiles.at(-1))}`;
  return chart(`Distribution: ${sides.map(range).join(", ")}`, bottom + 18, (width) => {
    const x = scaleFor(sides.flatMap((side) => side.quantiles), 40, width - 20);
    const ridge = ({name, quantiles, style, dots = []}, index) => {
      const areFew = quantiles.length < LEAST_FOR_A_SHAPE;
      const floor = ROW * (index + 1) - 4;
      const points = densityPoints(quantiles, x, floor, ROW - 10);
      return svg("g", {style},
        svg("text", {class: "toned", y: floor - 2}, name),
        !areFew && [polyline(points, {class: "area"}), polyline(points, {class: "stroke thin"})],
        (areFew ? quantiles : dots).map((value) =>
          svg("circle", {class: "dot", cx: x(value), cy: floor, r: 2.5})));
    };
    return [bottomAxis(x, 0, bottom, page.unit), sides.map(ridge)];
  });
}

const PLOT = {left: 58, top: 20, bottom: 190, height: 224};

// Shades the stretch in which something changed.
function markView(left, right, tone, label, explanation, row = 0) {
  const width = Math.max(right - left, 2);
  return svg("g", {class: tone}, svg("title", {}, explanation),
    svg("rect", {class: "band", x: left, width, y: PLOT.top, height: PLOT.bottom - PLOT.top}),
    svg("text", {class: "toned", x: left + width / 2, y: PLOT.top - 6 + 18 * row,
                 "text-anchor": "middle"}, label));
}

function curveView({name, points}, index, parameter, x, y) {
  const pointView = ([value, median, low, high]) => [
    svg("line", {class: "stroke thin", x1: x(value), x2: x(value), y1: y(low), y2: y(high)}),
    svg("circle", {class: "dot", cx: x(value), cy: y(median), r: points.length > 40 ? 1.5 : 3},
      svg("title", {}, `${name} ${parameter}=${value}: ${formatted(median)}`)),
  ];
  return svg("g", {style: seriesColor(index)},
    polyline(points.map(([value, median]) => [x(value), y(median)]),
      {class: index < 6 ? "stroke" : "stroke dashed"}),
    points.map(pointView));
}

function sweepChart({scenario, parameter, settings, curves, marks}) {
  const points = curves.flatMap((curve) => curve.points);
  const title = `${scenario} by ${parameter}`;
  const label = [title, ...marks.map((mark) => mark.message)].join(". ");
  const image = chart(label, PLOT.height, (width) => {
    const x = scaleFor(points.map(([value]) => value), PLOT.left, width - 16);
    const y = scaleFor(points.map(([, median]) => median), PLOT.bottom, PLOT.top,
      {fromZero: true, padding: 0.1});
    const hasCliff = marks.some(({kind}) => kind === "cliff");
    return [
      leftAxis(y, x.from, x.to), bottomAxis(x, PLOT.top, PLOT.bottom, "count"),
      svg("text", {x: (x.from + x.to) / 2, y: PLOT.height - 4, "text-anchor": "middle"}, parameter),
      marks.map(({kind, from, to, message}) => kind === "cliff"
        ? markView(x(from), x(to), "bad", kind, message)
        : markView(x(from), x(to), "warning", kind, message, hasCliff ? 1 : 0)),
      curves.map((curve, index) => curveView(curve, index, parameter, x, y)),
    ];
  });
  const key = curves.length > 1 && colorKey(curves.map(({name}, i) => [name, seriesColor(i)]));
  return figure(title, settings, image, key);
}

// Each side has a name, a style, and a course of steps and seconds.
function courseChart(sides) {
  const ends = ({name, course: {seconds}}) =>
    `${name} from ${formatted(seconds[0])} to ${formatted(seconds.at(-1))}`;
  return chart(`Time by step: ${sides.map(ends).join(", ")}`, PLOT.height, (width) => {
    const [first, last] = extent(sides.flatMap(({course}) => course.steps));
    const x = scaleFor([Math.min(first, 0), last], PLOT.left, width - 16, {padding: 0.01});
    const y = scaleFor(sides.flatMap(({course}) => course.seconds), PLOT.bottom, PLOT.top,
      {fromZero: true, padding: 0.1});
    const line = ({course: {steps, seconds}, style}) =>
      polyline(steps.map((step, i) => [x(step), y(seconds[i])]), {class: "stroke thin", style});
    return [
      leftAxis(y, x.from, x.to), bottomAxis(x, PLOT.top, PLOT.bottom, "count"),
      svg("text", {x: (x.from + x.to) / 2, y: PLOT.height - 4, "text-anchor": "middle"}, "step"),
      sides.map(line),
    ];
  });
}

const runsOf = (values) =>
  values.map((value, index) => [index, value]).filter(([, value]) => value != null);

// Reaches at least a threshold either way, so that noise looks flat.
function historyScale(values, from, to) {
  const [least, greatest] = extent(values);
  return scaleFor([least * (1 - Math.min(page.threshold, 0.5)), greatest * (1 + page.threshold)],
    from, to);
}

const toneOfChange = (change) => (change.is_worse ? "bad" : "good");

function historyGlance({values, changes}) {
  const y = historyScale(values, 24, 2);
  const last = Math.max(values.length - 1, 1);
  return svg("svg", {height: 26, viewBox: `0 0 ${last} 26`, preserveAspectRatio: "none",
                     style: seriesColor(0), "aria-hidden": true},
    changes.map((change) => svg("line", {class: `stroke thin ${toneOfChange(change)}`,
                                         x1: change.index - 0.5, x2: change.index - 0.5, y2: 26})),
    polyline(runsOf(values).map(([index, value]) => [index, y(value)]), {class: "stroke thin"}));
}

function historyChart({id, values, changes}) {
  return chart(`History of ${id}`, PLOT.height, (width) => {
    const x = scaleFor([0, values.length - 1], PLOT.left, width - 16, {padding: 0.02});
    const y = historyScale(values, PLOT.bottom, PLOT.top);
    const runs = runsOf(values);
    const dot = ([index, value]) =>
      svg("circle", {class: "dot", cx: x(index), cy: y(value), r: runs.length > 150 ? 1.2 : 2.5},
        svg("title", {}, `run ${index}, ${page.files[index]}: ${formatted(value)}`));
    return [
      leftAxis(y, x.from, x.to),
      bottomAxis(x, PLOT.top, PLOT.bottom, "count", x.ticks(width / 80).filter(Number.isInteger)),
      svg("text", {x: (x.from + x.to) / 2, y: PLOT.height - 4, "text-anchor": "middle"}, "run"),
      changes.map((change) => markView(x(change.index - 1), x(change.until), toneOfChange(change),
        change.text, `from ${page.files[change.index]}`)),
      svg("g", {style: seriesColor(0)},
        polyline(runs.map(([index, value]) => [x(index), y(value)]), {class: "stroke thin"}),
        runs.map(dot)),
    ];
  });
}
