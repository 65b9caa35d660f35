// A flame graph, callers on top. In a diff, colour shows what each function gained or lost.

const BAR_HEIGHT = 20;

// A stack is as wide as its longer side, so that what the head no longer runs shows too.
function callTree(stacks) {
  const newNode = (name, parent) => ({name, parent, base: 0, head: 0, size: 0, callees: new Map()});
  const root = newNode("all", null);
  for (const [frames, base, head] of stacks) {
    let node = root;
    for (const name of frames) {
      if (!node.callees.has(name)) node.callees.set(name, newNode(name, node));
      node = node.callees.get(name);
    }
    for (; node; node = node.parent) {
      node.base += base;
      node.head += head;
      node.size += Math.max(base, head);
    }
  }
  return root;
}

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

function frameLook({name, base, head, size}, depth, isDifferential) {
  const time = (seconds) => formatted(seconds, "seconds");
  if (!isDifferential) {
    const color = `color-mix(in srgb, var(--series-1) ${22 + 10 * (depth % 3)}%, var(--card))`;
    return {label: name, title: `${name}: ${time(head)} per call`, color};
  }
  const change = `${head < base ? "−" : "+"}${time(Math.abs(head - base))}`;
  const strength = Math.round(80 * Math.abs(head - base) / size);
  const hue = head < base ? "--faster" : "--slower";
  return {
    label: strength < 4 ? name : `${name} ${change}`,
    title: `${name}: ${time(base)} → ${time(head)} per call (${change})`,
    color: `color-mix(in srgb, var(${hue}) ${strength}%, var(--neutral))`,
  };
}

function flameGraph(stacks, isDifferential) {
  const root = callTree(stacks);
  if (!(root.size > 0)) return null;
  const bars = html("div", {class: "bars flame"});

  function zoomTo(top) {
    bars.replaceChildren();
    let rows = 0;
    const addBar = (node, left, width, depth) => {
      const {label, title, color} = frameLook(node, depth, isDifferential);
      const style =
        `left: ${left}%; width: ${width}%; top: ${depth * BAR_HEIGHT}px; --tone: ${color}`;
      const onclick = () => zoomTo(node).focus({preventScroll: true});
      rows = Math.max(rows, depth + 1);
      return bars.appendChild(
        html("button", {class: "bar", style, title, onclick, tabindex: width < 5 ? -1 : 0}, label));
    };
    const addTree = (node, left, depth) => {
      const bar = addBar(node, left, 100 * node.size / top.size, depth);
      for (const callee of [...node.callees.values()].sort((a, b) => b.size - a.size)) {
        if (callee.size < top.size / 500) break;
        addTree(callee, left, depth + 1);
        left += 100 * callee.size / top.size;
      }
      return bar;
    };
    if (top !== root) addBar(root, 0, 100, 0);
    const topBar = addTree(top, 0, rows);
    bars.style.height = `${rows * BAR_HEIGHT}px`;
    return topBar;
  }

  zoomTo(trunkEnd(root));
  const explanation =
    isDifferential ? "red gained time, blue lost it; click to zoom" : "click to zoom";
  return figure(isDifferential ? "Where the time went" : "Where the time goes", explanation,
    withReadout(bars));
}
