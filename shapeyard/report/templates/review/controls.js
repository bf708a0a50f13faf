// What the mouse and the keys do.

const currentRow = () => view.cards[view.current].row;
const targetRows = () => (view.selected.size ? [...view.selected] : [currentRow()]);

function moveTo(place, { selecting = false } = {}) {
  const to = Math.max(0, Math.min(place, view.cards.length - 1));
  if (selecting) {
    const run = view.cards.slice(Math.min(view.current, to), Math.max(view.current, to) + 1);
    for (const { row } of run) view.selected.add(row);
  }
  Object.assign(view, { current: to, morphotype: null });
  showSelection();
  view.cards[to].node.scrollIntoView({ block: "nearest" });
}

// Returns the place of the card that lies above (-1) or below (1) the current one.
function placeInNextLine(direction) {
  const here = view.cards[view.current].node;
  let found = view.current;
  for (let place = found + direction; place in view.cards; place += direction) {
    const { node } = view.cards[place];
    const best = view.cards[found].node;
    if (node.offsetTop === here.offsetTop) continue;
    if (best !== here && node.offsetTop !== best.offsetTop) break;
    const apart = (each) => Math.abs(each.offsetLeft - here.offsetLeft);
    if (best === here || apart(node) < apart(best)) found = place;
  }
  return found;
}

function select(rows) {
  Object.assign(view, { selected: new Set(rows), morphotype: null });
  showSelection();
}

function toggle(row) {
  if (!view.selected.delete(row)) view.selected.add(row);
  select(view.selected);
}

function selectMorphotype(morphotype) {
  if (!data.morphotypes[morphotype]) return;
  if (data.shapes[currentRow()].morphotype !== morphotype) {
    view.current = Math.max(view.cards.findIndex(({ row }) => data.shapes[row].morphotype === morphotype), 0);
  }
  Object.assign(view, { selected: new Set(), morphotype });
  showSelection();
  byId("label").focus();
}

// Takes a step, and goes on to the next shape that has no decision.
function take(step, { staying = false } = {}) {
  decisions.take(step);
  Object.assign(view, { selected: new Set(), morphotype: null });
  const next = view.cards.findIndex(({ row }, place) => place >= view.current && !decisions.of(row));
  showDecisions();
  if (!staying && next >= 0) moveTo(next);
}

function decide(decision) {
  const step = view.morphotype === null
    ? { changes: targetRows().map((row) => [row, decision]) }
    : { morphotype: view.morphotype, decision };
  take(step, { staying: !decision });
}

// Each selected shape takes its own first suggestion.
function acceptFirstSuggestions() {
  if (view.morphotype !== null) return acceptSuggestion(0);
  const offers = targetRows().map((row) => [row, suggestionsFor(row)[0]?.label]);
  const changes = offers.filter(([, label]) => label).map(([row, label]) => [row, { label }]);
  if (changes.length) take({ changes });
  else byId("label").focus();
}

function acceptSuggestion(rank) {
  const suggestion = suggestionsFor(currentRow())[rank];
  if (suggestion) decide({ label: suggestion.label });
}

function undo() {
  const step = decisions.undo();
  if (!step) return;
  const wasChanged = ({ row }) => (step.changes ? row === step.changes[0][0] : data.shapes[row].morphotype === step.morphotype);
  const place = view.cards.findIndex(wasChanged);
  showDecisions();
  if (place >= 0) moveTo(place);
}

function save() {
  if (byId("save").disabled) return;
  const address = URL.createObjectURL(new Blob([decisions.table()], { type: "text/csv" }));
  Object.assign(element("a", ""), { href: address, download: "corrections.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
  byId("next").scrollIntoView({ block: "nearest" });
}

const selectAll = () => select(view.selected.size ? [] : view.cards.map(({ row }) => row));
const step = (place) => (event) => moveTo(place(), { selecting: event.shiftKey });

const KEYS = {
  arrowleft: step(() => view.current - 1),
  arrowright: step(() => view.current + 1),
  arrowup: step(() => placeInNextLine(-1)),
  arrowdown: step(() => placeInNextLine(1)),
  enter: acceptFirstSuggestions,
  " ": () => toggle(currentRow()),
  escape: () => select([]),
  a: selectAll,
  c: () => decide(null),
  l: () => byId("label").focus(),
  m: () => selectMorphotype(data.shapes[currentRow()].morphotype),
  s: save,
  t: () => showList(LISTS[(LISTS.indexOf(view.list) + 1) % LISTS.length]),
  u: undo,
  x: () => decide(EXCLUDED),
};
for (let rank = 0; rank < MOST_SUGGESTIONS; rank++) KEYS[rank + 1] = () => acceptSuggestion(rank);
const KEYS_WITH_CONTROL = { s: save, z: undo };

document.addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  if (event.target === byId("label")) {
    if (key === "escape") event.target.blur();
    return;
  }
  const pressesButton = event.target.matches("button") && (key === "enter" || key === " ");
  const action = (event.ctrlKey || event.metaKey ? KEYS_WITH_CONTROL : KEYS)[key];
  if (!action || pressesButton || event.altKey || !view.cards.length) return;
  event.preventDefault();
  action(event);
});

// A button that was clicked gives the keys back to the shapes.
document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());

byId("shapes").addEventListener("click", (event) => {
  const card = event.target.closest(".card");
  if (!card) return;
  const place = Number(card.dataset.place);
  if (event.target.matches("input") || event.ctrlKey || event.metaKey) toggle(view.cards[place].row);
  else if (!event.shiftKey) select([]);
  moveTo(place, { selecting: event.shiftKey });
  document.activeElement.blur();
});

byId("naming").addEventListener("submit", (event) => {
  event.preventDefault();
  const label = byId("label").value.trim().normalize();
  if (!label) return byId("label").focus();
  byId("label").value = "";
  document.activeElement.blur();
  decide({ label });
});

byId("exclude").addEventListener("click", KEYS.x);
byId("clear").addEventListener("click", KEYS.c);
byId("select-all").addEventListener("click", selectAll);
byId("undo").addEventListener("click", undo);
byId("save").addEventListener("click", save);
// The same page may be open in another tab.
window.addEventListener("storage", () => {
  decisions.load();
  showDecisions();
});
window.addEventListener("beforeunload", (event) => {
  if (!decisions.isKept && decisions.steps.length) event.preventDefault();
});

showList(view.list);
