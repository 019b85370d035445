// The scripts are joined, in the order of their names, into one module.

const $ = (selector, root = document) => root.querySelector(selector);
const pause = ms => new Promise(resolve => setTimeout(resolve, ms));
const settings = new URLSearchParams(location.search);

// words gives one of the script's own texts, in the page's language.
const words = name => $(`[data-name=${name}]`, $("#words").content).textContent;

// A Refusal is the server's own no. After any other error, nobody knows whether the request arrived.
class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

// api asks the server. The key is read each time, because another tab may have begun a new session.
async function api(path, query = {}, { key = localStorage.getItem("key"), ...options } = {}) {
  const search = new URLSearchParams({ ...query, lang: document.documentElement.lang });
  const response = await fetch(`/api/${path}?${search}`, {
    ...options, headers: { Authorization: `Bearer ${key}` }, referrerPolicy: "strict-origin",
  });
  if (response.ok) return response;
  const message = (await response.text()).trim();
  throw response.status <= 500 ? new Refusal(message, response.status) : new Error(message);
}

const post = (path, query, options) => api(path, query, { method: "POST", ...options });

function saveSettings() {
  history.replaceState(null, "", `/${settings.size ? `?${settings}` : ""}${location.hash}`);
}

// beginSession trades the address's token for a session. A used token leaves any earlier session as it is.
async function beginSession() {
  const key = settings.get("token");
  if (!key) return;
  if (document.prerendering) await new Promise(shown => document.addEventListener("prerenderingchange", shown));
  try {
    localStorage.setItem("key", await (await post("session", {}, { key })).json());
  } catch (error) {
    if (!(error instanceof Refusal)) return; // a reload can still use the token
  }
  settings.delete("token");
  saveSettings();
}
