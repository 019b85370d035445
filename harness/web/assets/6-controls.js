
function openCapsule(open) {
  if (!open && $("#controls").contains(document.activeElement)) $("#dot").focus();
  $("#controls").hidden = !open;
  $("#dot").ariaExpanded = open;
}

function choose(setting, value) {
  settings.set(setting, value);
  saveSettings();
}

// act sends the command that a button carries. Each names its run or proposal, so it goes to what the person saw.
function act(button, event) {
  if (event.detail > 1) return; // the second click may have met another button than the first
  const { key, with: field, ...command } = button.dataset, input = field && button.form.elements[field];
  if (input) command[field] = input.type === "checkbox" ? input.checked : input.value;
  sendAndTell(command);
}

async function showAddress() {
  const response = await ask("address");
  if (!response) return;
  $("#address code").textContent = await response.json();
  $("#address").showModal();
}

const clicks = {
  "#dot": () => openCapsule($("#controls").hidden),
  "#reply": reply => reply.hidden = getSelection().isCollapsed,
  "[data-command]": act,
  "[data-dismiss]": button => ask("dismiss", { name: button.dataset.dismiss }),
  "[data-withdraw]": button => ask("withdraw", { name: button.dataset.withdraw }),
  "[data-aside]": button => ask("aside", { run: button.dataset.aside }).then(follow),
  "[data-open]": openStart,
  "[data-close]": button => button.closest("#round") ? closeRound() : button.closest("dialog").close(),
  // A round opens over the list as it stands, whichever page or filter that shows.
  "[data-round]:not([data-command], [aria-disabled])": (link, event) => {
    event.preventDefault();
    go({ round: link.dataset.round });
  },
  "[data-more]": () => {
    moreRuns = { more: "" };
    follow();
  },
  "#share": showAddress,
  "#theme": () => {
    const root = document.documentElement.dataset;
    const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    choose("theme", root.theme = dark ? "light" : "dark");
  },
  "#language": () => {
    choose("lang", document.documentElement.lang === "zh" ? "en" : "zh");
    location.reload();
  },
};

document.addEventListener("click", event => {
  if (!event.target.closest("#capsule")) openCapsule(false);
  if (event.target.closest("#main") && !event.target.closest("a, [data-round]")) closeRound();
  for (const [selector, handle] of Object.entries(clicks)) {
    const target = event.target.closest(selector);
    if (target) handle(target, event);
  }
});

const shortcuts = {
  ".": () => {
    openCapsule(true);
    $("#dot").focus();
  },
  "/": () => $("#say textarea").focus(),
  n: openStart,
};

document.addEventListener("keydown", event => {
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  const modal = $("dialog:modal");
  if (event.repeat && event.key === "Enter" && event.target.matches("[data-command]")) {
    event.preventDefault(); // a key that is held down presses a button once
  } else if (event.key === "Escape") {
    if ($("#controls").hidden && !modal) closeRound();
    openCapsule(false);
    $("#reply").hidden = true;
  } else if (event.key === "Enter" && !event.shiftKey && event.target.matches("#say textarea")) {
    event.preventDefault();
    event.target.form.requestSubmit();
  } else if (!event.target.matches("input, textarea, select") && !modal && Object.hasOwn(shortcuts, event.key)) {
    event.preventDefault();
    shortcuts[event.key]();
  }
});
