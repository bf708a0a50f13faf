// The labels that are offered for a shape.

const MOST_SUGGESTIONS = 4;

// For each morphotype, how often the person has given each label to one of its shapes.
let labelsByMorphotype = new Map();

function countLabelsByMorphotype() {
  labelsByMorphotype = new Map();
  for (const [row, { label }] of decisions.ofShapes) {
    const { morphotype } = data.shapes[row];
    if (!label || morphotype === null) continue;
    const counts = labelsByMorphotype.get(morphotype) ?? new Map();
    labelsByMorphotype.set(morphotype, counts.set(label, (counts.get(label) ?? 0) + 1));
  }
}

// Returns {label, reason} from the model first, and then from the labels of similar shapes.
function suggestionsFor(row) {
  const shape = data.shapes[row];
  const found = new Map();
  const offer = (label, reason) => label && !found.has(label) && found.set(label, reason);
  for (const [label, confidence] of shape.answers) {
    if (!found.size || confidence >= 0.005) offer(label, `${Math.min(Math.round(100 * confidence), 99)}% sure`);
  }
  offer(shape.given, "as given");
  for (const other of drawnNeighbours(row)) {
    const decision = decisions.of(other);
    offer(decision ? decision.label : data.shapes[other].given, "a neighbour");
  }
  const counts = [...(labelsByMorphotype.get(shape.morphotype) ?? [])];
  for (const [label] of counts.sort((a, b) => b[1] - a[1])) offer(label, "its morphotype");
  return [...found].slice(0, MOST_SUGGESTIONS).map(([label, reason]) => ({ label, reason }));
}

function drawnNeighbours(row) {
  return data.shapes[row].neighbours.filter((other) => other in data.shapes);
}
