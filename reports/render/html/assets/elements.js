// Builds elements. Strings only ever become text nodes and attribute values, never markup.

const page = JSON.parse(document.getElementById("data").textContent);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);

const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const hint = (...text) => html("span", {class: "hint"}, text);

const figure = (title, explanation, ...content) =>
  html("figure", {}, html("h3", {}, title, " ", hint(explanation)), content);

const seriesColor = (index) => `--tone: var(--series-${index % 6})`;

// Each entry is a name and a style that sets --tone.
const colorKey = (entries) =>
  html("p", {class: "key"},
    entries.map(([name, style]) => html("span", {style}, html("i", {}), name)));

const signedTime = (seconds) =>
  `${seconds < 0 ? "−" : "+"}${formatted(Math.abs(seconds), "seconds")}`;

// Red for a gain of time and blue for a loss, at a strength from 0 to 1.
const changeColor = (change, strength) => "color-mix(in srgb, " +
  `var(${change < 0 ? "--faster" : "--slower"}) ${Math.round(80 * strength)}%, var(--neutral))`;

function lineView([text, tone, lead, verbatim]) {
  if (verbatim) return html("pre", {tabindex: 0}, text);
  if (!lead) return html("p", {class: `toned ${tone}`}, text);
  return [html("span", {class: `toned ${tone}`}, lead), html("span", {}, text)];
}

const linesView = (lines) => lines.length > 0 && html("div", {class: "lines"}, lines.map(lineView));

function listingView({columns, rows}) {
  const align = (index) => (columns[index][1] ? "figure" : "");
  const rowView = ({cells, details}) => [
    html("tr", {},
      cells.map(([text, tone], i) => html("td", {class: `toned ${tone} ${align(i)}`}, text))),
    details.length > 0 &&
      html("tr", {class: "remark"}, html("td", {colspan: columns.length}, linesView(details))),
  ];
  const titles = columns.map(([title], i) => html("th", {scope: "col", class: align(i)}, title));
  return html("div", {class: "scroller"},
    html("table", {class: "listing"},
      html("thead", {}, html("tr", {}, titles)), html("tbody", {}, rows.map(rowView))));
}

function sectionView({title, minor, lines, tables}, headingTag, className) {
  const heading = html(headingTag, {}, title);
  const content = [linesView(lines), tables.map(listingView)];
  if (!minor) return html("section", {class: className}, heading, content);
  return html("details", {class: className}, html("summary", {}, heading), content);
}

// Shows a bar's title as text too, for keyboards and touch screens.
function withReadout(bars) {
  const readout = html("p", {class: "hint readout"});
  const show = ({target}) => {
    const bar = target.closest(".bar");
    if (bar) readout.textContent = bar.title;
  };
  return html("div", {onpointerover: show, onfocusin: show}, bars, readout);
}
