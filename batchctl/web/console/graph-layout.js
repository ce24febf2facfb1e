// Places a job's elements. It works along the way that the job runs and across it, so one layout serves both when the
// graph is drawn from left to right and when it is drawn from top to bottom.

/**
 * @typedef {{along: number, across: number}} Pair a place or a size
 * @typedef {{element: JobElement, size: Pair, at: Pair, inside: Layout | null}} Box
 * @typedef {{label: string | null, isRestart: boolean, points: Pair[]}} Edge
 * @typedef {{size: Pair, boxes: Box[], edges: Edge[]}} Layout places count from its own corner
 * @typedef {{sizeOf: (element: JobElement) => Pair, gap: number, labelGap: number, lead: Pair}} Measures
 *   `lead` is the room between the corner of a flow or split and what it holds
 */

export const PADDING = 10;
const SPACING = 14;
const CHANNEL = 38;

/** @param {number[]} numbers */
const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);

/** @param {Box[]} column */
const breadthOf = (column) => column.reduce((sum, box) => sum + box.size.across + SPACING, -SPACING);

/** @param {Box[]} boxes */
function linksBetween(boxes) {
  const byId = new Map(boxes.map((box) => [box.element.id, box]));
  return boxes.flatMap((from) =>
    from.element.transitions.flatMap(({ to: next, on, restart }) => {
      const to = byId.get(next ?? restart ?? "");
      return to ? [{ from, to, label: restart ? "restart" : on, isRestart: Boolean(restart) }] : [];
    }),
  );
}

/**
 * Each box comes after all that lead to it. One that nothing leads to, such as a step that only a restart reaches,
 * comes after its neighbour in the document.
 * @param {Box[]} boxes
 * @param {ReturnType<typeof linksBetween>} links
 */
function ranksOf(boxes, links) {
  /** @type {Map<Box, Box[]>} */
  const sources = new Map(boxes.map((box) => [box, []]));
  for (const { from, to, isRestart } of links) if (to !== boxes[0] && !isRestart) sources.get(to)?.push(from);
  for (const [index, box] of boxes.entries())
    if (index > 0 && sources.get(box)?.length === 0) sources.set(box, [boxes[index - 1]]);
  /** @type {Map<Box, number>} */
  const ranks = new Map();
  /** @type {(box: Box) => number} */
  const rankOf = (box) => {
    if (!ranks.has(box)) {
      ranks.set(box, -1); // so that a loop ends here
      ranks.set(box, largest((sources.get(box) ?? []).map((source) => rankOf(source) + 1)));
    }
    return ranks.get(box) ?? 0;
  };
  return rankOf;
}

/**
 * Puts columns one after the other, each centred. Returns where each begins and ends.
 * @param {Box[][]} columns
 * @param {number} gap
 */
function place(columns, gap) {
  const breadth = largest(columns.map(breadthOf));
  let along = 0;
  const extents = columns.map((column) => {
    let across = (breadth - breadthOf(column)) / 2;
    for (const box of column) {
      box.at = { along, across };
      across += box.size.across + SPACING;
    }
    const extent = { start: along, end: along + largest(column.map((box) => box.size.along)) };
    along = extent.end + gap;
    return extent;
  });
  return { extents, size: { along: Math.max(along - gap, 0), across: breadth } };
}

/**
 * A restart's edge, and one to anywhere but the next column, goes round the side, in a channel of its own.
 * @param {Box[]} boxes
 * @param {Measures} measures
 * @returns {Layout}
 */
function sequence(boxes, measures) {
  const links = linksBetween(boxes);
  const rankOf = ranksOf(boxes, links);
  /** @type {Box[][]} */
  const columns = Array.from({ length: largest(boxes.map(rankOf)) + 1 }, () => []);
  for (const box of boxes) columns[rankOf(box)].push(box);
  const gap = links.some(({ label }) => label) ? measures.labelGap : measures.gap;
  const { extents, size } = place(columns, gap);
  const reach = columns.map((column) => (size.across + breadthOf(column)) / 2);
  /** @type {(first: number, last: number) => number} */
  const channelPast = (first, last) => {
    const side = largest(reach.slice(first, last + 1)) + CHANNEL;
    reach.fill(side, first, last + 1);
    size.across = Math.max(size.across, side + PADDING);
    return side;
  };
  const edges = links.map(({ from, to, label, isRestart }) => {
    const start = { along: from.at.along + from.size.along, across: from.at.across + from.size.across / 2 };
    const end = { along: to.at.along, across: to.at.across + to.size.across / 2 };
    const [out, back] = [extents[rankOf(from)].end + SPACING, end.along - SPACING];
    const [a, b] = [rankOf(from), rankOf(to)];
    const passed = b > a && !isRestart ? [a + 1, b - 1] : [Math.min(a, b), Math.max(a, b)];
    const side = passed[0] > passed[1] ? end.across : channelPast(passed[0], passed[1]);
    const corners = [[out, start.across], [out, side], [back, side], [back, end.across]];
    return { label, isRestart, points: [start, ...corners.map(([along, across]) => ({ along, across })), end] };
  });
  return { size, boxes, edges };
}

/**
 * The flows of a split, side by side and as long as the longest.
 * @param {Box[]} boxes
 * @returns {Layout}
 */
function abreast(boxes) {
  const { size } = place([boxes], 0);
  for (const box of boxes) box.size.along = size.along;
  return { size, boxes, edges: [] };
}

/**
 * @param {JobElement[]} elements all of a job's
 * @param {Measures} measures
 */
export function layOut(elements, measures) {
  /** @type {Map<string | null, JobElement[]>} */
  const children = new Map([null, ...elements.map(({ id }) => id)].map((id) => [id, []]));
  for (const element of elements) children.get(element.parent)?.push(element);

  /** @type {(element: JobElement) => Box} */
  const boxOf = (element) => {
    const at = { along: 0, across: 0 };
    const held = (children.get(element.id) ?? []).map(boxOf);
    if (held.length === 0) return { element, at, size: measures.sizeOf(element), inside: null };
    const inside = element.kind === "split" ? abreast(held) : sequence(held, measures);
    const along = measures.lead.along + inside.size.along + PADDING;
    return { element, at, inside, size: { along, across: measures.lead.across + inside.size.across + PADDING } };
  };
  return sequence((children.get(null) ?? []).map(boxOf), measures);
}
