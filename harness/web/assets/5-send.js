
// The server answers a command within 3 s, if only to say that it waits.
const ANSWER_WITHIN = 10_000;
// The same command again this soon is a slip of the finger.
const DOUBLE_WITHIN = 500;

let replyTimer;

function tell(message, ok) {
  Object.assign($("#reply"), { textContent: message, className: ok ? "" : "refused", hidden: !message });
  clearTimeout(replyTimer);
  if (ok) replyTimer = setTimeout(() => $("#reply").hidden = true, 8000);
}

const newID = () => [...crypto.getRandomValues(new Uint32Array(4))].map(n => n.toString(36)).join("-");
const underWay = new Set();

// send has a command carried out at most once, and gives what became of it. While again() holds, it
// goes on waiting for a reply. The answer to a repeated click is null.
async function send(command, again = () => false) {
  const same = JSON.stringify(command);
  if (underWay.has(same)) return null;
  if (offline() && unreachable) return { ok: false, message: words("not-sent") };
  underWay.add(same);
  const slip = pause(DOUBLE_WITHIN);
  const sending = { id: newID(), command };
  remember(sending);
  let answer;
  try {
    do answer = await exchange("command", sending);
    while (answer.waiting && again());
  } catch (error) {
    answer = error instanceof Refusal ? { ok: false, message: error.message } : await settle(sending);
  }
  sessionStorage.removeItem(`sending ${sending.id}`);
  slip.then(() => underWay.delete(same));
  return answer;
}

// remember lets the tab find out after a reload what became of a command.
function remember(sending) {
  const { command, run, proposal } = sending.command;
  const text = (sending.command.text ?? sending.command.goal ?? "").slice(0, 20_000);
  const short = { ...sending, command: { command, run, proposal, text } };
  sessionStorage.setItem(`sending ${sending.id}`, JSON.stringify(short));
}

async function exchange(path, { id, command }) {
  const options = { body: JSON.stringify({ ...command, id }), signal: AbortSignal.timeout(ANSWER_WITHIN) };
  return (await post(path, {}, options)).json();
}

// settle finds out whether a command that got no answer has arrived. It never sends it again: by the
// time that the server is back, the person may no longer want it. The page then lists the outcome.
async function settle(sending) {
  for (;; await pause(1000)) {
    try {
      const answer = await exchange("settle", sending);
      tell("", true);
      return { ...answer, listed: true };
    } catch (error) {
      if (error.status === 400) return { ok: false, message: error.message };
      if ($("#reply").hidden || $("#reply").textContent !== words("not-sent")) tell(words("unknown"), false);
    }
  }
}

async function settleEarlier() {
  for (const [name, sending] of Object.entries(sessionStorage)) {
    if (!name.startsWith("sending ")) continue;
    await settle(JSON.parse(sending));
    sessionStorage.removeItem(name);
  }
}

// sendAndTell reports whether the command was taken. Where a message began a new run, the page goes there.
async function sendAndTell(command) {
  const answer = await send(command);
  if (answer && !answer.listed) tell(answer.message, answer.ok);
  const movedOn = command.command === "message" && answer?.run && answer.run !== command.run;
  if (movedOn && shown.run === command.run) location.hash = new URLSearchParams({ run: answer.run });
  return answer?.ok ?? false;
}

// ask makes a request that is harmless to repeat.
async function ask(path, query) {
  try {
    return await post(path, query, { signal: AbortSignal.timeout(ANSWER_WITHIN) });
  } catch (error) {
    tell(error instanceof Refusal ? error.message : words("not-sent"), false);
  }
}
