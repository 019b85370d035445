// The scripts are joined, in the order of their names, into one module.

const $ = (selector, root = document) => root.querySelector(selector);
const settings = new URLSearchParams(location.search);

// api asks the server. It throws an Error with the server's words, or a TypeError if there was no answer.
async function api(path, query = {}, options = {}) {
  const search = new URLSearchParams({ ...query, lang: document.documentElement.lang });
  const response = await fetch(`/api/${path}?${search}`, { ...options, headers: { Authorization: `Bearer ${settings.get("token")}` } });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response;
}

function paragraph(text, className = "") {
  return Object.assign(document.createElement("p"), { textContent: text, className });
}

// place makes an element hold the server's HTML. It changes only what differs, so that focus,
// selection, scrolling and half-typed text survive an update.
function place(element, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  morphChildren(element, template.content);
}

function morphChildren(target, source) {
  const keyOf = node => node.dataset?.key;
  const keyed = new Map([...target.children].filter(keyOf).map(node => [keyOf(node), node]));
  let current = target.firstChild;
  const dropUntil = end => {
    while (current !== end) {
      const stale = current;
      current = current.nextSibling;
      keyed.delete(keyOf(stale));
      stale.remove();
    }
  };
  for (const wanted of [...source.childNodes]) {
    if (keyed.has(keyOf(wanted))) dropUntil(keyed.get(keyOf(wanted)));
    if (current?.nodeName === wanted.nodeName && keyOf(current) === keyOf(wanted)) {
      keyed.delete(keyOf(current));
      morph(current, wanted);
      current = current.nextSibling;
    } else {
      target.insertBefore(wanted, current);
    }
  }
  dropUntil(null);
}

function morph(node, wanted) {
  if (node.nodeName === "DIFF-VIEW" || node.isEqualNode(wanted)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !wanted.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  morphChildren(node, wanted);
}
