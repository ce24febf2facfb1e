// Shows the page that the address names.

import { ApiError, get, refreshNow, watch } from "./api.js";
import { byId, html, update } from "./dom.js";
import { field, form } from "./forms.js";
import { executionPage } from "./page-execution.js";
import { executionsPage } from "./page-executions.js";
import { jobsPage } from "./page-jobs.js";
import { launchPage } from "./page-launch.js";
import { workersPage } from "./page-workers.js";
import { heading, message } from "./parts.js";
import { keepToken, shareToken, takeTokenFromAddress, token } from "./token.js";

const THEME = "batchyard.theme";

/** @type {[RegExp, (visit: Visit) => Promise<void>][]} */
const PAGES = [
  [/^\/executions$/, executionsPage],
  [/^\/executions\/(\d+)$/, executionPage],
  [/^\/jobs$/, jobsPage],
  [/^\/jobs\/([^/]+)\/launch$/, launchPage],
  [/^\/workers$/, workersPage],
];

let leaving = new AbortController();
let shownPath = "";

function askForToken() {
  const box = html("input", { type: "password", name: "token", required: true, pattern: "[ -~]+" });
  const help = token()
    ? "That token is not this server's. Each start of batchctl web makes a new one, unless BATCH_TOKEN is set."
    : "Open the address that batchctl web printed, or give the value of BATCH_TOKEN.";
  const signIn = async () => {
    keepToken(box.value);
    void show();
  };
  const asking = form(field("Token", box, { help }), html("button", { class: "primary" }, "Sign in"), signIn);
  byId("page").replaceChildren(html("div", { class: "card alone" }, heading("Sign in"), asking));
  box.focus();
}

/** @param {unknown} error */
function showFailure(error) {
  if (!(error instanceof ApiError)) throw error;
  if (error.status === 401) return askForToken();
  const back = html("a", { class: "button", href: "#/executions" }, "Go to the executions");
  const title = heading(error.status === 404 ? "Not found" : "Refused");
  byId("page").replaceChildren(html("div", { class: "card alone" }, title, message(error.message), back));
}

/**
 * @param {AbortSignal} signal
 * @param {(session: Session) => Promise<void>} then
 */
async function withSession(signal, then) {
  /** @type {Session | undefined} */
  let session;
  await watch(signal, async () => {
    session = await get("session", signal);
    return Infinity;
  });
  if (!session || signal.aborted) return;
  const where = `${session.local ? "Local mode" : "Cluster"} · ${session.version}`;
  update(byId("mode"), session.readOnly && html("span", { class: "tag" }, "Read-only"), html("span", {}, where));
  await then(session);
}

/** @param {string} path */
function markNavigation(path) {
  for (const link of document.querySelectorAll("header nav a"))
    link.setAttribute("aria-current", `#${path}`.startsWith(link.getAttribute("href") ?? "") ? "page" : "false");
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/**
 * A page that only gets another query keeps its elements, and with them the focus.
 * @param {string} path
 */
function enter(path) {
  const root = byId("page");
  if (path !== shownPath) {
    root.replaceChildren();
    scrollTo(0, 0);
    if (shownPath) root.focus({ preventScroll: true });
  }
  shownPath = path;
  return root;
}

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  takeTokenFromAddress();
  const [, path, search] = /^#(\/[^?]+)(.*)$/.exec(location.hash) ?? ["", "/executions", ""];
  markNavigation(path);
  if (!token()) return askForToken();
  await withSession(signal, (session) => {
    const [pattern, page] = PAGES.find(([candidate]) => candidate.test(path)) ?? [];
    if (!pattern || !page) throw new ApiError(404, "The console has no such page.");
    const subject = pattern.exec(path)?.[1] ?? "";
    return page({ root: enter(path), subject, query: new URLSearchParams(search), session, signal });
  }).catch((error) => {
    shownPath = "";
    showFailure(error);
  });
}

/** @param {string | null} theme null for the system's */
function applyTheme(theme) {
  const dark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.dataset.theme = dark ? "dark" : "light";
}

byId("theme").onclick = () => {
  localStorage.setItem(THEME, document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  applyTheme(localStorage.getItem(THEME));
};
byId("skip").onclick = () => byId("page").focus();
matchMedia("(prefers-color-scheme: dark)").onchange = () => applyTheme(localStorage.getItem(THEME));
addEventListener("hashchange", show);
document.addEventListener("visibilitychange", refreshNow);

applyTheme(localStorage.getItem(THEME));
void show();
shareToken(show);
