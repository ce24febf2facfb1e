// Numbers, times and states, as people read them.

const whole = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat(undefined, { notation: "compact", maximumSignificantDigits: 3 });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const day = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/** @type {Record<Status, string>} */
export const STATUS_WORDS = {
  STARTING: "Starting",
  STARTED: "Started",
  STOPPING: "Stopping",
  STOPPED: "Stopped",
  FAILED: "Failed",
  COMPLETED: "Completed",
  ABANDONED: "Abandoned",
};

/** @param {Status} status */
export function isRunning(status) {
  return status === "STARTING" || status === "STARTED" || status === "STOPPING";
}

/** @param {number} number */
export function count(number) {
  return whole.format(number);
}

/** @param {number} number */
export function roughly(number) {
  return short.format(number);
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {Metrics} metrics */
export function skips(metrics) {
  return metrics.readSkipCount + metrics.processSkipCount + metrics.writeSkipCount;
}

/** @param {number} millis */
export function duration(millis) {
  const seconds = Math.round(millis / 1000);
  const minutes = Math.floor(seconds / 60);
  if (millis < 1000) return `${Math.round(millis)} ms`;
  if (seconds < 60) return `${Number((millis / 1000).toFixed(seconds < 10 ? 2 : 1))} s`;
  if (minutes < 60) return `${minutes} min${seconds % 60 ? ` ${seconds % 60} s` : ""}`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

/**
 * In milliseconds, up to now if it has not ended.
 * @param {Span} span
 */
export function lengthOf({ startTime, endTime }) {
  return startTime ? Math.max((endTime ? Date.parse(endTime) : Date.now()) - Date.parse(startTime), 0) : 0;
}

/** @param {Span} span */
export function timeTaken(span) {
  return span.startTime ? duration(lengthOf(span)) : "–";
}

/** @param {string} time */
export function timeOfDay(time) {
  return clock.format(new Date(time));
}

/** @param {string} time */
export function dayAndTime(time) {
  const today = new Date();
  const yesterday = new Date(today.getFullYear(), today.getMonth(), today.getDate() - 1);
  const date = day.format(new Date(time));
  const name = date === day.format(today) ? "Today" : date === day.format(yesterday) ? "Yesterday" : date;
  return `${name} ${timeOfDay(time)}`;
}

/**
 * @param {string} text
 * @param {number} most characters
 */
export function clipped(text, most) {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}
