// The GPU timeline: a track for each stream and host thread.

const CATEGORIES = ["kernel", "copy", "memset", "range", "sync", "api"];
const MOST_LANES = 8;

function spansOf({names, spans}) {
  return spans
    .map(([track, category, name, start, seconds]) =>
      ({track: names[track], category: names[category], name: names[name], start, seconds}))
    .sort((a, b) => a.start - b.start || b.seconds - a.seconds);
}

const categoryColor = (category) => seriesColor(CATEGORIES.indexOf(category) + CATEGORIES.length);

// A span that overlaps an earlier one goes in the lane below it.
function trackView(name, spans, duration) {
  const laneEnds = [];
  const bars = spans.map(({category, name, start, seconds}) => {
    let lane = laneEnds.findIndex((end) => end <= start + 1e-9);
    if (lane < 0) lane = Math.min(laneEnds.length, MOST_LANES - 1);
    laneEnds[lane] = start + seconds;
    const place = `left: ${100 * start / duration}%; width: ${100 * seconds / duration}%`;
    return html("div", {
      class: "bar",
      style: `${place}; top: ${lane * BAR_HEIGHT}px; ${categoryColor(category)}`,
      title: `${name}: ${formatted(seconds, "seconds")} at ${formatted(start, "seconds", 5)}`,
    }, html("span", {}, name));
  });
  return html("div", {class: "track"}, hint(name),
    html("div", {class: "bars", style: `height: ${laneEnds.length * BAR_HEIGHT}px`}, bars));
}

function zoomControl(scroller, content) {
  const oninput = ({target}) => {
    const middle = (scroller.scrollLeft + scroller.clientWidth / 2) / scroller.scrollWidth;
    content.style.width = `${100 * 2 ** target.value}%`;
    scroller.scrollLeft = middle * scroller.scrollWidth - scroller.clientWidth / 2;
  };
  return html("input", {type: "range", min: 0, max: 8, step: 0.5, value: 0, oninput,
                        "aria-label": "Zoom the timeline"});
}

function sideView({side, spans}, duration) {
  const tracks = new Map();
  for (const span of spans) {
    if (!tracks.has(span.track)) tracks.set(span.track, []);
    tracks.get(span.track).push(span);
  }
  return [...tracks.keys()].sort((a, b) => b.localeCompare(a))
    .map((name) => trackView(side ? `${side}, ${name}` : name, tracks.get(name), duration));
}

// The sides of a diff start together, and share one axis and one zoom.
function timelines(traces) {
  const sides = traces.map(({side, timeline}) => ({side, spans: spansOf(timeline)}))
    .filter(({spans}) => spans.length > 0);
  if (sides.length === 0) return null;
  const spans = sides.flatMap((one) => one.spans);
  const duration = Math.max(...spans.map(({start, seconds}) => start + seconds), 1e-9);
  const axis = chart("Time", 18, (width) => {
    const x = scaleFor([0, duration], 0, width, {padding: 0});
    const ticks = x.ticks(width / 120).filter((tick) => x(tick) > 0 && x(tick) < width - 30);
    return bottomAxis(x, 0, 2, "seconds", ticks);
  });
  const content = html("div", {class: "timeline"},
    sides.map((one) => html("div", {class: "side"}, sideView(one, duration))), axis);
  const title = sides.length > 1 ? "Timeline of each side" : "Timeline";
  const scroller = html("div", {class: "scroller", tabindex: 0, role: "group", "aria-label": title},
    content);
  const shown = CATEGORIES.filter((category) => spans.some((span) => span.category === category));
  return figure(title, `the ${spans.length} longest events of a typical step`,
    html("div", {class: "controls"}, hint("zoom"), zoomControl(scroller, content),
      colorKey(shown.map((category) => [category, categoryColor(category)]))),
    withReadout(scroller));
}
