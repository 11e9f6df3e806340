// Keeps the page current: at each event it fetches the page again, and swaps the parts that differ.
"use strict";

const PAUSE_MS = 1000;
const main = document.querySelector("main");
const connection = document.getElementById("connection");
const pause = () => new Promise((resolve) => setTimeout(resolve, PAUSE_MS));

let wanted = 0;
let refreshing = false;
let events = null;

// A part that is left alone keeps its scroll, its selection and what was typed into it.
function swap(shown, fresh) {
  const folds = shown.querySelectorAll("details");
  const freshFolds = fresh.querySelectorAll("details");
  if (folds.length === freshFolds.length) folds.forEach((fold, index) => (freshFolds[index].open = fold.open));
  const [before, after] = [[...shown.children], [...fresh.children]];
  if (before.length !== after.length) return shown.replaceChildren(...after);
  before.forEach((part, index) => part.isEqualNode(after[index]) || part.replaceWith(after[index]));
}

async function refresh() {
  if (refreshing) return;
  refreshing = true;
  while (Number(main.dataset.seq) < wanted && !document.hidden) {
    try {
      const answer = await fetch(location.href, { headers: { Accept: "text/html" } });
      if (answer.status === 401) return location.reload();
      const fresh = new DOMParser().parseFromString(await answer.text(), "text/html").querySelector("main");
      if (answer.ok) {
        swap(main, fresh);
        main.dataset.seq = fresh.dataset.seq;
        main.dataset.only = fresh.dataset.only ?? "";
      }
    } catch {
      // The server is away; the loop tries again.
    }
    await pause();
  }
  refreshing = false;
}

// A browser has six connections for a site, so a hidden tab gives its own up.
function listen() {
  events?.close();
  if (document.hidden) return;
  const source = (events = new EventSource(`/api/events?after=${main.dataset.seq}`));
  source.onopen = () => (connection.textContent = "Live");
  source.onmessage = (message) => {
    const notice = JSON.parse(message.data);
    if (main.dataset.only && Number(main.dataset.only) !== notice.entry) return;
    wanted = notice.seq;
    refresh();
  };
  source.onerror = async () => {
    connection.textContent = "Reconnecting…";
    // The browser tries again by itself, except after a refusal or a proxy's error page.
    if (source.readyState !== EventSource.CLOSED) return;
    await pause();
    const answer = await fetch("/api/status").catch(() => null);
    if (answer?.status === 401) location.reload();
    else if (source === events) listen();
  };
}

document.addEventListener("visibilitychange", listen);
listen();
