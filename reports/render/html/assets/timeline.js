// The GPU timeline: a track for each stream and host thread.

const CATEGORIES = ["kernel", "copy", "memset", "range", "sync", "api"];
const MOST_LANES = 8;

function spansOf({names, spans}) {
  return spans
    .map(([track, category, name, start, seconds]) =>
      ({track: names[track], category: names[category], name: names[name], start, seconds}))
    .sort((a, b) => a.start - b.start || b.seconds - a.seconds);
}

const timeRange = (spans) => extent(spans.flatMap(({start, seconds}) => [start, start + seconds]));

const categoryColor = (category) => seriesColor(CATEGORIES.indexOf(category) + CATEGORIES.length);

// A span that overlaps an earlier one goes in the lane below it.
function trackView(name, spans, origin, duration) {
  const laneEnds = [];
  const bars = spans.map(({category, name, start, seconds}) => {
    let lane = laneEnds.findIndex((end) => end <= start + 1e-9);
    if (lane < 0) lane = Math.min(laneEnds.length, MOST_LANES - 1);
    laneEnds[lane] = start + seconds;
    const offset = start - origin;
    const place = `left: ${100 * offset / duration}%; width: ${100 * seconds / duration}%`;
    return html("div", {
      class: "bar",
      style: `${place}; top: ${lane * BAR_HEIGHT}px; ${categoryColor(category)}`,
      title: `${name}: ${formatted(seconds, "seconds")} at ${formatted(offset, "seconds", 5)}`,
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

function timelineView(title, spans, duration) {
  const [origin] = timeRange(spans);
  const tracks = new Map();
  for (const span of spans) {
    if (!tracks.has(span.track)) tracks.set(span.track, []);
    tracks.get(span.track).push(span);
  }
  const axis = chart("Time", 18, (width) => {
    const x = scaleFor([0, duration], 0, width, {padding: 0});
    const ticks = x.ticks(width / 120).filter((tick) => x(tick) > 0 && x(tick) < width - 30);
    return bottomAxis(x, 0, 2, "seconds", ticks);
  });
  const names = [...tracks.keys()].sort((a, b) => b.localeCompare(a));
  const content = html("div", {class: "timeline"},
    names.map((name) => trackView(name, tracks.get(name), origin, duration)), axis);
  const scroller = html("div", {class: "scroller", tabindex: 0, role: "group", "aria-label": title},
    content);
  const shown = CATEGORIES.filter((category) => spans.some((span) => span.category === category));
  return figure(title, `an excerpt of ${spans.length} events`,
    html("div", {class: "controls"}, hint("zoom"), zoomControl(scroller, content),
      colorKey(shown.map((category) => [category, categoryColor(category)]))),
    withReadout(scroller));
}

// The two sides of a diff share one scale.
function timelines(traces) {
  const sides = traces.map(({side, timeline}) => [side, spansOf(timeline)])
    .filter(([, spans]) => spans.length > 0);
  const durations = sides.map(([, spans]) => timeRange(spans)).map(([from, to]) => to - from);
  const longest = Math.max(...durations, 1e-9);
  return sides.map(([side, spans]) =>
    timelineView(side ? `Timeline of the ${side}` : "Timeline", spans, longest));
}
