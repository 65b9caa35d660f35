// A flame graph, callers on top. In a diff, colour shows what each function gained or lost.

const BAR_HEIGHT = 20;

// A run of frames that fold stands as its first, which is the one that was called from outside.
function foldedFrames(frames, folds) {
  const kept = [];
  frames.forEach((name, i) => {
    if (i > 0 && folds(name) && folds(frames[i - 1])) kept.at(-1).hidden.push(name);
    else kept.push({name, hidden: []});
  });
  return kept;
}

// A stack is as wide as its longer side, so that what the head no longer runs shows too.
function callTree(stacks, folds) {
  const newNode = (name, parent) =>
    ({name, parent, base: 0, head: 0, size: 0, callees: new Map(), hidden: new Set()});
  const root = newNode("all", null);
  for (const [frames, base, head] of stacks) {
    let node = root;
    for (const {name, hidden} of foldedFrames(frames, folds)) {
      if (!node.callees.has(name)) node.callees.set(name, newNode(name, node));
      node = node.callees.get(name);
      for (const frame of hidden) node.hidden.add(frame);
    }
    for (; node; node = node.parent) {
      node.base += base;
      node.head += head;
      node.size += Math.max(base, head);
    }
  }
  return root;
}

const pathTo = (node) => (node.parent ? [...pathTo(node.parent), node.name] : []);

// Skips the run of callers that every stack shares, such as the start-up code, but for its end.
function trunkEnd(root) {
  let node = root;
  while (node.callees.size === 1) {
    const [callee] = node.callees.values();
    if (callee.size < node.size * 0.999) break;
    node = callee;
  }
  return node.parent?.parent ?? root;
}

const timesText = (base, head, isDifferential) => (isDifferential
  ? `${formatted(base, "seconds")} → ${formatted(head, "seconds")} per call ` +
    `(${signedTime(head - base)})`
  : `${formatted(head, "seconds")} per call`);

function frameLook({name, base, head, size, hidden}, depth, isDifferential) {
  const more = hidden.size > 0 ? `; click to unfold ${hidden.size} more of a library` : "";
  const title = `${name}: ${timesText(base, head, isDifferential)}${more}`;
  const label = hidden.size > 0 ? `⊞ ${name}` : name;
  if (!isDifferential) {
    const color = `color-mix(in srgb, var(--series-1) ${22 + 10 * (depth % 3)}%, var(--card))`;
    return {label, title, color};
  }
  const strength = Math.abs(head - base) / size;
  return {label: strength < 0.05 ? label : `${label} ${signedTime(head - base)}`, title,
          color: changeColor(head - base, strength)};
}

// Folding would leave little to see of a program that is nearly all libraries.
function isMostlyUnderOwnCode(stacks, foldable) {
  const others = new Set([...foldable, "..."]);
  const size = (some) => some.reduce((sum, [, base, head]) => sum + Math.max(base, head), 0);
  return size(stacks.filter(([frames]) => frames.some((name) => !others.has(name)))) >
    size(stacks) / 2;
}

class FlameGraph {
  constructor({stacks, foldable}, isDifferential) {
    Object.assign(this, {stacks, foldable, isDifferential, query: ""});
    this.folded = new Set(isMostlyUnderOwnCode(stacks, foldable) ? foldable : []);
    this.bars = html("div", {class: "bars flame"});
    this.found = html("span", {class: "hint", "aria-live": "polite"});
    this.draw();
  }

  matches(name) {
    return this.query !== "" && name.toLowerCase().includes(this.query);
  }

  // Zooms to a path of frames, and gives its bar.
  draw(path) {
    const root = callTree(this.stacks, (name) => this.folded.has(name) && !this.matches(name));
    const top = path?.reduce((node, name) => node.callees.get(name) ?? node, root) ??
      (this.query ? root : trunkEnd(root));
    this.bars.replaceChildren();
    this.rows = 0;
    if (top !== root) this.addBar(root, 0, 100, 0);
    const topBar = this.addTree(top, top.size, 0, this.rows);
    this.bars.style.height = `${this.rows * BAR_HEIGHT}px`;
    return topBar;
  }

  addTree(node, whole, left, depth) {
    const bar = this.addBar(node, left, 100 * node.size / whole, depth);
    for (const callee of [...node.callees.values()].sort((a, b) => b.size - a.size)) {
      if (callee.size < whole / 500) break;
      this.addTree(callee, whole, left, depth + 1);
      left += 100 * callee.size / whole;
    }
    return bar;
  }

  addBar(node, left, width, depth) {
    const {label, title, color} = frameLook(node, depth, this.isDifferential);
    const style =
      `left: ${left}%; width: ${width}%; top: ${depth * BAR_HEIGHT}px; --tone: ${color}`;
    const onclick = () => {
      for (const name of node.hidden) this.folded.delete(name);
      this.draw(pathTo(node)).focus({preventScroll: true});
    };
    const looks = ["bar", node.hidden.size > 0 && "folded", this.matches(node.name) && "found",
                   width < 2 && "narrow"];
    this.rows = Math.max(this.rows, depth + 1);
    return this.bars.appendChild(html("button",
      {class: looks.filter(Boolean).join(" "), style, title, onclick, tabindex: width < 5 ? -1 : 0},
      label));
  }

  search(text) {
    this.query = text.trim().toLowerCase();
    const stacks = this.stacks.filter(([frames]) => frames.some((name) => this.matches(name)));
    const sum = (side) => stacks.reduce((seconds, stack) => seconds + stack[side], 0);
    this.found.textContent = !this.query ? ""
      : stacks.length > 0 ? timesText(sum(1), sum(2), this.isDifferential) : "no function matches";
    this.bars.classList.toggle("searching", this.query !== "");
    this.draw();
  }

  controls() {
    const onchange = ({target}) => {
      this.folded = new Set(target.checked ? this.foldable : []);
      this.draw();
    };
    return html("div", {class: "controls"},
      html("input", {class: "control", type: "search", placeholder: "Find a function",
                     "aria-label": "Find a function",
                     oninput: ({target}) => this.search(target.value)}),
      this.foldable.length > 0 &&
        html("label", {},
          html("input", {type: "checkbox", checked: this.folded.size > 0 ? "" : null, onchange}),
          " fold libraries"),
      this.found);
  }
}

function flameGraph(flame, isDifferential) {
  if (!flame.stacks.some(([, base, head]) => Math.max(base, head) > 0)) return null;
  const graph = new FlameGraph(flame, isDifferential);
  const explanation =
    isDifferential ? "red gained time, blue lost it; click to zoom" : "click to zoom";
  return figure(isDifferential ? "Where the time went" : "Where the time goes", explanation,
    graph.controls(), withReadout(graph.bars));
}
