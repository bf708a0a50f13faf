// What the person has decided, kept as a list of steps so that each can be undone.

const data = JSON.parse(document.getElementById("data").textContent);
const EXCLUDED = { excluded: true };

// A step is {changes: [[row, decision], …]} or {morphotype, decision}.
// A decision is {label}, EXCLUDED, or null for none.
class Decisions {
  #key = `shapeyard-review-${data.key}`;
  steps = [];
  isKept = true;

  constructor() {
    this.load();
  }

  load() {
    try {
      this.steps = JSON.parse(localStorage.getItem(this.#key)) ?? [];
    } catch {
      this.isKept = false;
    }
    this.#replay();
  }

  take(step) {
    this.steps.push(step);
    this.#store();
  }

  undo() {
    const step = this.steps.pop();
    this.#store();
    return step;
  }

  // What was decided for a shape itself comes before what was decided for its morphotype.
  of(row) {
    return this.ofShapes.get(row) ?? this.ofMorphotypes.get(data.shapes[row].morphotype);
  }

  // Returns a [source, item, decision] for every shape that has one, in the order of the set.
  all() {
    const found = new Map();
    for (const [number, decision] of this.ofMorphotypes) {
      const { members } = data.morphotypes[number];
      for (const [row, source, item] of members) found.set(row, [source, item, decision]);
    }
    for (const row of Object.keys(data.shapes).map(Number)) {
      if (this.of(row)) found.set(row, [...namesOf(row), this.of(row)]);
    }
    return [...found.keys()].sort((a, b) => a - b).map((row) => found.get(row));
  }

  labels() {
    const decided = [...this.ofShapes.values(), ...this.ofMorphotypes.values()];
    return decided.map((decision) => decision.label).filter(Boolean);
  }

  table() {
    const rows = this.all().map(([source, item, { label = "", excluded }]) =>
      [source, item, label, excluded ? "true" : ""].map(csvCell).join(","));
    // The byte order mark tells a spreadsheet that the text is UTF-8.
    return `\ufeffsource,item,label,exclude\n${rows.map((row) => `${row}\n`).join("")}`;
  }

  #store() {
    try {
      localStorage.setItem(this.#key, JSON.stringify(this.steps));
      this.isKept = true;
    } catch {
      this.isKept = false;
    }
    this.#replay();
  }

  #replay() {
    this.ofShapes = new Map();
    this.ofMorphotypes = new Map();
    const put = (map, key, decision) => (decision ? map.set(key, decision) : map.delete(key));
    for (const step of this.steps) {
      if (step.changes) for (const change of step.changes) put(this.ofShapes, ...change);
      else put(this.ofMorphotypes, step.morphotype, step.decision);
    }
  }
}

function namesOf(row) {
  return [data.shapes[row].source, data.shapes[row].item];
}

// As in Shapeyard's other tables, an apostrophe keeps a spreadsheet from running text as a formula.
function csvCell(text) {
  const isFormula = /^'*(\s*[=+\-@]|[\t\r])/.test(text) && !/^[+-]?\d+(\.\d+)?$/.test(text);
  const cell = isFormula ? `'${text}` : text;
  return /[",;\t\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell;
}

const decisions = new Decisions();
