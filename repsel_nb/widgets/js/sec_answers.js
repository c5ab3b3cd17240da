// One cluster's answers: a line for each member, and a labelled column for each item of the other
// side, in the order of the data.

// Signs and not colours, since every colour is some cluster's.
const ANSWERS = { 1: ["✓", "right"], "-1": ["✗", "wrong"], 0: ["", "no answer"] };

class AnswerTable {
  constructor(onHover) {
    this.onHover = onHover;
    this.title = make("div.repsel-hint");
    this.scroller = make("div.repsel-scroller", { tabIndex: 0, role: "region" });
    this.scroller.onpointerleave = () => onHover(null);
    const key = make("div.repsel-key");
    showKey(key, [ANSWERS[1], ANSWERS[-1], ["", "blank: no answer"]]);
    this.element = make("div.repsel-answers", {}, this.title, this.scroller, key);
  }

  show(cluster) {
    this.element.hidden = !cluster;
    if (!cluster) return this.scroller.replaceChildren();
    const { title, nodes, names, columns, agreement, answers } = cluster;
    this.title.textContent = this.scroller.ariaLabel = title;
    const headings = columns.map((name) => make("th", { title: name }, make("span", {}, name)));
    const alike = make("th", { title: "The share of answers equal to the first line's" }, "alike");
    const rows = nodes.map((node, at) => {
      const row = make(
        "tr",
        { onpointerenter: () => this.onHover(node) },
        make("th", { scope: "row" }, names[at]),
        make("td", {}, agreement[at]),
      );
      columns.forEach((column, place) => {
        const [sign, word] = ANSWERS[answers[at * columns.length + place]];
        const tooltip = `${names[at]}, ${column}: ${word}`;
        Object.assign(row.insertCell(), { textContent: sign, className: word, title: tooltip });
      });
      return row;
    });
    const head = make("thead", {}, make("tr", {}, make("td"), alike, ...headings));
    this.scroller.replaceChildren(make("table", {}, head, make("tbody", {}, ...rows)));
  }
}
