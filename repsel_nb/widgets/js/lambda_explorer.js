// The λ explorer: controls, slider, points, gallery and status line.

const MODES = [
  ["inf", "q = ∞", "The convex program with the largest entry of each row as its norm"],
  ["2", "q = 2", "The convex program with the Euclidean norm of each row"],
  ["hard", "0/1", "Whole rows: each representative costs λ"],
];
const COLORINGS = [
  ["representative", "clusters", "Colour by representative"],
  ["groups", "groups", "Colour by known group"],
];

function galleryCard({ name, image, text, size }, color) {
  return make(
    `div.repsel-card.${text === undefined ? "repsel-card-image" : "repsel-card-text"}`,
    { role: "listitem", title: `${name} represents ${size}`, style: `--repsel-cluster: ${color}` },
    image && make("img", { src: image, alt: name }),
    make("b", {}, size.toLocaleString("en")),
    text && make("span", {}, text),
  );
}

function render({ model, el }) {
  const status = new Status();
  const channel = new Channel(model, el, status);
  let frame, stage;
  const wanted = () => ({ ...frame, ...channel.ahead });

  const setLam = (lam) => {
    channel.change({ lam, k: null });
    showControls();
  };
  const mode = switchOf("Program", MODES, (value) =>
    channel.change({ q: value === "2" ? "2" : "inf", hard: value === "hard", k: null }),
  );
  const lamField = numberField("λ", "lambda as a number", setLam);
  const kField = numberField("exactly k", "Exactly this many; empty to use lambda", (k) =>
    channel.change({ k, lam: null }),
  );
  kField.element.classList.add("repsel-short");
  const coloring = switchOf("Colour by", COLORINGS, (color_by) => channel.change({ color_by }));
  const release = make("button.repsel-button", {
    onclick: () => channel.change({ keep: [], ban: [] }),
  });
  const slider = new LambdaSlider(channel.signal, setLam);
  const points = new Points(channel.signal, {
    hover: (point) => channel.hover(point),
    move: (data) => channel.change({ data }),
    toggle(row) {
      const { keep, ban } = wanted();
      const without = (rows) => rows.filter((other) => other !== row);
      if (keep.includes(row) || ban.includes(row))
        channel.change({ keep: without(keep), ban: without(ban) });
      else
        channel.change(
          frame.rows.includes(row) ? { ban: [...ban, row] } : { keep: [...keep, row] },
        );
    },
  });
  const legend = make("div.repsel-legend");
  const hint = make("span.repsel-hint");
  const gallery = make("div.repsel-gallery", { role: "list", "aria-label": "Representatives" });
  gallery.onpointerleave = () => channel.hover(null);
  const call = make("code.repsel-call", { title: "The call that reproduces this view" });
  status.line.append(call);

  const toolbar = [mode.element, lamField.element, kField.element, release, status.progress];
  takeOver(
    el,
    "repsel-lambda",
    make("div.repsel-top", {}, make("div.repsel-bar", {}, ...toolbar), slider.element),
    make(
      "div.repsel-main",
      {},
      make("div.repsel-bar", {}, coloring.element, hint),
      points.surface.element,
      legend,
    ),
    make("div.repsel-bottom", {}, status.element, gallery),
  );

  function showControls() {
    const { lam, k, hard, color_by, keep, ban } = wanted();
    if (hard === undefined) mode.show(frame.mode);
    coloring.show(color_by);
    if (lam > 0) slider.showLam(lam);
    lamField.show(k === null && lam > 0 ? lam : null);
    kField.show(typeof k === "number" ? k : null);
    release.hidden = !keep.length && !ban.length;
    release.textContent = `Clear ${keep.length} kept, ${ban.length} banned`;
  }

  function showGallery() {
    const cards = frame.gallery.map((card) => {
      const element = galleryCard(card, stage.palette[frame.hues[card.cluster]]);
      element.onpointerenter = () => channel.hover(stage.first_row + frame.rows[card.cluster]);
      return element;
    });
    const unseen = cards.length ? frame.rows.length - cards.length : 0;
    if (unseen)
      cards.push(make("div.repsel-hint", {}, `and ${unseen.toLocaleString("en")} smaller`));
    gallery.replaceChildren(...cards);
  }

  channel.watch("_stage", (newStage) => {
    stage = newStage;
    coloring.element.hidden = !stage.groups;
    const dragging = stage.is_movable
      ? "drag to move · Shift-drag a cluster"
      : "Ctrl-scroll to zoom";
    hint.textContent = `Click to keep or ban · ${dragging}`;
  });
  channel.watch("_strip", (strip) => slider.showStrip(strip));
  return channel.start(
    (newFrame) => {
      frame = newFrame;
      slider.show(frame);
      showControls();
      points.show(stage, frame, "data" in channel.ahead);
      showLegend(legend, frame.color_by === "groups" ? stage.legend : []);
      showGallery();
      call.textContent = frame.call;
    },
    (tip) => points.showTip(tip),
  );
}

export default { render };
