
// sendText sends what is in a box, and empties it once that is taken.
async function sendText(box, command) {
  const text = box.value;
  const taken = await sendAndTell({ ...command, text });
  if (taken && box.value.startsWith(text)) box.value = box.value.slice(text.length).trimStart();
}

// draftFor is the run that was in view when the person began to type, or null once they have chosen another.
let draftFor = null;

function say(form) {
  const { command, text } = form.elements, unseen = draftFor !== null && draftFor !== shown.run;
  draftFor = null;
  if (unseen) return tell(words("other-run").replace("{run}", shown.run), false);
  sendText(text, { command: command.value, run: shown.run });
}

let modeChosen = false;

// suggestMode offers guidance while a run is at work, and otherwise a message. It never changes under a person's hands.
function suggestMode() {
  const { command, text } = $("#say").elements;
  if (!modeChosen && !$("#say").matches(":focus-within") && !text.value) {
    command.value = shown.live ? "steer" : "message";
  }
  text.placeholder = `${shown.run ? `${shown.run}: ` : ""}${command.selectedOptions[0].dataset.hint}`;
}

// openStart shows in each empty field what the configuration would put there.
function openStart() {
  const { elements } = $("#start form"), { better, agent, ...defaults } = shown.defaults ?? {};
  for (const [name, value] of Object.entries(defaults)) {
    elements[name].placeholder = value ? `${words("default")}: ${value}` : elements[name].dataset.example ?? "";
  }
  elements.agent.options[0].text = agent ? `${words("default")}: ${agent}` : words("default");
  if (better && !elements.goal.value && !elements.metric.value) elements.better.value = better;
  $("#start").showModal();
}

// started is the run that the form last began, with its goal.
let started = null;

async function start(form) {
  const { better, max_cost, max_tokens, ...command } = Object.fromEntries(new FormData(form));
  if (command.metric || shown.defaults?.metric) command[better] = true;
  form.ariaBusy = "true";
  const budgets = { max_cost: Number(max_cost), max_tokens: Number(max_tokens) };
  const answer = await send({ ...command, ...budgets }, () => $("#start").open);
  if (!answer) return;
  form.ariaBusy = null;
  showMistake(form, answer);
  if (!answer.ok) return;
  tell(answer.message, true);
  form.elements.goal.value = "";
  $("#start").close();
  if (!answer.run) return;
  started = { run: answer.run, goal: command.goal };
  location.hash = new URLSearchParams({ run: answer.run, tab: "progress" });
  follow(); // the run may have the name of a false start that is in view, and news of that may be on its way
}

// returnToForm gives the form back as it was sent, if its run has ended on a mistake that only the checks could find.
function returnToForm() {
  if (started?.run !== shown.run || !shown.false_start) return;
  const form = $("#start form"), { goal } = started;
  started = null;
  if ($("#start").open) return;
  tell("", true);
  form.elements.goal.value ||= goal;
  if (!$("dialog:modal") && !document.activeElement.matches("input, textarea")) openStart();
  showMistake(form, shown.false_start);
}

// showMistake puts a refusal below the field that it is about, or else above the buttons.
function showMistake(form, { ok, field, message }) {
  const problem = $(".problem", form), input = form.elements[field];
  for (const element of form.elements) element.ariaInvalid = element === input ? "true" : null;
  Object.assign(problem, { textContent: message, hidden: ok });
  if (input) input.after(problem);
  else $(".actions", form).before(problem);
  input?.focus();
  if (!ok && !$("#start").open) tell(message, false);
}

document.addEventListener("submit", event => {
  const form = event.target;
  event.preventDefault();
  if (form.id === "say") say(form);
  else if (form.closest("#start")) start(form);
  else if (form.matches(".feedback")) sendText(form.elements.text, { command: "resume", run: form.dataset.run });
  else if (form.matches("[data-jump]")) go({ round: form.elements.round.value, upto: form.elements.round.value });
});

$("#say textarea").addEventListener("input", ({ target }) => draftFor = target.value ? draftFor ?? shown.run : null);
$("#say select").addEventListener("change", () => {
  modeChosen = true;
  suggestMode();
});
