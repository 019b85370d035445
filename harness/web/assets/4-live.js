
// The server answers within 7 s even without news. After this long without an answer, nothing may look live.
const STALLED_AFTER = 13_000;
const GIVE_UP_AFTER = 30_000;
const LONGEST_PAUSE = 5000;

// What is in view is in the address's fragment, so that Back and reloading work.
const route = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const fragment = changes => {
  return `#${new URLSearchParams(Object.entries({ ...route(), ...changes }).filter(([, value]) => value !== null))}`;
};
const go = changes => location.hash = fragment(changes);

let shown = { regions: {}, run: "" };
let clockSkew = 0;
let moreRuns = {};
let following = new AbortController();
// unansweredSince is when the first request that has had no answer was made, or zero.
let unansweredSince = 0;

// follow keeps the page up to date. The server holds each request until there is news. A hidden
// tab holds none open, because a browser allows only a few.
async function follow() {
  following.abort();
  const left = (following = new AbortController()).signal;
  for (let seen = ""; !left.aborted;) {
    const began = Date.now(), asked = location.hash;
    unansweredSince ||= began;
    try {
      // Among the proposals, the controls stay with the run that was last in view.
      const query = { ...("proposal" in route() && { run: shown.run }), ...route(), ...moreRuns, seen };
      const signal = AbortSignal.any([left, AbortSignal.timeout(GIVE_UP_AFTER)]);
      const update = await (await api("page", query, { signal })).json();
      if (left.aborted) return;
      unansweredSince = 0;
      // The address changes a moment before its event comes. Old news would put the old view back into it.
      if (location.hash !== asked) return follow();
      apply(update);
      seen = document.hidden ? "" : update.version;
      const paced = Math.max(began + 60 - Date.now(), 4 * update.took);
      await pause(document.hidden ? LONGEST_PAUSE : Math.min(paced, LONGEST_PAUSE));
    } catch (error) {
      if (left.aborted) return;
      showOffline(error);
      seen = "";
      await pause(1000);
    }
  }
}

const offline = () => document.body.classList.contains("offline");
// A server that cannot draw the page may still take a command, such as Stop.
let unreachable = false;

function showOffline(error) {
  unreachable = !(error instanceof Refusal);
  const refusal = error?.status === 401 ? words("locked") : error instanceof Refusal ? error.message : null;
  $("#offline span").textContent = refusal ?? words("silent");
  $("#offline").hidden = false;
  document.body.classList.add("offline");
  document.title = `${words("offline")} · autosure`;
  $("#capsule").dataset.dot = "offline";
  $("#state").textContent = words("offline");
  shown.regions.state = null;
}

// unsentFeedback holds, by run, what was in its box when the person looked at something else.
const unsentFeedback = new Map();

function placeRegions(regions) {
  const left = $(".feedback textarea");
  if (left) unsentFeedback.set(left.form.dataset.run, left.value);
  for (const [id, html] of Object.entries(regions)) {
    if (html !== shown.regions[id]) place(document.getElementById(id), html);
  }
  const box = $(".feedback textarea");
  if (box && box !== left) box.value = unsentFeedback.get(box.form.dataset.run) ?? "";
}

function apply(update) {
  const viewOf = () => $("article")?.dataset.view, before = viewOf();
  placeRegions(update.regions);
  if (viewOf() !== before) scrollTo(0, 0);
  // From here on the address names what is in view, so that no news can put something else in its place.
  if (Object.entries(update.pin).some(([name, value]) => route()[name] !== value)) {
    history.replaceState(null, "", fragment(update.pin));
  }
  [shown, clockSkew] = [update, update.now - Date.now()];
  document.title = update.title;
  document.body.classList.remove("offline");
  $("#offline").hidden = true;
  $("#capsule").dataset.dot = update.dot;
  if (!route().round) $("#round").close();
  else if (!$("#round").open && update.regions.round) $("#round").show();
  suggestMode();
  returnToForm();
  tick();
}

function span(ms) {
  const s = Math.max(0, Math.floor(ms / 1000)), two = n => String(Math.floor(n)).padStart(2, "0");
  if (s < 60) return `${s}s`;
  return s < 3600 ? `${Math.floor(s / 60)}m ${two(s % 60)}s` : `${Math.floor(s / 3600)}h ${two(s / 60 % 60)}m`;
}

function tick() {
  if (!offline() && unansweredSince && Date.now() - unansweredSince > STALLED_AFTER) showOffline();
  if (offline()) return;
  const now = Date.now() + clockSkew;
  for (const time of document.querySelectorAll("time")) {
    const { since, until } = time.dataset;
    const text = span(until ? until - now + 999 : now - since);
    if (time.textContent !== text) time.textContent = text;
  }
}

// closeRound gives the focus to the round that was last open, where the list has it.
function closeRound() {
  const { round } = route(), hadFocus = $("#round").contains(document.activeElement);
  if (!round) return;
  go({ round: null });
  $("#round").close();
  if (hadFocus) $(`li[data-key="${Number(round)}"] a[data-round]`)?.focus();
}
