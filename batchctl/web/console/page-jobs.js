// The jobs: how each last went, and the way to launch those that are deployed.

import { get, watch } from "./api.js";
import { html, update } from "./dom.js";
import { badge, empty, heading, moment, table } from "./parts.js";
import { count } from "./words.js";

/** @param {Job} job */
function nameOf({ jobName }) {
  return html("a", { class: "name", href: `#/executions?job=${encodeURIComponent(jobName)}` }, jobName);
}

/** @param {Job} job */
function lastRun({ lastStatus, lastExecutionId }) {
  return lastStatus ? html("a", { href: `#/executions/${lastExecutionId}` }, badge(lastStatus)) : "–";
}

/**
 * @param {Job} job
 * @param {Session} session
 */
function deployments({ jobName, deployedAs }, session) {
  if (deployedAs.length === 0) return html("span", { class: "muted" }, "Not deployed");
  if (session.readOnly) return deployedAs.join(", ");
  const buttons = deployedAs.map((name) => {
    const link = { class: "button", href: `#/jobs/${encodeURIComponent(name)}/launch`, "aria-label": `Launch ${name}` };
    return html("a", link, name === jobName ? "Launch" : `Launch ${name}`);
  });
  return html("span", { class: "chips" }, buttons);
}

/** @param {Visit} visit */
export async function jobsPage({ root, session, signal }) {
  await watch(signal, async () => {
    /** @type {Job[]} */
    const jobs = await get("jobs?limit=10000", signal);
    jobs.sort((a, b) => a.jobName.localeCompare(b.jobName));
    const listing = table(jobs, [
      ["Job", nameOf, "lead"],
      ["Last run", lastRun, "lead"],
      ["Launched", (job) => moment(job.lastLaunchTime)],
      ["Last success", (job) => moment(job.lastSuccessTime)],
      ["Instances", (job) => count(job.instanceCount), "number"],
      ["Deployment", (job) => deployments(job, session), "number"],
    ]);
    const advice = ["To launch a job from here, store it with ", html("code", {}, "batchctl deploy job.xml")];
    update(
      root,
      heading("Jobs"),
      html("div", { class: "card" }, jobs.length ? listing : empty("There are no jobs yet.", advice)),
      jobs.length > 0 && html("p", { class: "hint" }, advice),
    );
  });
}
