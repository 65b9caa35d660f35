// What opens beneath a case's row.

function causesView(causes, tone) {
  const causeView = ({kind, message, share}) => [
    html("span", {class: `share toned ${tone}`}, share != null && [
      `${Math.round(100 * share)}%`, html("i", {style: `width: ${100 * Math.abs(share)}%`})]),
    html("p", {}, html("span", {class: "badge quiet"}, kind), message),
  ];
  return figure("Why", "with each cause's share of the change",
    html("div", {class: "causes"}, causes.map(causeView)));
}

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

function totalsView({side, sections}) {
  return sections.map((section) => sectionView(
    side ? {...section, title: `${section.title} of the ${side}`, minor: true} : section, "h3"));
}

function caseDetails(entry, tone) {
  const {details, causes = [], stacks = [], traces = [], sections = [], resolution} = entry;
  const remarks = [...details];
  if (resolution && entry.state === "same") {
    remarks.push([`could resolve a change of ${resolution}`, "quiet"]);
  }
  const leading = [causes.length > 0 && causesView(causes, tone), distributionView(entry)];
  return html("div", {class: "panel"},
    leading.some(Boolean) && html("div", {class: "side-by-side"}, leading),
    entry.values && historyChart(entry),
    linesView(remarks),
    flameGraph(stacks, page.kind === "diff"),
    timelines(traces),
    traces.map(totalsView),
    sections.map((section) => sectionView(section, "h3")));
}
