
addEventListener("hashchange", () => {
  draftFor = null;
  follow();
});
if (settings.has("theme")) document.documentElement.dataset.theme = settings.get("theme");
suggestMode();
await beginSession();
document.addEventListener("visibilitychange", follow);
setInterval(tick, 250);
follow();
settleEarlier();
