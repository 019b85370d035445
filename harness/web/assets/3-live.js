
// What is in view is in the address's fragment, so that Back and reloading work.
const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const pause = ms => new Promise(resolve => setTimeout(resolve, ms));

let shown = { regions: {}, run: "" };
let clockSkew = 0;
let moreRuns = {};
let following = new AbortController();

function go(changes) {
  location.hash = new URLSearchParams(Object.entries({ ...route(), ...changes }).filter(([, value]) => value !== null));
}

// follow keeps the page up to date. The server holds each request until there is news. A hidden
// tab holds none open, because a browser allows only a few.
async function follow() {
  following.abort();
  const { signal } = following = new AbortController();
  for (let seen = ""; !signal.aborted;) {
    try {
      const began = performance.now();
      const update = await (await api("page", { ...route(), ...moreRuns, seen }, { signal })).json();
      apply(update);
      seen = document.hidden ? "" : update.version;
      await pause(document.hidden ? 5000 : Math.max(began + 60 - performance.now(), 4 * update.took));
    } catch (error) {
      if (signal.aborted) return;
      showOffline(error);
      seen = "";
      await pause(1000);
    }
  }
}

const offlineHint = $("#offline span").textContent;

function showOffline(error) {
  $("#offline span").textContent = error instanceof TypeError ? offlineHint : error.message;
  $("#offline").hidden = false;
  $("#capsule").dataset.dot = "error";
}

function apply(update) {
  const before = $("article")?.dataset.key;
  for (const [id, html] of Object.entries(update.regions)) {
    if (html !== shown.regions[id]) place(document.getElementById(id), html);
  }
  if ($("article")?.dataset.key !== before) scrollTo(0, 0);
  [shown, clockSkew] = [update, update.now - Date.now()];
  document.title = update.title;
  $("#capsule").dataset.dot = update.dot;
  $("#offline").hidden = true;
  suggestMode(update.dot);
  tick();
}

function span(ms) {
  const s = Math.max(0, Math.floor(ms / 1000)), two = n => String(Math.floor(n)).padStart(2, "0");
  if (s < 60) return `${s}s`;
  return s < 3600 ? `${Math.floor(s / 60)}m ${two(s % 60)}s` : `${Math.floor(s / 3600)}h ${two(s / 60 % 60)}m`;
}

function tick() {
  const now = Date.now() + clockSkew;
  for (const time of document.querySelectorAll("time")) {
    const { since, until } = time.dataset;
    const text = span(until ? until - now + 999 : now - since);
    if (time.textContent !== text) time.textContent = text;
  }
}

async function showRound() {
  const { run = "", round } = route(), dialog = $("#round"), asked = location.hash;
  if (!round) return dialog.close();
  try {
    const html = await (await api("round", { run, round })).text();
    if (asked !== location.hash) return;
    place(dialog, html);
    if (!dialog.open) dialog.show();
  } catch (error) {
    tell(error.message, false);
    go({ round: null });
  }
}

// A round opens over the list as it stands, whichever page or filter that shows.
function openRound(round, changes = {}) {
  go({ run: $("article").dataset.run, round, ...changes });
}

$("#round").addEventListener("close", () => route().round && !$("#round").open && go({ round: null }));
addEventListener("hashchange", () => { follow(); showRound(); });
document.addEventListener("visibilitychange", follow);
setInterval(tick, 250);
follow();
showRound();
