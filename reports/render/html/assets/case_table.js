// The table of cases. It sorts and filters them all, but builds rows only a batch at a time.

const BATCH = 200;
const OPEN_AT_FIRST = 3;

// In the order in which they matter.
const STATE_TONES = new Map([
  ["slower", "bad"], ["recently slower", "bad"], ["more memory", "bad"],
  ["more local memory", "bad"], ["more registers", "bad"], ["more shared memory", "bad"],
  ["more code", "bad"], ["lower occupancy", "bad"],
  ["failed", "bad"], ["lost", "bad"],
  ["suspect", "bad"], ["unresolved", "bad"], ["removed", "bad"], ["accepted", "warning"],
  ["unconfirmed", "warning"],
  ["changed", "warning"], ["inconclusive", "warning"], ["faster", "good"],
  ["less memory", "good"], ["less local memory", "good"], ["fewer registers", "good"],
  ["less shared memory", "good"], ["less code", "good"], ["higher occupancy", "good"],
  ["same", "quiet"],
  ["steady", "quiet"], ["ok", "quiet"], ["added", "quiet"], ["skipped", "quiet"],
]);
const STATES = [...STATE_TONES.keys()];

const GLANCES = {
  report: {title: "spread", draw: distributionGlance},
  diff: {title: "interval and threshold", draw: intervalGlance, axis: ratioAxis},
  history: {title: "trend", draw: historyGlance},
};

function mostImportantFirst(cases) {
  const size = ({state, ratio}) => (state !== "same" && ratio > 0 ? Math.abs(Math.log(ratio)) : 0);
  const hasCause = ({causes}) => Number(causes?.length > 0);
  return [...cases].sort((a, b) =>
    STATES.indexOf(a.state) - STATES.indexOf(b.state) || size(b) - size(a) ||
    hasCause(b) - hasCause(a));
}

// Cases that lack the figure go last, in either direction.
function sortedBy(cases, keyOf, direction) {
  const names = new Intl.Collator("en", {numeric: true});
  const compare = (a, b) => (typeof a === "string" ? names.compare(a, b) : a - b);
  return cases.map((entry) => [keyOf(entry), entry])
    .sort(([a], [b]) => (a == null) - (b == null) || (a == null ? 0 : direction * compare(a, b)))
    .map(([, entry]) => entry);
}

class CaseTable {
  constructor() {
    this.cases = mostImportantFirst(page.cases);
    this.glance = GLANCES[page.kind];
    this.figures = page.columns.map((title, index) => ({title, index}))
      .filter(({index}) => this.cases.some(({cells}) => cells[index]?.[0]));
    const matters = ({state}) =>
      this.cases.length === 1 || STATE_TONES.get(state) === "bad" ||
      state === "changed" || state === "accepted";
    this.opened = new Set(this.cases.filter(matters).slice(0, OPEN_AT_FIRST));
    this.words = [];
    this.states = new Set();

    this.body = html("tbody", {});
    this.status = html("span", {class: "hint", role: "status"});
    this.more =
      html("button", {class: "control more", onclick: () => this.addBatch()}, "Show more");
    this.element = html("section", {class: "card", "aria-label": "Cases"}, this.controls(),
      html("table", {class: `cases ${page.kind}`}, html("thead", {}, this.header()), this.body),
      this.more);
    this.refill();
  }

  controls() {
    const oninput = ({target}) => {
      this.words = target.value.toLowerCase().split(/\s+/);
      this.refill();
    };
    const chip = (state) => {
      const count = this.cases.filter((entry) => entry.state === state).length;
      const onclick = ({target}) => {
        if (!this.states.delete(state)) this.states.add(state);
        target.setAttribute("aria-pressed", this.states.has(state));
        this.refill();
      };
      return count > 0 && html("button",
        {class: `control toned ${STATE_TONES.get(state)}`, "aria-pressed": false, onclick},
        `${count} ${state}`);
    };
    return this.cases.length > 1 && html("div", {class: "controls"},
      html("input", {class: "control", type: "search", placeholder: "Filter by name or cause",
                     "aria-label": "Filter cases", oninput}),
      STATES.map(chip), this.status);
  }

  header() {
    const sortable = (title, keyOf, className) => {
      const onclick = () => {
        const previous = cell.getAttribute("aria-sort");
        const ascending = previous ? previous === "descending" : !className;
        for (const other of cell.parentNode.children) other.removeAttribute("aria-sort");
        cell.setAttribute("aria-sort", ascending ? "ascending" : "descending");
        this.cases = sortedBy(this.cases, keyOf, ascending ? 1 : -1);
        this.refill();
      };
      const cell = html("th", {scope: "col", class: className}, html("button", {onclick}, title));
      return cell;
    };
    return html("tr", {},
      sortable("case", ({id}) => id),
      sortable(page.kind === "diff" ? "verdict" : "status", ({state}) => STATES.indexOf(state)),
      this.figures.map(({title, index}) =>
        sortable(title, ({cells}) => cells[index]?.[1], "figure")),
      html("th", {scope: "col", class: "glance"}, this.glance.title, this.glance.axis?.()));
  }

  refill() {
    this.matching = this.cases.filter(({id, state, causes = []}) => {
      if (this.states.size > 0 && !this.states.has(state)) return false;
      const text = [id, ...causes.map(({kind, message}) => `${kind} ${message}`)].join(" ");
      return this.words.every((word) => text.toLowerCase().includes(word));
    });
    this.shown = 0;
    this.body.replaceChildren();
    this.addBatch();
  }

  addBatch() {
    const batch = this.matching.slice(this.shown, this.shown + Math.max(BATCH, this.shown));
    for (const entry of batch) this.addRow(entry);
    this.shown += batch.length;
    this.more.hidden = this.shown === this.matching.length;
    this.status.textContent =
      this.shown > 0 ? `showing ${this.shown} of ${this.matching.length}` : "no case matches";
  }

  addRow(entry) {
    const tone = STATE_TONES.get(entry.state);
    // Long ids break at their commas.
    const name = entry.id.split(/(?<=[,/])/).map((part) => [part, html("wbr", {})]);
    const toggle = html("button", {"aria-expanded": false}, name);
    const setOpen = (isOpen) => {
      toggle.setAttribute("aria-expanded", isOpen);
      this.opened[isOpen ? "add" : "delete"](entry);
      if (!isOpen) return row.nextSibling.remove();
      row.after(html("tr", {class: "opened"},
        html("td", {colspan: row.cells.length}, caseDetails(entry, tone))));
    };
    const row = html("tr", {class: "case", onclick: () => setOpen(!this.opened.has(entry))},
      html("th", {scope: "row"}, toggle),
      html("td", {class: "state"}, html("span", {class: `badge ${tone}`}, entry.state)),
      this.figures.map(({title, index}) => {
        const emphasis = title === "change" && tone !== "quiet" ? ` toned ${tone}` : "";
        return html("td", {class: `figure${emphasis}`, "data-title": title},
          entry.cells[index]?.[0]);
      }),
      html("td", {class: "glance"}, this.glance.draw(entry, tone)));
    this.body.append(row);
    if (this.opened.has(entry)) setOpen(true);
  }
}
