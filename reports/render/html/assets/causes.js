// A case's causes, and the hunks that they blame.

const placeView = ({place, url}) =>
  (url ? html("a", {href: url, rel: "noreferrer"}, place) : place);

function causesView(causes, tone) {
  const causeView = (cause) => {
    const {kind, message, percent, nested, folded, url, hunk} = cause;
    const badge = html("span", {class: "badge quiet"}, kind);
    return [
      html("span", {class: `share toned ${nested ? "quiet" : tone}`}, nested && "↳",
        percent != null && [`${percent}%`, html("i", {style: `width: ${Math.abs(percent)}%`})]),
      folded
        ? html("details", {}, html("summary", {}, hint("the same time, seen as "), badge), message)
        : html("p", {}, badge, message, url && hunk.length === 0 && [" ", placeView(cause)]),
    ];
  };
  return figure("Why", "with each cause's share of the change",
    html("div", {class: "causes"}, causes.map(causeView)));
}

function hunkView(cause) {
  const look = {"+": "added", "-": "removed", "@": "toned quiet", " ": ""};
  const rowView = ([mark, number, text, isBlamed]) =>
    html("div", {class: `${look[mark]} ${isBlamed ? "blamed" : ""}`},
      html("span", {class: "number", "data-number": number || ""},
        isBlamed && html("b", {role: "img", "aria-label": "blamed line", title: "blamed"}, "▶")),
      html("span", {}, mark !== "@" && mark), html("code", {}, text));
  const hasBlamed = cause.hunk.some(([, , , isBlamed]) => isBlamed);
  return figure("What changed", [placeView(cause), hasBlamed && "; ▶ marks the blamed line"],
    html("div", {class: "hunk"}, cause.hunk.map(rowView)));
}
