// The SEC explorer's own parts: its heading, graph, list of clusters and table of answers.

function render({ model, el }) {
  const heading = new Heading();
  const channel = new Channel(model, el, heading);
  let frame;
  const hover = (node) => channel.hover(node);
  const choose = (focused) => channel.change({ focused });
  const press = (node) => choose(frame.labels[node] === frame.focused_cluster ? null : node);
  const picture = new GraphPicture(channel.signal, { hover, choose });
  const roster = new Roster({ hover, press });
  const answers = new AnswerTable(hover);
  const hint = make("div.repsel-hint", {}, "Click for a cluster's answers; Ctrl-scroll to zoom in");
  const main = make("div.repsel-main", {}, hint, picture.surface.element);
  const side = make("div.repsel-side", {}, roster.element, answers.element);
  el.append(heading.element, main, side);

  function showHeading() {
    const detail = [model.get("remark").words, frame.detail].filter(Boolean).join(" · ");
    heading.show({ ...frame, detail });
  }

  channel.watch("frame", (newFrame) => {
    frame = newFrame;
    const stage = model.get("stage");
    showHeading();
    picture.show(stage, frame);
    roster.show(frame.roster);
    answers.show(frame.answers && unpack(frame.answers));
  });
  channel.watch("remark", showHeading);
  channel.watch("tip", (tip) => picture.showTip(tip));
  return channel.start();
}

export default { render };
