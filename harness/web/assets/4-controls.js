
let replyTimer;

function tell(message, ok) {
  Object.assign($("#reply"), { textContent: message, className: ok ? "" : "refused", hidden: false });
  clearTimeout(replyTimer);
  if (ok) replyTimer = setTimeout(() => $("#reply").hidden = true, 8000);
}

// send drops a command and gives its reply. The control that sent it sends nothing more meanwhile.
async function send(control, command, say = tell) {
  if (control.ariaBusy === "true") return { ok: false };
  control.ariaBusy = "true";
  let reply;
  try {
    reply = await (await api("command", {}, { method: "POST", body: JSON.stringify(command), referrerPolicy: "strict-origin" })).json();
  } catch (error) {
    reply = { ok: false, message: error instanceof TypeError ? offlineHint : error.message };
  }
  control.ariaBusy = null;
  say(reply.message, reply.ok);
  return reply;
}

function openCapsule(open) {
  if (!open && $("#controls").contains(document.activeElement)) $("#dot").focus();
  $("#controls").hidden = !open;
  $("#dot").ariaExpanded = open;
}

function choose(setting, value) {
  settings.set(setting, value);
  history.replaceState(null, "", `?${settings}${location.hash}`);
}

const clicks = {
  "#dot": () => openCapsule($("#controls").hidden),
  "#reply": reply => reply.hidden = getSelection().isCollapsed,
  "#controls button": button => send(button, { ...button.dataset, run: button.dataset.command === "stop" ? shown.stop : shown.run }),
  "#main [data-command]": button => send(button, { ...button.dataset }),
  "[data-open]": () => $("#start").showModal(),
  "[data-close]": button => button.closest("dialog").close(),
  "[data-round]": point => openRound(point.dataset.round),
  ".rows a": (link, event) => {
    event.preventDefault();
    openRound(link.parentNode.dataset.key);
  },
  "[data-more]": () => {
    moreRuns = { more: "" };
    follow();
  },
  ".decide button": ({ form, value }) => {
    const { proposal } = form.dataset;
    go({ proposal }); // or the next proposal would take this one's place under the pointer
    send(form, { command: value, proposal, text: value === "reject" ? form.elements.text.value : "" });
  },
  "#theme": () => {
    const dark = (document.documentElement.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "")) === "dark";
    choose("theme", document.documentElement.dataset.theme = dark ? "light" : "dark");
  },
  "#language": () => {
    choose("lang", document.documentElement.lang === "zh" ? "en" : "zh");
    location.reload();
  },
};

document.addEventListener("click", event => {
  if (!event.target.closest("#capsule")) openCapsule(false);
  if (event.target.closest("#main") && !event.target.closest(".rows a, [data-round]")) $("#round").close();
  for (const [selector, act] of Object.entries(clicks)) {
    const target = event.target.closest(selector);
    if (target) act(target, event);
  }
});

async function say(form) {
  const { command, text } = form.elements, typed = text.value;
  const reply = await send(form, { command: command.value, text: typed, run: shown.run });
  if (reply.ok && text.value === typed) text.value = "";
}

async function start(form) {
  const { better, max_cost, ...command } = Object.fromEntries(new FormData(form));
  if (command.metric) command[better] = true;
  const reply = await send(form, { ...command, max_cost: Number(max_cost) }, (message, ok) => {
    Object.assign($(".problem", form), { textContent: message, hidden: ok });
    if (ok) tell(message, ok);
  });
  if (!reply.ok) return;
  form.elements.goal.value = "";
  $("#start").close();
  location.hash = reply.run ? new URLSearchParams({ run: reply.run }) : "";
}

document.addEventListener("submit", event => {
  const form = event.target;
  event.preventDefault();
  if (form.id === "say") say(form);
  else if (form.closest("#start")) start(form);
  else if ("jump" in form.dataset) openRound(form.elements.round.valueAsNumber, { upto: form.elements.round.valueAsNumber });
});

document.addEventListener("keydown", event => {
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") {
    if ($("#controls").hidden && !$("#start").open) $("#round").close();
    openCapsule(false);
    $("#reply").hidden = true;
  } else if (event.key === "Enter" && !event.shiftKey && event.target.matches("#say textarea")) {
    event.preventDefault();
    event.target.form.requestSubmit();
  } else if (!event.target.matches("input, textarea, select") && !$("#start").open) {
    const act = {
      ".": () => { openCapsule(true); $("#dot").focus(); },
      "/": () => $("#say textarea").focus(),
      n: () => $("#start").showModal(),
    }[event.key];
    if (act) event.preventDefault();
    act?.();
  }
});

const hint = () => $("#say textarea").placeholder = $("#say select").selectedOptions[0].dataset.hint;
let modeChosen = false;

// suggestMode offers guidance while a loop goes on, and otherwise a message. It never changes under a person's hands.
function suggestMode(dot) {
  if (modeChosen || $("#say").matches(":focus-within") || $("#say textarea").value) return;
  $("#say select").value = dot === "running" || dot === "waiting" ? "steer" : "message";
  hint();
}

$("#say select").addEventListener("change", () => {
  modeChosen = true;
  hint();
});
hint();
if (settings.has("theme")) document.documentElement.dataset.theme = settings.get("theme");
