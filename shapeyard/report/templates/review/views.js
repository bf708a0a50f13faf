// Drawing the page. Users' text only ever becomes text nodes.

const byId = (id) => document.getElementById(id);
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
// Controls and direction overrides would reorder or hide the page's own text.
const printable = (text) => text.replace(/[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, "\ufffd");

const LISTS = [
  { name: "asked", title: "To label", about: "The shapes most worth labelling, the worthiest first." },
  { name: "morphotypes", title: "Morphotypes", about: "Each runs from its most to its least typical member. Labelling a whole morphotype leaves the shapes that you decided singly as they are." },
  { name: "doubtful", title: "Doubtful labels", about: "The model takes these for another class than the given one, the surest first." },
  { name: "odd", title: "Odd shapes", about: "The shapes least like the rest, the oddest first." },
].map((list) => {
  if (list.name !== "morphotypes") return { ...list, size: data.lists[list.name].size, noun: "shape", shown: data.lists[list.name].rows.length };
  return { ...list, size: data.morphotypeCount, noun: "morphotype", shown: data.morphotypes.length };
}).filter((list) => list.size);

// `morphotype` is the number of the one that is selected as a whole, or null.
const view = { list: LISTS[0], cards: [], current: 0, selected: new Set(), morphotype: null };

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

const userText = (text, className = "") => element("bdi", className, printable(text));

function button(action, ...children) {
  const made = element("button", "", ...children);
  made.type = "button";
  made.addEventListener("click", action);
  return made;
}

function drawing(row) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", `-8 -8 ${data.side + 16} ${data.side + 16}`);
  path.setAttribute("d", data.shapes[row].outline);
  path.setAttribute("stroke-width", data.shapes[row].pen);
  svg.append(path);
  return svg;
}

function nameOf(row) {
  const { source, item } = data.shapes[row];
  return item ? `${source}#${item}` : source;
}

function thumbnail(row, className) {
  const name = element("small", "line", userText(nameOf(row).split("/").pop()));
  const made = element("div", className, drawing(row), element("bdi", "state line"), name);
  made.title = printable(nameOf(row));
  return made;
}

// Shows what was decided for a shape, or else its given label, or else what is suggested.
function showState(node, row) {
  const decision = decisions.of(row);
  const { given } = data.shapes[row];
  const suggested = suggestionsFor(row)[0]?.label;
  const guess = suggested && suggested !== given ? `${suggested}?` : "";
  const text = decision ? decision.label ?? "excluded" : [given, guess].filter(Boolean).join(" → ");
  const state = node.querySelector(".state");
  if (state.textContent !== printable(text)) state.textContent = printable(text);
  node.classList.toggle("labelled", Boolean(decision?.label));
  node.classList.toggle("excluded", Boolean(decision?.excluded));
}

function grid(rows) {
  const made = element("div", "grid");
  for (const row of rows) {
    const node = thumbnail(row, "card");
    const box = Object.assign(element("input", ""), { type: "checkbox", tabIndex: -1, ariaLabel: "Select" });
    node.append(box);
    node.dataset.place = view.cards.length;
    view.cards.push({ row, node, box });
    made.append(node);
  }
  return made;
}

// A large set has more shapes than the page can name.
function reachOf(morphotype) {
  const { members, size } = data.morphotypes[morphotype];
  return members.length < size ? `the ${number(members.length)} most typical` : `all ${number(size)}`;
}

function morphotypeGroup({ drawn, size }, morphotype) {
  const sizes = counted(size, "shape") + (drawn.length < size ? `, ${number(drawn.length)} shown` : "");
  const whole = button(() => selectMorphotype(morphotype), `Label ${reachOf(morphotype)}`);
  const title = element("div", "title", element("h2", "", `Morphotype ${morphotype + 1}`), element("small", "", sizes), whole);
  return element("section", "group", title, grid(drawn));
}

function showList(list) {
  Object.assign(view, { list, cards: [], current: 0, selected: new Set(), morphotype: null });
  byId("tabs").replaceChildren(...LISTS.map((each) => {
    const tab = button(() => showList(each), `${each.title} `, element("small", "", number(each.size)));
    tab.ariaPressed = each === list;
    return tab;
  }));
  if (list) {
    const leftOut = ` Shown: ${number(list.shown)} of ${counted(list.size, list.noun)}; predictions.csv has the rest.`;
    byId("about").textContent = list.about + (list.shown < list.size ? leftOut : "");
    const parts = list.name === "morphotypes" ? data.morphotypes.map(morphotypeGroup) : [grid(data.lists[list.name].rows)];
    byId("shapes").replaceChildren(...parts);
  } else {
    byId("about").textContent = "There is nothing to review: every shape has a label, and the model doubts none.";
  }
  document.querySelector("main").scrollTop = 0;
  showDecisions();
}

function showDecisions() {
  countLabelsByMorphotype();
  for (const { node, row } of view.cards) showState(node, row);
  const all = decisions.all();
  const excluded = all.filter(([, , decision]) => decision.excluded).length;
  byId("progress").textContent = `${number(all.length - excluded)} labelled, ${number(excluded)} excluded`;
  byId("undo").disabled = !decisions.steps.length;
  byId("save").disabled = !all.length;
  byId("unkept").hidden = decisions.isKept;
  const classes = [...new Set([...data.classes, ...decisions.labels()])].sort();
  byId("classes").replaceChildren(...classes.map((label) => Object.assign(element("option", ""), { value: label })));
  showSelection();
}

function showSelection() {
  view.cards.forEach(({ node, row, box }, place) => {
    const isWhole = view.morphotype !== null && data.shapes[row].morphotype === view.morphotype;
    box.checked = isWhole || view.selected.has(row);
    node.classList.toggle("selected", box.checked);
    node.classList.toggle("current", place === view.current);
  });
  byId("panel").hidden = !view.cards.length;
  if (view.cards.length) showPanel(view.cards[view.current].row);
}

function showPanel(row) {
  const { given, morphotype } = data.shapes[row];
  const facts = [given && `given: ${given}`, morphotype !== null && `morphotype ${morphotype + 1}`];
  const note = element("small", "line", userText(facts.filter(Boolean).join(" · ")));
  byId("current").replaceChildren(drawing(row), userText(nameOf(row)), note);
  byId("targets").textContent = view.morphotype !== null
    ? `Morphotype ${view.morphotype + 1}: ${reachOf(view.morphotype)}`
    : view.selected.size ? `${counted(view.selected.size, "shape")} selected` : "";
  byId("suggestions").replaceChildren(...suggestionsFor(row).map(({ label, reason }, rank) =>
    button(() => decide({ label }), element("kbd", "", rank + 1), userText(label, "line"), element("small", "", reason))));
  byId("neighbours").replaceChildren(...drawnNeighbours(row).map((other) => {
    const node = thumbnail(other, "");
    showState(node, other);
    return node;
  }));
}
