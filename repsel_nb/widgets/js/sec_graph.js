// The SEC explorer: controls, graph, list of members and status line.

const SIDES = [
  ["columns", "Questions", "Cluster the columns"],
  ["rows", "Learners", "Cluster the rows"],
];

/** A slider with its name and value. `scale()` gives the present [low, high]. */
function sliderOf(name, description, scale, { isLog = false, isWhole = false }, onMove) {
  const input = make("input.repsel-range", { type: "range", step: isWhole ? 1 : "any" });
  input.setAttribute("aria-label", description);
  const output = make("span.repsel-value");
  const [toTrack, fromTrack] = isLog ? [Math.log, Math.exp] : [Number, Number];
  const valueAt = () =>
    isWhole ? input.valueAsNumber : rounded(fromTrack(input.valueAsNumber), 3);
  input.oninput = () => onMove(valueAt());
  const element = make(
    "label.repsel-slider",
    { title: description },
    make("span", {}, name),
    input,
    output,
  );
  return {
    element,
    /** An idle slider shows what came out, not what was asked for. */
    show(value, isIdle, text = numberText(value, isWhole ? 9 : 3)) {
      [input.min, input.max] = scale().map(toTrack);
      if (valueAt() !== value) input.value = Math.max(toTrack(value), input.min);
      output.textContent = text;
      input.setAttribute("aria-valuetext", text);
      element.classList.toggle("repsel-idle", isIdle);
    },
  };
}

function download(bytes, name) {
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/graphml+xml" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

function render({ model, el }) {
  const status = new Status();
  const channel = new Channel(model, el, status);
  let frame;
  const change = (changes) => {
    channel.change(changes);
    showControls();
  };
  const axis = () => (frame.side === "rows" ? 0 : 1);

  const side = switchOf("Side", SIDES, (value) => change({ side: value, focused: null }));
  const k = sliderOf(
    "k",
    "Number of eigen-items",
    () => [1, frame.largest_k],
    { isWhole: true },
    (value) =>
      change({ k: Array.isArray(frame.k) ? frame.k.with(axis(), value) : value, lam: null }),
  );
  const lam = sliderOf(
    "λ",
    "lambda: fewer eigen-items",
    () => frame.lam_range,
    { isLog: true },
    (value) => change({ lam: value, k: null }),
  );
  const gamma = sliderOf(
    "γ",
    "gamma: fewer edges",
    () => [0, frame.largest_gamma],
    {},
    (value) => change({ gamma: value }),
  );
  const cutoff = sliderOf(
    "edges",
    "Weakest edge shown",
    () => [0, 1],
    {},
    (value) => change({ cutoff: value }),
  );
  const automatic = make(
    "button.repsel-button",
    { onclick: () => change({ cutoff: null }) },
    "Main edges",
  );

  const exportToken = newToken();
  const save = make("button.repsel-button", { title: "Download the graph" }, "GraphML");
  save.onclick = () => model.send({ type: "export", token: exportToken });
  channel.listen("msg:custom", ({ token }, buffers) => {
    if (token === exportToken) download(buffers[0], `sec-${frame.side}.graphml`);
  });

  const actions = {
    hover: (node) => channel.hover(node),
    choose: (focused) => change({ focused }),
  };
  const picture = new GraphPicture(channel.signal, actions);
  const members = make("div.repsel-members");
  const legend = make("div.repsel-legend");
  const hint = make(
    "span.repsel-hint",
    {},
    "Click a circle to list its cluster · Ctrl-scroll to zoom",
  );
  takeOver(
    el,
    "repsel-sec",
    make("div.repsel-bar", {}, side.element, hint, automatic, save),
    make("div.repsel-sliders", {}, k.element, lam.element, gamma.element, cutoff.element),
    make("div.repsel-sec-body", {}, picture.surface.element, members),
    legend,
    status.element,
  );

  function showControls() {
    const wanted = { ...frame, ...channel.ahead };
    const count = Array.isArray(wanted.k) ? wanted.k[axis()] : wanted.k;
    side.show(wanted.side);
    side.element.hidden = !frame.has_both_sides;
    k.show(count ?? frame.count, count === null);
    lam.show(wanted.lam ?? frame.lam, count !== null);
    gamma.show(wanted.gamma, false);
    const isAutomatic = wanted.cutoff === null;
    cutoff.show(
      wanted.cutoff ?? 0,
      isAutomatic,
      isAutomatic ? "main" : `≥ ${Math.round(100 * wanted.cutoff)}%`,
    );
    automatic.hidden = isAutomatic;
  }

  return channel.start(
    (newFrame) => {
      frame = newFrame;
      showControls();
      picture.show(frame);
      showMembers(members, frame, actions);
      showLegend(legend, frame.legend);
    },
    (tip) => picture.showTip(tip),
  );
}

export default { render };
