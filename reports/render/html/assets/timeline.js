// The GPU timeline: a track for each stream and host thread. In a diff, colour shows what grew.

const CATEGORIES = ["kernel", "copy", "memset", "range", "sync", "api"];
const MOST_LANES = 8;
const MOST_ZOOM = 10;  // doublings
const MOST_GROWN = 6;
const LEAST_GROWTH = 0.1;  // of a name's own total

// A change is per step, over all events of that name.
function spansOf({tracks, kinds, spans}) {
  const described = kinds.map(([category, name, label, base, head]) => {
    const hasChanged = Math.abs(head - base) > LEAST_GROWTH * Math.max(base, head);
    return {category, name, label, base, head, change: hasChanged ? head - base : 0};
  });
  return spans
    .map(([track, kind, start, seconds]) =>
      ({track: tracks[track], ...described[kind], start, seconds}))
    .sort((a, b) => a.start - b.start || b.seconds - a.seconds);
}

const categoryColor = (category) => "--tone: color-mix(in srgb, " +
  `var(--series-${(CATEGORIES.indexOf(category) + CATEGORIES.length) % 6}) 50%, var(--card))`;

class Timeline {
  // The sides of a diff start together, and share one axis and one zoom.
  constructor(sides) {
    this.spans = sides.flatMap((one) => one.spans);
    this.isDifferential = sides.length > 1;
    this.duration = Math.max(...this.spans.map(({start, seconds}) => start + seconds), 1e-9);
    this.largestChange = Math.max(...this.spans.map(({change}) => Math.abs(change)), 1e-12);
    this.barOf = new Map();
    this.title = this.isDifferential ? "Timeline of each side" : "Timeline";
    this.content = html("div", {class: "timeline"},
      sides.map((one) => html("div", {class: "side"}, this.tracks(one))), this.axis());
    this.scroller = html("div",
      {class: "scroller", tabindex: 0, role: "group", "aria-label": this.title}, this.content);
    const oninput = () => {
      const {scrollLeft, clientWidth, scrollWidth} = this.scroller;
      this.zoom(this.slider.value, (scrollLeft + clientWidth / 2) / scrollWidth);
    };
    this.slider = html("input", {type: "range", min: 0, max: MOST_ZOOM, step: 0.5, value: 0,
                                 oninput, "aria-label": "Zoom the timeline"});
  }

  // `middle` is a fraction of the whole.
  zoom(doublings, middle) {
    this.slider.value = doublings;
    this.content.style.width = `${100 * 2 ** this.slider.value}%`;
    this.scroller.scrollLeft = middle * this.scroller.scrollWidth - this.scroller.clientWidth / 2;
  }

  // So that the span takes at least that part of the view.
  zoomTo({start, seconds}, part) {
    const doublings = Math.ceil(2 * Math.log2(part * this.duration / seconds)) / 2;
    this.zoom(Math.min(doublings, MOST_ZOOM), (start + seconds / 2) / this.duration);
  }

  axis() {
    return chart("Time", 18, (width) => {
      const x = scaleFor([0, this.duration], 0, width, {padding: 0});
      const ticks = x.ticks(width / 120).filter((tick) => x(tick) > 0 && x(tick) < width - 30);
      return bottomAxis(x, 0, 2, "seconds", ticks);
    });
  }

  colorOf({category, change}) {
    if (!this.isDifferential) return categoryColor(category);
    return `--tone: ${changeColor(change, Math.sqrt(Math.abs(change) / this.largestChange))}`;
  }

  bar(span, lane) {
    const {name, label, base, head, start, seconds} = span;
    const time = (value, digits) => formatted(value, "seconds", digits);
    const totals = base == null ? "" : `; in all ${time(base)} → ${time(head)} per step`;
    const place = `left: ${100 * start / this.duration}%; width: ${100 * seconds / this.duration}%`;
    const bar = html("div", {
      class: "bar",
      style: `${place}; top: ${lane * BAR_HEIGHT}px; ${this.colorOf(span)}`,
      title: `${name}: ${time(seconds)} at ${time(start, 5)}${totals}`,
      onclick: () => this.zoomTo(span, 1 / 3),
    }, html("span", {}, label));
    this.barOf.set(span, bar);
    return bar;
  }

  // A span that overlaps an earlier one goes in the lane below it.
  track(name, spans) {
    const laneEnds = [];
    const bars = spans.map((span) => {
      let lane = laneEnds.findIndex((end) => end <= span.start + 1e-9);
      if (lane < 0) lane = Math.min(laneEnds.length, MOST_LANES - 1);
      laneEnds[lane] = span.start + span.seconds;
      return this.bar(span, lane);
    });
    return html("div", {class: "track"}, hint(name),
      html("div", {class: "bars", style: `height: ${laneEnds.length * BAR_HEIGHT}px`}, bars));
  }

  tracks({side, spans}) {
    return [...new Set(spans.map(({track}) => track))].sort((a, b) => b.localeCompare(a))
      .map((name) =>
        this.track(side ? `${side}, ${name}` : name, spans.filter(({track}) => track === name)));
  }

  pickOut(name) {
    this.content.classList.toggle("searching", name != null);
    for (const [span, bar] of this.barOf) bar.classList.toggle("found", span.name === name);
    const [longest] =
      this.spans.filter((span) => span.name === name).sort((a, b) => b.seconds - a.seconds);
    if (longest) this.zoomTo(longest, 1 / 8);
    else this.zoom(0, 0);
  }

  // Short events have no room for a label, so the names that grew most stand above, and pick out
  // their bars. A range grows with the ranges in it, so those that hold a grown one are left out.
  grownView() {
    const holds = (outer, inner) => outer.track === inner.track && outer.name !== inner.name &&
      inner.change > outer.change / 2 && outer.seconds > inner.seconds &&
      outer.start <= inner.start && inner.start < outer.start + outer.seconds;
    const grown = this.spans.filter(({change}) => change > this.largestChange / 50);
    const holders = new Set(
      grown.filter((outer) => grown.some((inner) => holds(outer, inner))).map(({name}) => name));
    const byName = new Map(grown.map((span) => [span.name, span]));
    const buttons = [...byName.values()].filter(({name}) => !holders.has(name))
      .sort((a, b) => b.change - a.change).slice(0, MOST_GROWN).map(({name, label, change}) => {
        const onclick = ({target}) => {
          const isOn = target.getAttribute("aria-pressed") === "false";
          for (const one of buttons) one.setAttribute("aria-pressed", isOn && one === target);
          this.pickOut(isOn ? name : null);
        };
        return html("button", {class: "control", title: name, "aria-pressed": false, onclick},
          `${label} ${signedTime(change)}`);
      });
    return buttons.length > 0 && html("div", {class: "controls grown"}, hint("grew most"), buttons);
  }

  key() {
    if (this.isDifferential) {
      return colorKey([["grew", 1], ["about the same", 0], ["shrank", -1]]
        .map(([name, sign]) => [name, `--tone: ${changeColor(sign, Math.abs(sign))}`]));
    }
    return colorKey(CATEGORIES.filter((one) => this.spans.some(({category}) => category === one))
      .map((category) => [category, categoryColor(category)]));
  }
}

function timelines(traces) {
  const sides = traces.map(({side, timeline}) => ({side, spans: spansOf(timeline)}))
    .filter(({spans}) => spans.length > 0);
  if (sides.length === 0) return null;
  const timeline = new Timeline(sides);
  return figure(timeline.title,
    `the ${timeline.spans.length} longest events of a typical step; click one to zoom`,
    html("div", {class: "controls"}, hint("zoom"), timeline.slider, timeline.key()),
    timeline.grownView(), withReadout(timeline.scroller));
}
