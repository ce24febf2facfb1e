// Sorts an execution's partitions into a band for each worker, and within it into as few lanes as they need.

/**
 * @typedef {object} Bar the latest attempt of a partition, or a step that has none
 * @property {string} name
 * @property {string} worker
 * @property {Status} status
 * @property {number} start in milliseconds since the execution began
 * @property {number} end Infinity while it runs
 * @property {number} attempts
 * @property {number} written
 * @property {number} lane counted over all workers
 * @property {boolean} odd of the bars of its lane
 *
 * @typedef {{worker: string, first: number, lanes: number}} Band
 */

/**
 * In order of start.
 * @param {Execution} execution
 * @param {number} origin
 * @returns {Bar[]}
 */
export function barsOf({ steps }, origin) {
  /** @type {(name: string, run: Step | Partition, attempts: number) => Bar[]} */
  const barOf = (name, { worker, batchStatus: status, startTime, endTime, metrics }, attempts) => {
    if (!worker || !startTime || status === "STARTING") return [];
    const [start, end] = [Date.parse(startTime) - origin, endTime ? Date.parse(endTime) - origin : Infinity];
    return [{ name, worker, status, start, end, attempts, written: metrics.writeCount, lane: 0, odd: false }];
  };
  const bars = steps.flatMap((step) =>
    step.partitionCount
      ? step.partitions.flatMap((each) => barOf(`${step.stepName} #${each.partition}`, each, each.attempts))
      : barOf(step.stepName, step, 1),
  );
  return bars.sort((a, b) => a.start - b.start || a.end - b.end || 0);
}

/**
 * Gives each bar its lane.
 * @param {Bar[]} bars
 * @returns {Band[]}
 */
export function stack(bars) {
  /** @type {Map<string, Bar[][]>} */
  const byWorker = new Map();
  for (const bar of bars) {
    const lanes = byWorker.get(bar.worker) ?? [];
    byWorker.set(bar.worker, lanes);
    const free = lanes.find((lane) => lane[lane.length - 1].end <= bar.start);
    if (free) free.push(bar);
    else lanes.push([bar]);
  }
  let next = 0;
  const sorted = [...byWorker].sort(([a], [b]) => a.localeCompare(b, undefined, { numeric: true }));
  return sorted.map(([worker, lanes]) => {
    const first = next;
    for (const lane of lanes) {
      for (const [index, bar] of lane.entries()) Object.assign(bar, { lane: next, odd: index % 2 === 1 });
      next++;
    }
    return { worker, first, lanes: lanes.length };
  });
}
