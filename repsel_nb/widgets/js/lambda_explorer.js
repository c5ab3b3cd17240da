// The λ explorer's own parts: its heading, slider, points, list and call.

function render({ model, el }) {
  const heading = new Heading();
  const channel = new Channel(model, el, heading, showLam);
  let frame, stage;

  /** Keep or ban a point's row, or undo that. Without `what`, do what a click on it does. */
  function toggle(point, what) {
    if (point === null || point < stage.first_row) return;
    const row = point - stage.first_row;
    const { keep, ban } = { ...frame, ...channel.ahead };
    const was = keep.includes(row) ? "keep" : ban.includes(row) ? "ban" : null;
    what ??= was ?? (frame.rows.includes(row) ? "ban" : "keep");
    const without = (rows) => Array.from(rows).filter((other) => other !== row);
    const changes = { keep: without(keep), ban: without(ban) };
    if (what !== was) changes[what].push(row);
    channel.change(changes);
  }

  function showLam() {
    slider.showLam(channel.ahead.lam ?? frame.lam);
  }

  const hover = (point) => channel.hover(point);
  const slider = new LambdaSlider(channel.signal, (lam) => {
    channel.change({ lam });
    showLam();
  });
  const move = (data) => channel.change({ data });
  const points = new Points(channel.signal, { hover, move, choose: toggle });
  const roster = new Roster({ hover, press: toggle });
  const hint = make("div.repsel-hint");
  const main = make("div.repsel-main", {}, hint, points.surface.element);
  const [call, caveat] = [make("code.repsel-call"), make("div.repsel-hint")];
  const notes = make("div.repsel-hint");
  const foot = make("div.repsel-foot", {}, notes, caveat, call);
  el.append(heading.element, slider.element, main, roster.element, foot);

  channel.watch("stage", (newStage) => {
    stage = newStage;
    const more = stage.is_movable ? "drag to move" : "Ctrl-scroll to zoom";
    hint.textContent = `Click a point to keep it, a representative to ban it; ${more}`;
  });
  channel.watch("strip", (strip) => slider.showStrip(strip));
  channel.watch("frame", (newFrame) => {
    frame = newFrame;
    stage = unpack(model.get("stage")); // It may have changed in the same message.
    heading.show(frame);
    slider.show(frame);
    showLam();
    points.show(stage, frame, "data" in channel.ahead);
    roster.show(frame.roster);
    notes.replaceChildren(...frame.marks.map(explanationOf));
  });
  channel.watch("remark", ({ code, words }) => {
    [call.textContent, caveat.textContent] = [code, words];
  });
  channel.watch("tip", (tip) => points.showTip(tip));
  return channel.start();
}

export default { render };
