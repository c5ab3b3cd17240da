// One cluster's members, each with its answers beneath those of the eigen-item.

// Blue and orange, which colour-blind readers tell apart. A blank stays transparent.
const ANSWER_COLORS = { 1: "#0072b2", "-1": "#f0b95a" };

function answerStrip(answers) {
  const canvas = make("canvas", { width: Math.max(answers.length, 1), height: 1 });
  const context = canvas.getContext("2d");
  answers.forEach((answer, at) => {
    if (!answer) return;
    context.fillStyle = ANSWER_COLORS[answer];
    context.fillRect(at, 0, 1, 1);
  });
  return canvas;
}

/** `actions` has hover(node) and choose(node). */
function showMembers(panel, frame, actions) {
  panel.hidden = !frame.cluster;
  if (!frame.cluster) return panel.replaceChildren();
  const { items, names, agreement, answers, size, of } = unpack(frame.cluster);
  const width = answers.length / items.length;
  const rows = items.map((node, at) =>
    make(
      "div.repsel-member",
      { role: "listitem", onpointerenter: () => actions.hover(node) },
      make("span", { title: names[at] }, names[at]),
      answerStrip(answers.subarray(at * width, (at + 1) * width)),
      make("span", { title: "Share of answers equal to the eigen-item's" }, agreement[at]),
    ),
  );
  const close = make("button.repsel-button", { "aria-label": "Close the list" }, "×");
  close.onclick = () => actions.choose(null);
  const heading = make(
    "span",
    {},
    make("b", {}, names[0]),
    ` stands for ${size.toLocaleString("en")}`,
  );
  const list = make("div.repsel-member-list", { role: "list", tabIndex: 0 }, ...rows);
  list.onpointerleave = () => actions.hover(null);
  const legend = make("div.repsel-legend");
  showLegend(legend, [
    ["right", ANSWER_COLORS[1]],
    ["wrong", ANSWER_COLORS[-1]],
  ]);
  const others = frame.side === "columns" ? "rows" : "columns";
  const notes = [width < of ? `${width} of ${of} ${others}` : `${of} ${others}`, "% alike"];
  if (items.length <= size) notes.push(`the ${items.length - 1} strongest`);
  legend.append(notes.join(" · "));
  panel.replaceChildren(make("div.repsel-bar", {}, heading, close), list, legend);
}
