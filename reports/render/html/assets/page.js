// Puts the page together, in place of the plain text.

const SWEEPS_AT_FIRST = 3;

function sweepsView(sweeps) {
  const charts = html("div", {class: "side-by-side"},
    sweeps.slice(0, SWEEPS_AT_FIRST).map(sweepChart));
  const onclick = ({target}) => {
    charts.append(...sweeps.slice(SWEEPS_AT_FIRST).map(sweepChart));
    target.remove();
  };
  return html("section", {class: "card sweeps"}, html("h2", {}, "Sweeps"), charts,
    sweeps.length > SWEEPS_AT_FIRST &&
      html("button", {class: "control more", onclick}, `Show all ${sweeps.length}`));
}

const cards = (sections = []) => sections.map((section) => sectionView(section, "h2", "card"));

const [headline, headlineTone] = page.headline;

document.querySelector("main").replaceWith(html("main", {},
  html("header", {class: `card ${headlineTone}`},
    html("h1", {class: "toned"}, headline), linesView(page.summary),
    page.command &&
      html("pre", {class: "command", title: "Repeats this comparison"}, page.command)),
  cards(page.before),
  page.sweeps?.length > 0 && sweepsView(page.sweeps),
  page.cases.length > 0 && new CaseTable().element,
  cards(page.after)));
