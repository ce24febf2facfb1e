// The token lives as long as its tabs do. A new tab gets it from one that is open, so links can be opened in tabs.

const NAME = "batchyard.token";
const tabs = new BroadcastChannel(NAME);

export function token() {
  return sessionStorage.getItem(NAME) ?? "";
}

/** @param {string} text */
export function keepToken(text) {
  sessionStorage.setItem(NAME, text.trim());
}

/** Takes the token out of the address, so that it is not seen, bookmarked or passed on with a link. */
export function takeTokenFromAddress() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return;
  keepToken(given);
  history.replaceState(null, "", location.pathname);
}

/** @param {() => void} onArrival */
export function shareToken(onArrival) {
  tabs.onmessage = ({ data }) => {
    if (data === null && token()) tabs.postMessage(token());
    if (data === null || token()) return;
    keepToken(data);
    onArrival();
  };
  if (!token()) tabs.postMessage(null);
}
