// What opens beneath a case's row.

function distributionView(entry) {
  const sides = [
    {name: "calls", quantiles: entry.quantiles, dots: entry.process_medians, style: seriesColor(0)},
    {name: "base", quantiles: entry.base_quantiles, style: seriesColor(5)},
    {name: "head", quantiles: entry.head_quantiles, style: seriesColor(0)},
  ].filter(({quantiles}) => quantiles?.length > 0);
  if (sides.every(({quantiles}) => quantiles.length < 2)) return null;
  const hasDots = sides[0].quantiles.length >= LEAST_FOR_A_SHAPE && sides[0].dots;
  const explanation = hasDots ? "a dot is the median of one process" : "";
  return figure("Distribution", explanation, distributionChart(sides));
}

function courseView(entry) {
  const sides = [
    {name: "calls", course: entry.course, style: seriesColor(0)},
    {name: "base", course: entry.base_course, style: seriesColor(5)},
    {name: "head", course: entry.head_course, style: seriesColor(0)},
  ].filter(({course}) => course?.steps.length > 1);
  if (sides.length === 0) return null;
  const key = sides.length > 1 && colorKey(sides.map(({name, style}) => [name, style]));
  return figure("Time by step", "within one process", courseChart(sides), key);
}

function totalsView({side, sections}) {
  return sections.map((section) => sectionView(
    side ? {...section, title: `${section.title} of the ${side}`, minor: true} : section, "h3"));
}

function caseDetails(entry, tone) {
  const {details, causes = [], flame, traces = [], sections = []} = entry;
  const {operators = [], resolution} = entry;
  const remarks = [...details];
  if (resolution && entry.state === "same") {
    remarks.push([`could resolve a change of ${resolution}`, "quiet"]);
  }
  const hunks = causes.filter(({hunk}) => hunk.length > 0).map(hunkView);
  const distribution = distributionView(entry);
  const why = causes.length > 0 && [causesView(causes, tone), linesView(remarks)];
  const leading = (hunks.length > 0 ? [[why, distribution], hunks] : [why, distribution])
    .map((column) => column && html("div", {class: "panel"}, column));
  return html("div", {class: "panel"},
    leading.some(Boolean) && html("div", {class: "side-by-side"}, leading),
    entry.values && historyChart(entry),
    courseView(entry),
    causes.length === 0 && linesView(remarks),
    flame && flameGraph(flame, page.kind === "diff"),
    timelines(traces),
    operators.map((section) => sectionView(section, "h3")),
    traces.map(totalsView),
    sections.map((section) => sectionView(section, "h3")));
}
