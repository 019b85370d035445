
function paragraph(text) {
  return Object.assign(document.createElement("p"), { textContent: text });
}

// place makes an element hold the server's HTML. It changes only what differs, so that focus,
// selection, scrolling and half-typed text survive an update. An element with a data-key stays the
// same element for as long as its key is there, and never turns into one with another key.
function place(element, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  morphChildren(element, template.content);
}

const keyOf = node => node.dataset?.key;

function morphChildren(target, source) {
  const wantedKeys = new Set([...source.children].map(keyOf));
  const keyed = new Map();
  for (const node of [...target.children].filter(keyOf)) {
    if (wantedKeys.has(keyOf(node))) keyed.set(keyOf(node), node);
    else node.remove();
  }
  let current = target.firstChild;
  const dropWhile = stale => {
    while (current && stale(current)) {
      const node = current;
      current = current.nextSibling;
      node.remove();
    }
  };
  for (const wanted of [...source.childNodes]) {
    const known = keyed.get(keyOf(wanted));
    keyed.delete(keyOf(wanted));
    // Moving an element would take its focus, so the others make way, and come back when their turn comes.
    if (known) dropWhile(node => node !== known && (!keyOf(node) || known.contains(document.activeElement)));
    if (current?.nodeName === wanted.nodeName && keyOf(current) === keyOf(wanted)) {
      morph(current, wanted);
      current = current.nextSibling;
    } else {
      target.insertBefore(known ?? wanted, current);
      if (known) morph(known, wanted);
    }
  }
  dropWhile(() => true);
}

function morph(node, wanted) {
  if (node.nodeName === "DIFF-VIEW" || node.isEqualNode(wanted)) return;
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = wanted.nodeValue;
    return;
  }
  // Whether details are open is the reader's choice.
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !wanted.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (name !== "open" && node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  morphChildren(node, wanted);
}
