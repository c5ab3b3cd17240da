// Small builders for controls, tooltips and the status line.
// wire.py joins the files of this folder into one module, so they share one scope.
// The user's text only ever becomes a text node, never markup.

/** An element from "tag.class.class", its properties or attributes, and its children. */
function make(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "role") element.setAttribute(name, value);
    else element[name] = value;
  }
  // JupyterLab takes the keys of whatever has the focus, unless that element itself objects.
  if (element.tabIndex >= 0) element.dataset.lmSuppressShortcuts = "true";
  element.append(...children.filter(Boolean));
  return element;
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const rounded = (value, digits) => Number(value.toPrecision(digits));
const newToken = () => Math.random().toString(36).slice(2);

function numberText(value, digits = 4) {
  const size = Math.abs(value);
  const isPlain = size === 0 || (size >= 1e-4 && size < 1e7);
  return isPlain ? String(rounded(value, digits)) : rounded(value, digits).toExponential();
}

/** Fill a widget's element, in which no `$` is to be typeset. */
function takeOver(element, name, ...panels) {
  element.classList.add("repsel", name, "mathjax_ignore", "tex2jax_ignore");
  element.append(...panels);
}

/** Radio buttons that look like one switch. `choices` are [value, label, explanation]. */
function switchOf(label, choices, onPick) {
  const name = newToken();
  const inputs = choices.map(([value]) =>
    make("input", { type: "radio", name, onchange: () => onPick(value) }),
  );
  const labels = choices.map(([, text, title = ""], at) =>
    make("label", { title }, inputs[at], make("span", {}, text)),
  );
  return {
    element: make("div.repsel-switch", { role: "radiogroup", "aria-label": label }, ...labels),
    show: (value) => inputs.forEach((input, at) => (input.checked = choices[at][0] === value)),
  };
}

/** A labelled number. `onEnter` gets null if it was emptied, and other text as it was typed. */
function numberField(label, description, onEnter) {
  let isEdited = false;
  const input = make("input", { type: "text", inputMode: "decimal", "aria-label": description });
  input.oninput = () => (isEdited = true);
  input.onchange = () => {
    if (!isEdited) return;
    isEdited = false;
    const text = input.value.trim();
    onEnter(text === "" ? null : Number.isFinite(Number(text)) ? Number(text) : text);
  };
  // Inside a cell, JupyterLab cancels the change event that Enter would bring.
  input.onkeydown = ({ key }) => void (key === "Enter" && input.onchange());
  input.onblur = () => (isEdited = false);
  return {
    input,
    element: make("label.repsel-field", { title: description }, label, input),
    show(value) {
      if (!isEdited) input.value = value === null ? "" : numberText(value, 6);
    },
  };
}

function showLegend(element, entries) {
  element.replaceChildren(
    ...entries.map(([name, color]) =>
      make("span", {}, make("i", { style: `background: ${color}` }), name),
    ),
  );
}

/** The answer in words, an error if there is one, and a sign of life during a slow solve. */
class Status {
  constructor() {
    this.summary = make("span.repsel-summary");
    this.progress = make("span.repsel-progress");
    this.error = make("div.repsel-error", { role: "alert" });
    this.line = make("div.repsel-line", { role: "status" }, this.summary, this.progress);
    this.element = make("div.repsel-status", {}, this.error, this.line);
  }

  show({ headline, detail, error }) {
    this.summary.replaceChildren(make("b", {}, headline), detail);
    this.error.textContent = error ?? "";
  }

  showBusy(isBusy, gap) {
    const closing = gap === undefined ? "" : ` gap ${numberText(100 * gap, 2)}%`;
    this.progress.textContent = isBusy ? `Solving…${closing}` : "";
  }
}

/** A card beside the pointer, inside `parent`. */
class Tooltip {
  constructor(parent) {
    this.parent = parent;
    this.element = make("div.repsel-tip", { hidden: true, role: "tooltip", "aria-live": "polite" });
    parent.append(this.element);
  }

  show({ name, text, image, beside, lines, hint }, [x, y]) {
    const picture = (src) => src && make("img", { src, alt: "" });
    const pictures = [picture(image), beside && make("span", {}, "→"), picture(beside)];
    const parts = [
      image && make("div.repsel-tip-images", {}, ...pictures),
      make("b", {}, name),
      text && make("p", {}, text),
      ...lines.map((line) => make("div", {}, line)),
      hint && make("small", {}, hint),
    ];
    this.element.replaceChildren(...parts.filter(Boolean));
    this.element.hidden = false;
    const { clientWidth, clientHeight } = this.parent;
    const { offsetWidth: width, offsetHeight: height } = this.element;
    const left = x + 16 + width <= clientWidth ? x + 16 : Math.max(x - 16 - width, 0);
    const top = y + 16 + height <= clientHeight ? y + 16 : Math.max(y - 16 - height, 0);
    this.element.style.translate = `${left}px ${top}px`;
  }

  hide() {
    this.element.hidden = true;
  }
}
